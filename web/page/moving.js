// Choosing one of the legal moves: on the board, from the list, or by its name.

import { byId, element, fill, setText } from "./common.js";
import { drag, drawBoard, manAt, nameOf, squareAt } from "./diagram.js";

// The `diagram`, its legal `moves`, and what to call to `play` one.
let offer;
let chosen;
let isLifted = false;
let promotions = [];

const isOffered = () => offer && !byId("job").hidden;
const movesFrom = (square) => offer.moves.filter(({ move }) => move.startsWith(nameOf(square)));

// With `hidesBounds`, the list gives nothing away.
export function offerMoves(offered) {
  if (offered.diagram.men !== offer?.diagram.men) [chosen, isLifted, promotions] = [undefined, false, []];
  offer = offered;
  draw();
  drawList();
}

function draw() {
  drawBoard({ ...offer.diagram, chosen, isLifted, targets: movesFrom(chosen).map(({ move }) => move.slice(2, 4)) });
  fill("promotions", promotions.map(({ move }) => move), () => promotions.map(({ move, san }) => element("button", { onclick: () => offer.play(move) }, san)));
}

// The tiles stay while their bounds change, so that a click is not lost.
function drawList() {
  const { hidesBounds, isDefence } = offer;
  const moves = hidesBounds ? offer.moves.toSorted((one, other) => one.san.localeCompare(other.san)) : offer.moves;
  const tile = ([move, san]) => element("button", { value: move, onclick: () => offer.play(move) }, element("b", {}, san), " ", element("small", {}));
  fill("moves", moves.map(({ move, san }) => [move, san]), (names) => names.map(tile));
  for (const [index, { succeeds, text }] of moves.entries()) {
    const refutes = isDefence && succeeds === false;
    const button = byId("moves").children[index];
    button.className = hidesBounds ? "plain" : refutes ? "refutes" : succeeds ? "mates" : succeeds === false ? "out" : "open";
    button.lastChild.textContent = hidesBounds ? "" : refutes ? `refutes: ${text}` : text;
  }
}

// Says whether there is such a move.
function move(from, to) {
  const fitting = movesFrom(from).filter(({ move }) => move.slice(2, 4) === nameOf(to));
  promotions = fitting.length > 1 ? fitting.toSorted((one, other) => "qrbn".indexOf(one.move[4]) - "qrbn".indexOf(other.move[4])) : [];
  if (fitting.length === 1) offer.play(fitting[0].move);
  return fitting.length > 0;
}

byId("board").addEventListener("pointerdown", (event) => {
  if (!isOffered()) return;
  const from = squareAt(event);
  const show = (square, lifts = false) => {
    [chosen, isLifted] = [square, lifts];
    draw();
  };
  const onEnd = async (to, isDragged) => {
    // A quick hand is ahead of the legal moves.
    await offer.loaded;
    const hasMoved = move(isDragged ? from : chosen, to);
    show(hasMoved || isDragged || to === chosen || !movesFrom(to).length ? undefined : to);
  };
  drag(event, movesFrom(from).length ? manAt(from) : ".", { onLift: () => show(from, true), onEnd, onCancel: () => show() });
});

const bare = (name) => name.replace(/[\s+#!?x:=-]/g, "").replaceAll("0", "O").replace(/^S/, "N");

byId("typed").onkeydown = async ({ key, target }) => {
  const typed = bare(target.value);
  if (key !== "Enter" || !typed) return;
  await offer.loaded;
  const named = (spell) => offer.moves.filter(({ move, san }) => [move, bare(san)].map(spell).includes(spell(typed)));
  const [found] = [named(String), named((name) => name.toLowerCase())].find((moves) => moves.length === 1) ?? [];
  setText("typed-note", found ? "" : `${target.value} is not one of the legal moves.`);
  if (!found) return;
  target.value = "";
  offer.play(found.move);
};
