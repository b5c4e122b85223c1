// The board of the web page and of an exported solution, with White at the bottom.

const SQUARE = 100;
// U+FE0E keeps the pawn from being drawn as an emoji.
const MEN = { k: "♚ king", q: "♛ queen", r: "♜ rook", b: "♝ bishop", n: "♞ knight", p: "♟\ufe0e pawn" };

// The squares' names in reading order.
export function squaresOf(side) {
  const files = [..."abcdefgh".slice(0, side)];
  return files.flatMap((_, row) => files.map((file) => file + (side - row)));
}

export function describe(letter) {
  const [glyph, role] = MEN[letter.toLowerCase()].split(" ");
  return { glyph, role, colour: letter < "a" ? "white" : "black" };
}

export function shape(board, tag, attributes, text = "") {
  const made = document.createElementNS(board.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

// The shapes of an SVG element. `move` is the last one, and `rays` are moves to point out. The man on
// the `chosen` square `isLifted` while he is dragged.
export function* shapes(board, { squares, men, move = "", rays = [], chosen, isLifted }) {
  const side = Math.sqrt(squares.length);
  const corner = (index) => [(index % side) * SQUARE, Math.floor(index / side) * SQUARE];
  const size = 5 + 2 * side;
  const label = { class: "label", "font-size": size };
  const [spoken, figures] = [[], []];
  for (const [index, name] of squares.entries()) {
    const [x, y] = corner(index);
    const shade = (name.charCodeAt(0) + name.charCodeAt(1)) % 2 ? "" : "dark";
    yield shape(board, "rect", { x, y, "data-square": name, width: SQUARE, height: SQUARE, class: index === chosen ? "chosen" : move.includes(name) ? `${shade} moved` : shade });
    if (x === 0) yield shape(board, "text", { ...label, x: size / 6, y: y + size }, name[1]);
    if (index >= side * (side - 1)) yield shape(board, "text", { ...label, x: x + SQUARE - 0.8 * size, y: y + SQUARE - size / 4 }, name[0]);
    if (men[index] === ".") continue;
    const { glyph, role, colour } = describe(men[index]);
    const lifted = isLifted && index === chosen ? " lifted" : "";
    spoken.push(`${colour} ${role} ${name}`);
    figures.push(shape(board, "text", { x: x + SQUARE / 2, y: y + 0.8 * SQUARE, class: `man ${colour}${lifted}` }, glyph));
  }
  const centre = (name) => corner(squares.indexOf(name)).map((edge) => edge + SQUARE / 2);
  for (const ray of rays) {
    const [[x1, y1], [x2, y2]] = [centre(ray.slice(0, 2)), centre(ray.slice(2, 4))];
    yield shape(board, "line", { x1, y1, x2, y2 });
  }
  yield* figures;
  board.setAttribute("viewBox", `0 0 ${side * SQUARE} ${side * SQUARE}`);
  board.setAttribute("aria-label", spoken.join(", ") || "An empty board");
}
