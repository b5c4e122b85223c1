// The lines of a solution, and a line of the proof with any defence.

import { request } from "./backend.js";
import { byId, element, fill, setText } from "./common.js";
import { goTo, moveButton, onStep, played } from "./explore.js";

let shown = {};
let proof = [];

const movesOf = (line) => line.map(({ move }) => move);
const buttons = (line) => line.map(({ text }, before) => moveButton(text, movesOf(line), before + 1));

// `path` is the position's address. `marks` has what to show after each of the attacker's moves in the main line.
export function showSteps(view, path, marks = []) {
  const lines = (view?.lines ?? []).filter((line) => line.length);
  if (path !== shown.path || JSON.stringify(lines[0]) !== JSON.stringify(shown.lines[0])) {
    proof = [];
    byId("proof").open = false;
  }
  shown = { path, lines };
  byId("proof").hidden = !view?.files?.includes("proof");
  byId("solution").hidden = !lines.length;
  const row = (line, index) => element("div", {}, ...buttons(line).map((button, ply) => (index === 0 && marks[ply] ? marked(button, marks[ply]) : button)));
  fill("line", [lines, marks], () => lines.map(row));
  drawProof();
}

function marked(button, { status, others }) {
  const text = others.length ? `${status}: ${others.join(", ")}` : status;
  return element("span", { className: "marked" }, button, element("small", { className: `tag ${status}` }, text));
}

// The defences on offer are those beside the move on the board, or else the next ones, or else the last.
function drawProof() {
  fill("proof-line", proof, () => buttons(proof));
  const isOnIt = played().every((move, index) => move === proof[index]?.move);
  const places = isOnIt ? [...proof.keys()].filter((index) => proof[index].defences) : [];
  const at = places.find((index) => index >= played().length - 1) ?? places.at(-1) ?? -1;
  const before = movesOf(proof.slice(0, at).filter(({ defences }) => defences));
  const choice = ({ san, move, mate }) =>
    element("button", { value: move, ariaCurrent: move === proof[at].move, title: `Mated within ${mate}`, onclick: () => followProof([...before, move], at + 1) }, san);
  setText("defences-title", at < 0 ? "" : `Every defence${at ? ` to ${proof[at - 1].text}` : ""}, the longest first:`);
  fill("defences", [proof, at], () => (proof[at]?.defences ?? []).map(choice));
}

async function followProof(defences, count) {
  const { path } = shown;
  const line = await request(`${path}/proof-line`, defences).catch((error) => error);
  if (path !== shown.path) return;
  if (line instanceof Error) return setText("defences-title", `The proof cannot be shown: ${line.message}`);
  proof = line;
  goTo(movesOf(proof), count);
}

byId("proof").ontoggle = () => byId("proof").open && followProof([], 1);
onStep(drawProof);
