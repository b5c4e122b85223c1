// The board, from either side, and the man who is dragged over it.

import { describe, shapes, squaresOf } from "./board.js";
import { byId, fill } from "./common.js";

const DRAG_PIXELS = 6;
const board = byId("board");
let isFlipped = false;
let shown = { men: ".".repeat(64) };

// `men` are in White's reading order, in which `chosen` counts too. `move` is the last one, `rays` are moves to
// point out, and `targets` the squares that the chosen man can go to.
export function drawBoard(diagram) {
  shown = diagram;
  const { men, chosen, targets = [] } = diagram;
  const squares = squaresOf(Math.sqrt(men.length));
  const turned = { squares: squares.toReversed(), men: [...men].reverse(), chosen: men.length - 1 - chosen };
  fill("board", { ...diagram, squares, ...(isFlipped && turned) }, (data) => shapes(board, data));
  for (const square of board.querySelectorAll("rect")) square.classList.toggle("target", targets.includes(square.dataset.square));
}

export function flip(wanted = !isFlipped) {
  isFlipped = wanted;
  byId("flip").ariaPressed = isFlipped;
  drawBoard(shown);
}

// Undefined off the board.
export function squareAt({ clientX, clientY }) {
  const side = Math.sqrt(shown.men.length);
  const { left, top, width } = board.getBoundingClientRect();
  const [file, row] = [clientX - left, clientY - top].map((offset) => Math.floor((offset / width) * side));
  if (![file, row].every((line) => line >= 0 && line < side)) return undefined;
  return isFlipped ? side * side - 1 - (row * side + file) : row * side + file;
}

export const manAt = (square) => shown.men[square] ?? ".";
export const nameOf = (square) => squaresOf(Math.sqrt(shown.men.length))[square];
export const figure = (man) => ({ className: `figure ${describe(man).colour}`, textContent: describe(man).glyph });

// Follows the pointer from where it went down. `onLift` is called once it drags the `man`, and `onEnd` with the
// square that it is released on, unless the browser has taken it over.
export function drag(down, man, { onLift, onEnd, onCancel }) {
  if (!down.isPrimary || down.button !== 0) return;
  const [listening, held] = [new AbortController(), byId("held")];
  const listen = (type, listener) => addEventListener(type, listener, { signal: listening.signal });
  let isDragged = false;
  listen("pointermove", ({ clientX, clientY }) => {
    if (man === "." || (!isDragged && Math.hypot(clientX - down.clientX, clientY - down.clientY) < DRAG_PIXELS)) return;
    if (!isDragged) onLift();
    isDragged = true;
    Object.assign(held, figure(man), { hidden: false });
    Object.assign(held.style, { left: `${clientX}px`, top: `${clientY}px` });
  });
  for (const type of ["pointerup", "pointercancel"]) {
    listen(type, (event) => {
      listening.abort();
      held.hidden = true;
      if (type === "pointerup") onEnd(squareAt(event), isDragged);
      else onCancel();
    });
  }
}

// A finger on a man drags him; on an empty square it scrolls the page.
board.addEventListener("touchstart", (event) => manAt(squareAt(event.touches[0])) !== "." && event.preventDefault(), { passive: false });
byId("flip").onclick = () => flip();
