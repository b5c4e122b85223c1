// The form, which shows its position while it is typed.

import { go, readAddress, rewriteAddress } from "./address.js";
import { request } from "./backend.js";
import { byId, setText } from "./common.js";
import { setTurn, showSetup } from "./editor.js";

const PREVIEW_PAUSE_MS = 250;
const BLANK = { moves: "", stipulation: "", mate: "", rules: "", board: "8x8", intended: "", solution: "", hint: "" };
const form = byId("form");
export const fields = () => Object.fromEntries(new FormData(form));
let latest = 0;
let pause;
let conventionalTurn = "w";
// The fields as the last problem set them, and the reading of the box that is under way.
let stated = {};
let reading;

export const waitForBox = (promise) => (reading = promise);

// Black begins a helpmate, and half a move more lets the other side begin.
function turnByConvention() {
  const isBlacks = "black" in form.stipulation.selectedOptions[0].dataset;
  return isBlacks !== /[.,]5|½/.test(form.mate.value) ? "b" : "w";
}

function note(text, isMild = false) {
  setText("form-note", text);
  byId("form-note").classList.toggle("mild", isMild);
}

export async function preview() {
  const turn = ++latest;
  const reply = form.fen.value ? await request("preview", fields()).catch((error) => error) : null;
  if (turn !== latest || form.hidden) return;
  const isRefused = reply instanceof Error;
  showSetup(isRefused ? null : reply);
  note(isRefused ? reply.message : reply?.warnings.join("; "), !isRefused);
  rewriteAddress({ problem: form.fen.value && fields() });
}

// Shows the form with another problem. The time stays as it is, and what to look for unless the problem says.
// With `keepsChoices`, so does all that the user has chosen and the problem leaves open.
export function fillForm(problem, { keepsBox, keepsChoices } = {}) {
  for (const [name, blank] of Object.entries(BLANK)) {
    const isChosen = keepsChoices && form[name].value !== stated[name] && !(name === "stipulation" && problem.mate);
    const value = problem[name] || (isChosen ? form[name].value : blank);
    // A link may name what is not on the list. The solver then says what is wrong with it.
    if (form[name].options && ![...form[name].options].some((option) => option.value === value)) form[name].add(new Option(value));
    form[name].value = value;
  }
  if (problem.goal || form.goal.value === stated.goal) form.goal.value = problem.goal || "shortest";
  stated = problem;
  form.fen.value = problem.fen;
  if (!keepsBox) byId("box").value = problem.fen;
  conventionalTurn = turnByConvention();
  byId("more").open ||= Boolean(!keepsBox && (problem.moves || problem.rules || problem.intended || problem.solution));
  if (readAddress().job) go({});
  form.oninput();
  // Only the solver can tell where the moves lead.
  if (form.moves.value) preview();
}

export async function submit(path, data, { isPractice, replaces } = {}) {
  const { job } = await request(path, data);
  clearTimeout(pause);
  go({ job, isPractice }, replaces);
}

export async function solve(options) {
  if (byId("solve").disabled) return;
  byId("solve").disabled = true;
  await reading;
  if (form.fen.value) await submit("jobs", fields(), options).catch(({ message }) => note(message));
  else if (!byId("box").value.trim()) note("Paste a position, set one up on the board, or choose an example.", true);
  byId("solve").disabled = false;
}

form.oninput = () => {
  // A reply that is on its way is about the position before this change.
  latest++;
  clearTimeout(pause);
  pause = setTimeout(preview, PREVIEW_PAUSE_MS);
  form.goal.disabled = Boolean(form.stipulation.value);
  form.mate.placeholder = form.stipulation.value ? "such as 2" : "any";
  if (!form.moves.value && !form.hidden) showSetup(null);
  const before = conventionalTurn;
  conventionalTurn = turnByConvention();
  if (conventionalTurn !== before && form.fen.value) setTurn(conventionalTurn);
};

form.onsubmit = (event) => {
  event.preventDefault();
  solve({ isPractice: event.submitter === byId("practise") });
};
