// One position of a job: its answer so far, its first moves and its files.

import { addressOf } from "./address.js";
import { fileAddress, isInBrowser, request } from "./backend.js";
import { byId, count, duration, element, fill, plural, setText } from "./common.js";
import { showExploration } from "./explore.js";
import { fillForm } from "./form.js";
import { drawPlot } from "./plot.js";
import { showRepairs } from "./repairs.js";
import { showSteps } from "./steps.js";
import { showTree } from "./tree.js";

export function showPosition(view, { number, isPractice } = {}) {
  const path = view && `jobs/${view.job.job}/positions/${number}`;
  const isOpening = view && byId("job").hidden;
  byId("job").hidden = byId("steps").hidden = byId("explorer").hidden = !view;
  document.body.classList.toggle("practice", Boolean(isPractice));
  showExploration(view, path, isPractice);
  const tree = showTree(view, path);
  showSteps(view, path, marksOf(tree, view));
  showRepairs(view, path, tree);
  if (!view) return;
  // What had the focus has been hidden.
  if (isOpening) byId("status").focus({ preventScroll: true });
  setText("hide", isPractice ? "Show the answer" : "Solve it yourself");
  drawLink(view, isPractice);
  drawHeading(view, number);
  drawInterval(view);
  drawPace(view);
  drawFirstMoves(view);
  drawDownloads(view, path, number);
  drawResults(view.job, number);
  byId("printed").hidden = !view.text;
  setText("text", view.text);
  byId("edit").onclick = () => fillForm(view.form);
}

// The status of each of the attacker's moves in the composer's main line, by its half-move.
function marksOf(tree, view) {
  const marks = [];
  const first = view?.answer?.verdict === "mated" ? 1 : 0;
  for (const [index, { move, status, lines }] of (tree?.main_line ?? []).entries()) {
    if (view.answer.pv[first + 2 * index] !== move) break;
    marks[first + 2 * index] = { status, others: lines.map((line) => line.split(" ")[0].replace(/^\d+\./, "")) };
  }
  return marks;
}

function drawLink({ form }, isPractice) {
  const link = location.origin + location.pathname + addressOf({ problem: form, isPractice });
  byId("copy").hidden = !navigator.clipboard;
  if (byId("copy").value !== link) Object.assign(byId("copy"), { value: link, textContent: "Copy link" });
  byId("copy").onclick = () => navigator.clipboard.writeText(link).then(() => setText("copy", "Copied"), () => setText("copy", "Copy it from the address bar"));
}

function drawHeading({ job, form, answer, finished, error, headline, assurance, effort, speed, cost }, number) {
  setText("job-name", `Job ${job.job}`);
  setText("state", job.state);
  byId("state").className = `state ${job.state}`;
  byId("cancel").hidden = !["running", "paused", isInBrowser && "stopping"].includes(job.state);
  byId("pager").hidden = job.positions === 1;
  byId("number").max = job.positions;
  if (document.activeElement !== byId("number")) byId("number").value = number;
  const isSearching = !finished && answer?.verdict === "unknown";
  const waiting = error ? "The search has failed" : isInBrowser ? "Searching…" : "Waiting for workers or for the proof check";
  setText("headline", isSearching ? `No ${form.stipulation ? "solution" : "mate"} found yet` : (headline ?? waiting));
  setText("failure", error);
  setText("assurance", assurance);
  const keys = form.stipulation.includes("h") || form.stipulation.startsWith("ser") ? [] : (answer?.keys_san ?? []);
  setText("keys", keys.length > 1 ? `Keys: ${keys.join(", ")}` : "");
  setText("effort", effort && `${count(effort.nodes)} node${effort.nodes === 1 ? "" : "s"} in ${duration(effort.seconds)}${speed ? `, ${count(speed)} a second` : ""}${job.core_hours || job.budget ? `, using ${cost}` : ""}`);
}

function drawPace(view) {
  byId("pause").hidden = !view.may_pause;
  byId("resume").hidden = !view.may_resume;
  setText("forecast", view.forecast && `${view.finished ? "With more time, " : ""}${view.forecast}.`);
  setText("activity", view.activity && `${view.activity}.`);
  setText("depth-times", view.depth_times && `${view.depth_times}.`);
  drawPlot(view);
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
  byId("first").hidden = !moves.length || finished;
  const open = moves.filter(({ state }) => state === "open").length;
  setText("first-title", `The cluster's first moves: ${open} of ${moves.length} open`);
  const tile = ({ san, state, text, tasks }) =>
    element("li", { className: state },
      element("b", {}, san),
      element("span", {}, tasks ? plural(tasks, "task") : ""),
      element("small", {}, text));
  fill("first-moves", moves, () => moves.map(tile));
}

const DOWNLOADS = { pgn: "Solution as PGN", txt: "Solution as text", html: "Solution as a page", proof: "Proof" };

function drawDownloads({ job, files = [] }, path, number) {
  const link = ([kind, href]) => element("a", { className: "button", href, download: `deepmate-${job.job}-${number}.${kind}` }, `↓ ${DOWNLOADS[kind]}`);
  fill("downloads", files.map((kind) => [kind, fileAddress(path, kind)]).filter(([, href]) => href), (ready) => ready.map(link));
}

let listed;

async function drawResults({ job, positions, finished }, number) {
  byId("finished").hidden = positions === 1 || !finished;
  if (byId("finished").hidden) return;
  if (listed?.job !== job || listed.finished !== finished) {
    const rows = await request(`jobs/${job}/positions`).catch(() => null);
    if (!rows) return;
    listed = { job, finished, rows };
  }
  const row = (result) =>
    element("a", { href: `#${job}/${result.number}`, ariaCurrent: result.number === number },
      element("b", {}, result.number),
      element("span", {}, result.headline),
      element("span", { className: "quiet code" }, result.fen));
  fill("results", [listed, number], () => listed.rows.map(row));
}
