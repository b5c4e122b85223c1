// The line on the board of a job, and what is known at its end. In practice, the page defends and tells nothing.

import { request } from "./backend.js";
import { byId, element, fill, setText } from "./common.js";
import { offerMoves } from "./moving.js";

// A position is searched for this long, and then again at a click.
const SEARCH_MS = 10_000;
// In practice, the defence waits between these times for the best move.
const [QUICKEST_REPLY_MS, SLOWEST_REPLY_MS] = [500, 4000];

let [view, path, isPractice] = [];
// Moves in UCI notation, of which `ply` are on the board, and their `steps` as far as those have come.
let [line, ply, steps] = [[], 0, []];
// What is known of the position on the board, and what practice has to say of the move before.
let [found, comment, trouble] = [];
let loaded;
let [isSearching, hasDefended] = [false, false];
let latest = 0;
const listeners = [];

const solution = () => view.answer?.pv ?? [];
const startsWith = (moves, first) => first.every((move, index) => move === moves[index]);
export const played = () => line.slice(0, ply);
export const onStep = (listener) => listeners.push(listener);

// A button that puts the first `count` of these moves on the board.
export function moveButton(text, moves, count = moves.length) {
  const button = element("button", { className: "move", onclick: () => goTo(moves, count) }, text);
  button.dataset.line = moves.slice(0, count).join(" ");
  button.ariaCurrent = button.dataset.line === played().join(" ");
  return button;
}

export function showExploration(newView, newPath, practises) {
  const key = () => JSON.stringify(view && [solution(), view.finished]);
  const [isNew, before] = [newPath !== path || practises !== isPractice, key()];
  [view, path, isPractice] = [newView, newPath, practises];
  if (!view) return void latest++;
  if (isNew) [line, ply, steps, hasDefended, found, comment] = [[], 0, [], false];
  if (!isNew && key() === before) return draw();
  goTo(ply === 0 && !isPractice ? solution() : line, ply);
}

export function goTo(moves, count, remark) {
  const isSame = count === ply && startsWith(moves, played());
  if (!isSame) [found, comment] = [null, remark];
  const kept = steps.findIndex(({ move }, index) => move !== moves[index]);
  [line, ply, steps, trouble] = [moves, count, kept < 0 ? steps : steps.slice(0, kept), null];
  setText("typed-note", "");
  look();
  draw();
  listeners.forEach((listener) => listener());
}

const play = (move, remark) => goTo(line[ply] === move && !isPractice ? line : [...played(), move], ply + 1, remark);

async function look() {
  const [turn, start] = [++latest, performance.now()];
  const asked = { form: view.form, solution: solution(), line: played(), ply };
  const ask = async (address, more, take) => {
    const reply = await request(address, { ...asked, ...more }).catch((error) => error);
    if (turn !== latest) return false;
    if (reply instanceof Error) [trouble, isSearching] = [reply.message, false];
    else take(reply);
    draw();
    return !trouble;
  };
  isSearching = true;
  loaded = ask("moves", { line }, (reply) => ([steps, found] = [reply.steps, found ?? reply]));
  if (!(await loaded)) return;
  // Until a job has something to go by, its own search is the best use of the time.
  const isWorthIt = () => (isPractice || ply === 0 ? view.finished || solution().length : true) && !view.error;
  const elapsed = () => performance.now() - start;
  const mustReply = () => isPractice && found.is_defenders_turn && isWorthIt();
  const isEnough = () => elapsed() > (!mustReply() ? SEARCH_MS : found.succeeds === null ? SLOWEST_REPLY_MS : QUICKEST_REPLY_MS);
  for (let isFirst = true; found.is_open && isWorthIt() && (isFirst || !isEnough()); isFirst = false) {
    if (!(await ask("explore", {}, (reply) => (found = reply)))) return;
  }
  isSearching = false;
  draw();
  if (!mustReply() || !found.moves.length) return;
  await new Promise((resolve) => setTimeout(resolve, QUICKEST_REPLY_MS - elapsed()));
  if (turn === latest) defend();
}

function defend() {
  const [{ move, san }] = found.moves;
  hasDefended = true;
  if (found.succeeds === false) return play(move, { text: `${found.headline}.`, succeeds: false });
  const praise = ply === 0 ? "" : found.succeeds ? "Right." : "No refutation is known.";
  play(move, { text: `${praise} The defence is ${san}. Your move.`, succeeds: found.succeeds });
}

// The sentence below the board, and whether it is good news.
function status() {
  if (trouble) return { text: trouble, succeeds: false };
  const known = found && { text: `${found.headline}.`, succeeds: found.succeeds };
  if (!isPractice) return ply > 0 ? (known ?? { text: "…" }) : { text: "Play any move, to see what comes of it." };
  if (found && !found.moves.length) return found.succeeds ? { ...known, text: `${known.text} You have solved it!` } : comment?.succeeds === false ? comment : known;
  if (comment) return comment;
  if (found?.is_defenders_turn || (!found && ply > 0)) return { text: "…" };
  return found?.succeeds === false ? known : { text: "Your move.", succeeds: ply > 0 ? found.succeeds : null };
}

function draw() {
  const step = steps[Math.min(ply, steps.length) - 1];
  const { text, succeeds } = status();
  const moves = isPractice && found?.is_defenders_turn ? [] : (found?.moves ?? []);
  const refutations = found?.is_defenders_turn ? moves.filter((move) => move.succeeds === false).slice(0, 1) : [];
  const searched = ply === 0 && !isPractice ? (view.first_moves ?? []).filter(({ tasks }) => tasks) : [];
  const diagram = { men: step?.men ?? view.men, move: step?.move, rays: [...refutations, ...searched].map(({ move }) => move) };
  offerMoves({ diagram, moves, loaded, play: (move) => play(move), hidesBounds: isPractice, isDefence: found?.is_defenders_turn });
  setText("status", text);
  byId("status").className = succeeds ? "good" : succeeds === false ? "bad" : "";
  setText("task", step ? `After ${step.text}` : view.task);
  if (found) setText("fen", found.fen);
  setText("moves-title", `${found?.is_defenders_turn ? "Defences" : "Moves"}${step ? ` after ${step.text}` : ""}`);
  byId("legal").hidden = Boolean(found) && !moves.length;
  byId("search-on").hidden = isPractice || isSearching || !found?.is_open || Boolean(ply === 0 && !view.finished && !solution().length);
  byId("try-again").hidden = !isPractice || succeeds !== false || ply === 0;
  byId("to-start").disabled = byId("back").disabled = ply === 0;
  byId("to-end").disabled = ply === line.length;
  byId("next").disabled = ply === line.length && !bestMove();
  const own = isPractice || !startsWith(solution(), line) ? steps : [];
  fill("played", [own, line], () => own.map(({ text }, index) => moveButton(text, line, index + 1)));
  for (const button of document.querySelectorAll("[data-line]")) button.ariaCurrent = button.dataset.line === played().join(" ");
}

const bestMove = () => !isPractice && found?.moves[0]?.succeeds !== null && found?.moves[0]?.move;
const stepTo = (count) => goTo(line, Math.max(Math.min(count, line.length), 0));

// In practice, it takes the user's move back together with the defence to it.
function back() {
  if (!isPractice) return stepTo(ply - 1);
  const count = Math.max(ply - (hasDefended && !found?.is_defenders_turn ? 2 : 1), 0);
  goTo(line.slice(0, count), count);
}

const STEPS = [
  ["to-start", "Home", () => (isPractice ? goTo([], 0) : stepTo(0))],
  ["back", "ArrowLeft", back],
  ["next", "ArrowRight", () => (ply === line.length && bestMove() ? play(bestMove()) : stepTo(ply + 1))],
  ["to-end", "End", () => stepTo(Infinity)],
];
for (const [id, key, step] of STEPS) {
  byId(id).onclick = step;
  document.addEventListener("keydown", (event) => {
    const isTyping = event.target.matches("input, select") && (event.target.id !== "typed" || event.target.value);
    if (event.key !== key || isTyping || event.altKey || event.ctrlKey || event.metaKey || !view) return;
    event.preventDefault();
    step();
  });
}
byId("try-again").onclick = back;
byId("search-on").onclick = () => goTo(line, ply);
