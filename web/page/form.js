// The form, which shows its position while it is typed.

import { byId, request, setText } from "./common.js";
import { setTurn, showSetup } from "./editor.js";

const form = byId("form");
export const fields = () => Object.fromEntries(new FormData(form));
let latest = 0;
let pause;
let conventionalTurn = "w";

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
  const reply = fields().fen.trim() ? await request("preview", fields()).catch((error) => error) : null;
  if (turn !== latest || form.hidden) return;
  const isRefused = reply instanceof Error;
  showSetup(isRefused ? null : reply);
  note(isRefused ? reply.message : reply?.warnings.join("; "), !isRefused);
}

// Shows the form with another problem. The time stays as it is, and what to look for unless the problem says.
export function fillForm({ goal, time, ...problem }) {
  for (const [name, value] of Object.entries(problem)) form[name].value = value;
  if (goal) form.goal.value = goal;
  conventionalTurn = turnByConvention();
  byId("more").open ||= Boolean(problem.moves || problem.rules || problem.intended || problem.solution) || problem.board !== "8x8";
  location.hash = "";
  form.oninput();
}

export async function submit(button, path, data, showError) {
  button.disabled = true;
  try {
    location.hash = (await request(path, data)).job;
  } catch (error) {
    showError(error.message);
  }
  button.disabled = false;
}

form.oninput = (event) => {
  if (event?.target.type === "file") return;
  // A reply that is on its way is about the position before this change.
  latest++;
  clearTimeout(pause);
  pause = setTimeout(preview, 250);
  form.goal.disabled = Boolean(form.stipulation.value);
  form.mate.placeholder = form.stipulation.value ? "such as 2" : "any";
  if (!form.moves.value) showSetup(null);
  const before = conventionalTurn;
  conventionalTurn = turnByConvention();
  if (conventionalTurn !== before) setTurn(conventionalTurn);
};

form.onsubmit = (event) => {
  event.preventDefault();
  submit(byId("solve"), "jobs", fields(), note);
};
