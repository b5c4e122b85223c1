// A file that is opened or dropped: its positions go into the form one by one, or into one job.

import { byId, element, plural, request, setText } from "./common.js";
import { fields, fillForm, submit } from "./form.js";

const MOST_MEGABYTES = 8;
// For each position of a file, as on the command line.
const USUAL_TIME = "10s";
const note = (text) => setText("file-note", text);
let lastFile;

function entryButton({ title, form, error, warnings }, index) {
  const onclick = ({ currentTarget }) => {
    for (const button of byId("entries").children) button.ariaCurrent = button === currentTarget;
    if (form) fillForm(form);
    note(error ?? warnings.join("; "));
  };
  const detail = error ? { className: "bad" } : { className: "quiet code" };
  const stipulation = form?.mate ? ` (${form.stipulation || "#"}${form.mate})` : "";
  return element("button", { type: "button", onclick },
    element("b", {}, index + 1),
    element("span", {}, title + stipulation),
    element("span", detail, error ?? `${form.fen} ${form.moves}`));
}

async function read(file) {
  if (file.size > MOST_MEGABYTES << 20) throw new Error(`it is larger than ${MOST_MEGABYTES} MB: use deepmate solve`);
  const asked = new URLSearchParams({ encoding: byId("encoding").value, language: fields().language });
  return request(`file?${asked}`, file);
}

async function open(file) {
  if (!file) return;
  lastFile = file;
  location.hash = "";
  const { entries = [], warnings = [], has_more: hasMore, message } = await read(file).catch((error) => error);
  const forms = entries.filter(({ form }) => form).map(({ form }) => form);
  setText("file-name", `${file.name}: ${plural(forms.length, "position")}`);
  byId("entries").replaceChildren(...entries.map(entryButton));
  byId("entries").children[entries.findIndex(({ form }) => form)]?.click();
  if (message) note(`The file cannot be read: ${message}`);
  else if (hasMore) note(`Only the first ${entries.length} are listed. For the whole file, use deepmate solve.`);
  else if (forms.length < entries.length) note(`${entries.length - forms.length} of ${entries.length} cannot be read.`);
  if (warnings.length) note([byId("file-note").textContent, ...warnings.slice(0, 3)].filter(Boolean).join(" "));
  // A puzzle whose themes name no mate would take the whole time.
  const mates = entries.filter((entry) => entry.form && !entry.is_no_mate).map(({ form }) => form);
  byId("solve-all").hidden = forms.length < 2 || !mates.length;
  setText("solve-all", mates.length < forms.length ? `Solve the ${plural(mates.length, "mate")}` : `Solve all ${forms.length}`);
  byId("solve-all").onclick = () => {
    const asked = { goal: byId("form").goal.value, time: fields().time.trim() || USUAL_TIME };
    submit(byId("solve-all"), "batches", mates.map((form) => ({ ...form, ...asked })), note);
  };
}

byId("open").onclick = () => byId("chooser").click();
byId("chooser").onchange = ({ target }) => open(target.files[0]).then(() => (target.value = ""));
byId("encoding").onchange = () => open(lastFile);
// Enter would solve the form's position.
byId("encoding").onkeydown = (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  event.target.blur();
};
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") open(event.dataTransfer.files[0]);
  });
}
