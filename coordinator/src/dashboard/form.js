// The form, which shows its position while it is typed.

import { drawBoard } from "./board.js";
import { byId, request, setText } from "./common.js";

const form = byId("form");
const fields = () => Object.fromEntries(new FormData(form));
let latest = 0;

function note(text, isMild = false) {
  setText("form-note", text);
  byId("form-note").classList.toggle("mild", isMild);
}

export async function preview() {
  const turn = ++latest;
  const reply = fields().fen.trim() ? await request("preview", fields()).catch((error) => error) : null;
  if (turn !== latest || form.hidden) return;
  const isRefused = reply instanceof Error;
  drawBoard(isRefused ? null : reply);
  note(isRefused ? reply.message : reply?.warnings.join("; "), !isRefused);
}

let pause;
form.oninput = () => {
  clearTimeout(pause);
  pause = setTimeout(preview, 250);
};

form.onsubmit = async (event) => {
  event.preventDefault();
  clearTimeout(pause);
  byId("solve").disabled = true;
  try {
    location.hash = (await request("jobs", fields())).job;
  } catch (error) {
    note(error.message);
  }
  byId("solve").disabled = false;
};
