// What is pasted into the box, opened or dropped: its positions go into the form one by one, or into one job.

import { go, readAddress } from "./address.js";
import { isInBrowser, request } from "./backend.js";
import { byId, element, plural, setText } from "./common.js";
import { fields, fillForm, solve, submit, waitForBox } from "./form.js";
import { scan } from "./scan.js";

const MOST_MEGABYTES = isInBrowser ? 256 : 8;
// For each position of a file, as on the command line.
const USUAL_TIME = "10s";
const TYPING_PAUSE_MS = 300;
const BARE_FEN = /^[\dkqrbnp]+(\/[\dkqrbnp]+){2,}( +[wb]( +[-kq]+( +(-|[a-h]\d)( +\d+){0,2})?)?)?$/i;
const UNNUMBERED_GAME = /^([a-h][34]|N[acfh]3|[a-h][12][a-h][34])(\s|$)/;
const box = byId("box");
let lastFile;
let latest = 0;

function note(text, className = "") {
  setText("file-note", text);
  byId("file-note").className = `alert ${className}`;
}

function entryButton({ title, form, error, warnings }, index, isPasted) {
  const onclick = ({ currentTarget }) => {
    for (const button of byId("entries").children) button.ariaCurrent = button === currentTarget;
    if (form) fillForm(form, { keepsBox: isPasted, keepsChoices: isPasted });
    note(error ?? warnings.join("; "), error ? "" : "mild");
  };
  const detail = error ? { className: "bad" } : { className: "quiet code" };
  const stipulation = form?.mate ? ` (${form.stipulation || "#"}${form.mate})` : "";
  return element("button", { type: "button", onclick },
    element("b", {}, index + 1),
    element("span", {}, title + stipulation),
    element("span", detail, error ?? `${form.fen} ${form.moves}`));
}

async function read(file, settings) {
  if (file.size > MOST_MEGABYTES << 20) throw new Error(`it is larger than ${MOST_MEGABYTES} MB: use deepmate solve`);
  return request(`file?${new URLSearchParams(settings)}`, file);
}

function showList(entries, name, isPasted) {
  const forms = entries.filter(({ form }) => form);
  byId("file").hidden = isPasted && entries.length < 2;
  setText("file-name", `${name}: ${plural(forms.length, "position")}`);
  byId("entries").replaceChildren(...entries.map((entry, index) => entryButton(entry, index, isPasted)));
  // A puzzle whose themes name no mate would take the whole time.
  const mates = forms.filter((entry) => !entry.is_no_mate).map(({ form }) => form);
  byId("solve-all").hidden = forms.length < 2 || !mates.length;
  setText("solve-all", mates.length < forms.length ? `Solve the ${plural(mates.length, "mate")}` : `Solve all ${forms.length}`);
  byId("solve-all").onclick = () => {
    const asked = { goal: byId("form").goal.value, time: fields().time.trim() || USUAL_TIME };
    submit("batches", mates.map((form) => ({ ...form, ...asked }))).catch(({ message }) => note(message));
  };
}

// The text of the box is a file with no name.
async function open(file) {
  const [turn, isPasted] = [++latest, !file.name];
  const settings = { encoding: isPasted ? "" : byId("encoding").value, language: fields().language };
  const reply = await read(file, settings).catch((error) => error);
  if (turn !== latest) return;
  const { entries = [], warnings = [], has_more: hasMore, is_pgn: isPgn, verified, message } = reply;
  const bad = entries.filter(({ form }) => !form).length;
  if (!isPasted) lastFile = file;
  showList(entries, file.name ?? "The text", isPasted);
  if (isPasted && bad === entries.length) fillForm({ fen: "" }, { keepsBox: true, keepsChoices: true });
  byId("entries").children[Math.max(entries.findIndex(({ form }) => form), 0)]?.click();
  if (message) note(isPasted ? message : `The file cannot be read: ${message}`);
  else if (verified) note(verified, "good");
  else if (hasMore) note(`Only the first ${entries.length} are listed. For the whole file, use deepmate solve.`, "mild");
  else if (bad && entries.length > 1) note(`${bad} of ${entries.length} cannot be read.`);
  if (warnings.length) note([byId("file-note").textContent, ...warnings.slice(0, 3)].filter(Boolean).join(" "), "mild");
  // A game may be scanned as far as it goes. A set-up position whose moves are its solution is no game.
  scan(isPgn && entries.some(({ form }) => !form || form.moves) ? { file, settings } : null);
}

export function forget() {
  latest++;
  byId("file").hidden = true;
  note("");
  scan(null);
}

// `isTyped` is true for a single key, after which the stipulation stays, and the reading waits for more.
async function readBox(isTyped) {
  const text = box.value.trim();
  forget();
  const turn = latest;
  if (!text || BARE_FEN.test(text)) {
    const { stipulation, mate } = isTyped ? fields() : {};
    return fillForm({ fen: text, board: text.split("/").length === 3 ? "3x3" : "8x8", stipulation, mate }, { keepsBox: true, keepsChoices: true });
  }
  if (isTyped) await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE_MS));
  if (turn === latest) await open(new Blob([UNNUMBERED_GAME.test(text) ? "1. " : "", text]));
}

export function paste(text) {
  box.value = text;
  waitForBox(readBox(false));
}

function openChosen(file) {
  if (!file) return;
  if (readAddress().job) go({});
  return open(file);
}

box.oninput = ({ inputType = "", data }) => waitForBox(readBox(/^(insertText|delete)/.test(inputType) && (data?.length ?? 1) === 1));
// Enter solves a single line. In a longer text, or with Shift, it breaks the line.
box.onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || (box.value.trim().includes("\n") && !event.ctrlKey && !event.metaKey)) return;
  event.preventDefault();
  solve();
};
byId("open").onclick = () => byId("chooser").click();
byId("chooser").onchange = async ({ target }) => {
  await openChosen(target.files[0]);
  target.value = "";
};
byId("encoding").onchange = () => openChosen(lastFile);
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") openChosen(event.dataTransfer.files[0]);
  });
}
