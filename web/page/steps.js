// Stepping through the lines of a solution, and through a proof with any defence.

import { drawBoard } from "./diagram.js";
import { byId, element, fill, request, setText } from "./common.js";

// In place of a line's index.
const PROOF = -1;
let shown = { lines: [] };
let proof = [];
let [row, ply] = [0, 0];

const lineOf = (index) => (index === PROOF ? proof : (shown.lines[index] ?? []));
const buttons = (line, index) => line.map(({ text }, before) => element("button", { onclick: () => stepTo(before + 1, index) }, text));

// `path` is the position's address.
export function showSteps(view, path) {
  const lines = (view?.lines ?? []).filter((line) => line.length);
  if (path !== shown.path || JSON.stringify(lines[0]) !== JSON.stringify(shown.lines[0])) {
    [row, ply, proof] = [0, 0, []];
    byId("proof").open = false;
  }
  shown = { view, path, lines };
  byId("proof").hidden = !view?.files?.includes("proof");
  fill("line", lines, () => lines.map((line, index) => element("div", {}, ...buttons(line, index))));
  stepTo(ply);
}

function stepTo(wanted, index = row) {
  const line = lineOf(index);
  [row, ply] = [index, Math.min(Math.max(wanted, 0), line.length)];
  byId("steps").hidden = byId("solution").hidden = !shown.lines.length;
  byId("to-start").disabled = byId("back").disabled = ply === 0;
  byId("to-end").disabled = byId("next").disabled = ply === line.length;
  drawProof();
  const current = (row === PROOF ? byId("proof-line") : byId("line").children[row])?.children[ply - 1];
  for (const button of document.querySelectorAll("#line button, #proof-line button")) button.ariaCurrent = button === current;
  const searched = (shown.view?.first_moves ?? []).filter(({ tasks }) => tasks && ply === 0);
  drawBoard(shown.view, line[ply - 1], searched.map(({ move }) => move));
}

// The defences on offer are those beside the move on the board, or else the next ones, or else the last.
function drawProof() {
  fill("proof-line", proof, () => buttons(proof, PROOF));
  const places = row === PROOF ? [...proof.keys()].filter((index) => proof[index].defences) : [];
  const at = places.find((index) => index >= ply - 1) ?? places.at(-1) ?? -1;
  const before = proof.slice(0, at).filter(({ defences }) => defences).map(({ move }) => move);
  const choice = ({ san, move, mate }) =>
    element("button", { ariaCurrent: move === proof[at].move, title: `Mated within ${mate}`, onclick: () => followProof([...before, move], at + 1) }, san);
  setText("defences-title", at < 0 ? "" : `Every defence${at ? ` to ${proof[at - 1].text}` : ""}, the longest first:`);
  fill("defences", [proof, at], () => (proof[at]?.defences ?? []).map(choice));
}

async function followProof(defences, wanted) {
  const { path } = shown;
  const line = await request(`${path}/proof-line`, defences).catch((error) => error);
  if (path !== shown.path) return;
  if (line instanceof Error) return alert(`The proof cannot be shown: ${line.message}`);
  proof = line;
  stepTo(wanted, PROOF);
}

byId("proof").ontoggle = () => {
  if (byId("proof").open) followProof([], 1);
  else if (row === PROOF) stepTo(0, 0);
};

const STEPS = [
  ["to-start", "Home", () => 0],
  ["back", "ArrowLeft", () => ply - 1],
  ["next", "ArrowRight", () => ply + 1],
  ["to-end", "End", () => Infinity],
];
for (const [id, key, target] of STEPS) {
  byId(id).onclick = () => stepTo(target());
  document.addEventListener("keydown", (event) => {
    const isTaken = event.target.matches("input") || event.altKey || event.ctrlKey || event.metaKey;
    if (event.key !== key || isTaken || byId("steps").hidden) return;
    event.preventDefault();
    stepTo(target());
  });
}
