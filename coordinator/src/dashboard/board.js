// The board, with White at the bottom.

import { byId, fill, setText } from "./common.js";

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

function shape(tag, attributes, text = "") {
  const made = document.createElementNS(byId("board").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

function* shapes({ squares, men, move, rays, chosen, isLifted }) {
  const side = Math.sqrt(squares.length);
  const corner = (index) => [(index % side) * SQUARE, Math.floor(index / side) * SQUARE];
  const size = 5 + 2 * side;
  const label = { class: "label", "font-size": size };
  const [spoken, figures] = [[], []];
  for (const [index, name] of squares.entries()) {
    const [x, y] = corner(index);
    const shade = (name.charCodeAt(0) + name.charCodeAt(1)) % 2 ? "" : "dark";
    yield shape("rect", { x, y, width: SQUARE, height: SQUARE, class: index === chosen ? "chosen" : move.includes(name) ? `${shade} moved` : shade });
    if (x === 0) yield shape("text", { ...label, x: size / 6, y: y + size }, name[1]);
    if (index >= side * (side - 1)) yield shape("text", { ...label, x: x + SQUARE - 0.8 * size, y: y + SQUARE - size / 4 }, name[0]);
    if (men[index] === ".") continue;
    const { glyph, role, colour } = describe(men[index]);
    const lifted = isLifted && index === chosen ? " lifted" : "";
    spoken.push(`${colour} ${role} ${name}`);
    figures.push(shape("text", { x: x + SQUARE / 2, y: y + 0.8 * SQUARE, class: `man ${colour}${lifted}` }, glyph));
  }
  const centre = (name) => corner(squares.indexOf(name)).map((edge) => edge + SQUARE / 2);
  for (const ray of rays) {
    const [[x1, y1], [x2, y2]] = [centre(ray.slice(0, 2)), centre(ray.slice(2, 4))];
    yield shape("line", { x1, y1, x2, y2 });
  }
  yield* figures;
  byId("board").setAttribute("viewBox", `0 0 ${side * SQUARE} ${side * SQUARE}`);
  byId("board").setAttribute("aria-label", spoken.join(", ") || "An empty board");
}

// `step` is the move of the solution to show, and `rays` are moves to point out.
// In the editor, a diagram may have a `chosen` square, whose man `isLifted` while he is dragged.
export function drawBoard(diagram, step, rays = []) {
  const { squares = squaresOf(8), men = ".".repeat(64), task, fen, chosen, isLifted } = diagram ?? {};
  fill("board", { squares, men: step?.men ?? men, move: step?.move ?? "", rays, chosen, isLifted }, shapes);
  setText("task", step ? `After ${step.text}` : task);
  setText("fen", fen);
}
