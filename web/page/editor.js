// Setting a position up on the board, by dragging or by tapping. The form's FEN is its only state.

import { describe } from "./board.js";
import { byId, element, fill, setText } from "./common.js";
import { drag, drawBoard, figure, manAt, squareAt } from "./diagram.js";
import { parse, possibleCastlings, write } from "./fen.js";

const START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq";
const ERASER = ".";
const CASTLINGS = { K: "White O-O", Q: "White O-O-O", k: "Black O-O", q: "Black O-O-O" };
const [board, form] = [byId("board"), byId("form")];

let position = parse("", 8);
let task;
// What the next tap puts down, and what the pointer drags: a `man`, and the square that he comes `from`.
let tapped = null;
let held = null;

// `diagram` is the server's reading of the form, if it has one.
export function showSetup(diagram) {
  const side = form.board.value === "3x3" ? 3 : 8;
  position = parse(diagram?.fen ?? form.fen.value, side);
  position.men = diagram?.men ?? position.men ?? parse("", side).men;
  task = diagram?.task;
  draw();
}

function draw() {
  const { men, turn, castling } = position;
  const chosen = (held ?? tapped)?.from;
  drawBoard({ men, chosen, isLifted: Boolean(held) });
  setText("task", task);
  setText("fen", "");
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
  form.fen.value = byId("box").value = write(position);
  form.board.value = position.men.length === 64 ? "8x8" : "3x3";
  setText("file-note", "");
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

// A spare man comes from no square.
function grab(event, man, from) {
  const hold = (dragged) => {
    held = dragged;
    if (held) tapped = null;
    draw();
  };
  const onEnd = (square, isDragged) => {
    // A spare man who is dropped on his like stays there.
    if (isDragged && (from !== undefined || manAt(square) !== man)) put({ man, from }, square);
    else if (!isDragged && from !== undefined && from === square) tapSquare(square);
    hold(null);
  };
  drag(event, man, { onLift: () => hold({ man, from }), onEnd, onCancel: () => hold(null) });
}

function tapSquare(square) {
  if (tapped) {
    put(tapped, square);
    if (tapped.from !== undefined) tapped = null;
  } else if (manAt(square) !== ".") {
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

byId("spare").append(...[..."KQRBNPkqrbnp", ERASER].map(spareButton));
board.addEventListener("pointerdown", (event) => !form.hidden && grab(event, manAt(squareAt(event)), squareAt(event)));
byId("start").onclick = () => change(parse(START, 8));
byId("turn").onchange = ({ target }) => change({ turn: target.value });
byId("clear").onclick = () => change({ men: position.men.replace(/./g, ".") });
