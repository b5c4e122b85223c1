// One position of a job: its answer so far, its first moves and its solution.

import { drawBoard } from "./board.js";
import { byId, count, duration, element, fill, plural, setText } from "./common.js";

let shown = null;
let ply = 0;

export function showPosition(view, number) {
  if (JSON.stringify(view?.line) !== JSON.stringify(shown?.line)) ply = 0;
  shown = view;
  byId("job").hidden = !view;
  if (view) {
    drawHeading(view, number);
    drawInterval(view);
    drawFirstMoves(view);
  }
  const stepButton = ({ text }, index) => element("button", { onclick: () => stepTo(index + 1) }, text);
  fill("line", view?.line ?? [], (line) => line.map(stepButton));
  stepTo(ply);
}

function drawHeading({ job, answer, finished, error, headline, assurance }, number) {
  setText("job-name", `Job ${job.job}`);
  setText("state", job.state);
  byId("state").className = `state ${job.state}`;
  byId("cancel").hidden = job.state !== "running";
  byId("pager").hidden = job.positions === 1;
  byId("number").max = job.positions;
  if (document.activeElement !== byId("number")) byId("number").value = number;
  const isSearching = !finished && answer?.verdict === "unknown";
  const waiting = error ? "The cluster failed on this position" : "Waiting for workers or for the proof check";
  setText("headline", isSearching ? "No mate found yet" : (headline ?? waiting));
  setText("assurance", error ?? assurance);
  setText("effort", answer && `${count(answer.nodes)} nodes in ${duration(answer.seconds)}`);
}

// A scale of mate lengths: those ruled out, those undecided, and the one that is proven.
function drawInterval({ answer, limit }) {
  byId("interval").hidden = typeof answer?.at_least !== "number";
  if (byId("interval").hidden) return;
  const { mate } = answer;
  const least = Math.max(answer.at_least, 1);
  const last = mate ? mate - 1 : limit;
  const part = (id, from, to, leastShare) => {
    const width = to === null ? Math.max(from, 4) : Math.max(to - from + 1, 0);
    byId(id).style.flexGrow = width && Math.max(width / (mate ?? limit ?? 2 * least), leastShare) * 100;
    setText(id, to === null ? `${from} and more` : !width ? "" : width > 1 ? `${from}–${to}` : `${from}`);
  };
  part("ruled-out", 1, least - 1, 0.12);
  part("undecided", least, last, 0.12);
  part("proven", mate ?? 1, mate ?? 0, 0.08);
  setText("lower", least > 1 ? `No mate in ${least - 1}` : "Nothing ruled out");
  setText("upper", mate ? `Mate in ${mate} found` : "No mate found");
}

function drawFirstMoves({ first_moves: moves = [], finished }) {
  byId("first").hidden = !moves.length;
  const open = moves.filter(({ state }) => state === "open").length;
  setText("first-title", finished ? (moves.length > 1 ? "Keys" : "Key") : `First moves: ${open} of ${moves.length} open`);
  const tile = ({ san, state, text, tasks }) =>
    element("li", { className: state },
      element("b", {}, san),
      element("span", {}, tasks ? plural(tasks, "task") : ""),
      element("small", {}, text));
  fill("first-moves", moves, () => moves.map(tile));
}

function stepTo(wanted) {
  const line = shown?.line ?? [];
  ply = Math.min(Math.max(wanted, 0), line.length);
  byId("steps").hidden = byId("solution").hidden = !line.length;
  byId("to-start").disabled = byId("back").disabled = ply === 0;
  byId("to-end").disabled = byId("next").disabled = ply === line.length;
  [...byId("line").children].forEach((button, index) => button.setAttribute("aria-current", index + 1 === ply));
  const searched = (shown?.first_moves ?? []).filter(({ tasks }) => tasks && ply === 0);
  drawBoard(shown, line[ply - 1], searched.map(({ move }) => move));
}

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
