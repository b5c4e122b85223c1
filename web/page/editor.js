// Setting a position up on the board, by dragging or by tapping. The form's FEN is its only state.

import { describe, squaresOf } from "./board.js";
import { drawBoard } from "./diagram.js";
import { byId, element, fill } from "./common.js";
import { parse, possibleCastlings, write } from "./fen.js";

const DRAG_PIXELS = 6;
const ERASER = ".";
const CASTLINGS = { K: "White O-O", Q: "White O-O-O", k: "Black O-O", q: "Black O-O-O" };
const [board, form] = [byId("board"), byId("form")];

let position = parse("", 8);
let task;
// What the next tap puts down, and what the pointer holds: a `man`, and the square that he comes `from`.
let tapped = null;
let held = null;

// `diagram` is the server's reading of the form, if it has one.
export function showSetup(diagram) {
  const side = parseInt(form.board.value);
  position = parse(diagram?.fen ?? form.fen.value, side);
  position.men = diagram?.men ?? position.men ?? parse("", side).men;
  task = diagram?.task;
  draw();
}

function draw() {
  const { men, turn, castling } = position;
  const chosen = (held?.isDragged ? held : tapped)?.from;
  drawBoard({ squares: squaresOf(Math.sqrt(men.length)), men, task, chosen, isLifted: held?.isDragged });
  byId("turn").value = turn;
  for (const button of byId("spare").children) button.ariaPressed = chosen === undefined && button.value === tapped?.man;
  const box = ([right, checked]) => {
    const onchange = () => change({ castling: checked ? position.castling.replace(right, "") : position.castling + right });
    return element("label", {}, element("input", { type: "checkbox", checked, onchange }), CASTLINGS[right]);
  };
  fill("castling", possibleCastlings(men).map((right) => [right, castling.includes(right)]), (rights) => rights.map(box));
}

export function setTurn(turn) {
  if (turn !== position.turn && !form.moves.value) change({ turn });
}

function change(changes) {
  const before = possibleCastlings(position.men);
  position = { ...position, ...changes };
  // As problems have it, a king and a rook at home may castle unless it is said otherwise.
  position.castling += possibleCastlings(position.men).filter((right) => !before.includes(right)).join("");
  form.fen.value = write(position);
  form.moves.value = "";
  form.dispatchEvent(new Event("input"));
}

// `to` is undefined off the board.
function put({ man, from }, to) {
  const men = [...position.men];
  const isRemoved = from === undefined && men[to] === man;
  // A side has one king, so a second is the first one moved.
  if (/k/i.test(man) && to !== undefined) men.forEach((other, index) => other === man && (men[index] = "."));
  if (from !== undefined) men[from] = ".";
  if (to !== undefined) men[to] = isRemoved ? "." : man;
  if (men.join("") !== position.men) change({ men: men.join("") });
}

function squareAt({ clientX, clientY }) {
  const side = Math.sqrt(position.men.length);
  const { left, top, width } = board.getBoundingClientRect();
  const [file, row] = [clientX - left, clientY - top].map((offset) => Math.floor((offset / width) * side));
  return [file, row].every((line) => line >= 0 && line < side) ? row * side + file : undefined;
}

const hasMan = (square) => !form.hidden && (position.men[square] ?? ".") !== ".";
const figure = (man) => ({ className: `figure ${describe(man).colour}`, textContent: describe(man).glyph });

function grab(event, man, from) {
  if (event.isPrimary && event.button === 0) held = { man, from, x: event.clientX, y: event.clientY };
}

function tapSquare(square) {
  if (tapped) {
    put(tapped, square);
    if (tapped.from !== undefined) tapped = null;
  } else if (hasMan(square)) {
    tapped = { man: position.men[square], from: square };
  }
}

function spareButton(man) {
  const looks = man === ERASER
    ? { className: "eraser", textContent: "Erase" }
    : { ...figure(man), ariaLabel: `${describe(man).colour} ${describe(man).role}` };
  const onclick = () => {
    tapped = tapped?.man === man && tapped.from === undefined ? null : { man };
    draw();
  };
  return element("button", { ...looks, value: man, onclick, onpointerdown: (event) => man !== ERASER && grab(event, man) });
}

function release(event) {
  if (!held) return;
  const [dropped, square] = [held, squareAt(event)];
  held = null;
  byId("held").hidden = true;
  if (event.type === "pointerup" && dropped.isDragged) {
    // A spare man who is dropped on his like stays there.
    if (dropped.from !== undefined || position.men[square] !== dropped.man) put(dropped, square);
  } else if (event.type === "pointerup" && dropped.from !== undefined && dropped.from === square) {
    tapSquare(square);
  }
  draw();
}

byId("spare").append(...[..."KQRBNPkqrbnp", ERASER].map(spareButton));
board.onpointerdown = (event) => !form.hidden && grab(event, position.men[squareAt(event)], squareAt(event));
// A finger on a man drags him; on an empty square it scrolls the page.
board.addEventListener("touchstart", (event) => hasMan(squareAt(event.touches[0])) && event.preventDefault(), { passive: false });
addEventListener("pointermove", ({ clientX, clientY }) => {
  if (!held || held.man === "." || (!held.isDragged && Math.hypot(clientX - held.x, clientY - held.y) < DRAG_PIXELS)) return;
  held.isDragged = true;
  tapped = null;
  Object.assign(byId("held"), figure(held.man), { hidden: false });
  Object.assign(byId("held").style, { left: `${clientX}px`, top: `${clientY}px` });
  draw();
});
addEventListener("pointerup", release);
addEventListener("pointercancel", release);
byId("turn").onchange = ({ target }) => change({ turn: target.value });
byId("clear").onclick = () => change({ men: position.men.replace(/./g, ".") });
