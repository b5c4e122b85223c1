// Follows the address, and keeps the page fresh.

import { addressOf, go, isDraft, readAddress, rewriteAddress } from "./address.js";
import { isInBrowser, onChange, request } from "./backend.js";
import { byId, count, element, fill, plural, setText } from "./common.js";
import "./examples.js";
import { forget } from "./file.js";
import { fillForm, preview, solve } from "./form.js";
import { showPosition } from "./job.js";

const BUSY_PAUSE_MS = 500;
const IDLE_PAUSE_MS = 2000;
let timer;
let latest = 0;
let shownJob;

function drawCluster({ jobs, workers, faults }) {
  // The summary says all there is to say of a lone worker, such as that of `deepmate serve`.
  byId("cluster").hidden = workers.length === 1 && !faults.length;
  const threads = workers.reduce((sum, worker) => sum + worker.threads, 0);
  const running = jobs.filter(({ state }) => state === "running").length;
  setText("summary", `${plural(workers.length, "worker")} · ${plural(threads, "thread")} · ${plural(running, "job")} running`);
  byId("no-workers").hidden = workers.length > 0;
  byId("worker-table").hidden = !workers.length;
  setText("faults", faults.join("\n"));
  const workerRow = ({ name, draining, threads, tasks, nodes }) => {
    const cells = [draining ? `${name} (leaving)` : name, threads, tasks, count(nodes)];
    return element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
  };
  fill("workers", workers, () => workers.map(workerRow));
}

function drawJobs({ jobs }, chosen) {
  byId("history").hidden = !jobs.length;
  const jobLink = ({ job, state, fen, finished, positions }) =>
    element("a", { href: `#${job}`, ariaCurrent: String(job) === chosen },
      element("b", {}, job),
      element("span", { className: `state ${state}` }, state),
      element("span", { className: "quiet code" }, fen),
      element("span", { className: "quiet" }, positions > 1 ? `${finished}/${positions}` : ""));
  fill("jobs", [jobs, chosen], () => jobs.map(jobLink));
}

async function refresh() {
  clearTimeout(timer);
  const turn = ++latest;
  const place = readAddress();
  const [overview, position] = await Promise.allSettled([
    request("jobs"),
    place.job && request(`jobs/${place.job}/positions/${place.number}`),
  ]);
  if (turn !== latest) return;
  const view = position.value;
  // The job of a link that was sent is not known here, or is another one.
  const isOther = view ? addressOf({ problem: view.form }) !== addressOf({ problem: place.problem }) : position.reason?.status === 404;
  if (place.problem && isOther) return openLink(place);
  if (overview.value && !isInBrowser) drawCluster(overview.value);
  if (overview.value) drawJobs(overview.value, place.job);
  if (view && !place.problem) rewriteAddress({ ...place, problem: view.form });
  if (view) showPosition(view, place);
  const unstored = view?.trouble && `The store cannot be written, so results are held back: ${view.trouble}`;
  setText("trouble", (overview.reason ?? position.reason)?.message ?? unstored);
  const pause = view?.finished === false ? BUSY_PAUSE_MS : IDLE_PAUSE_MS;
  if (!document.hidden && !isInBrowser) timer = setTimeout(refresh, pause);
}

// A link starts no job on a server, since a page of any site could open one.
function openLink({ problem, isPractice }) {
  go({ problem }, true);
  if (isInBrowser) solve({ isPractice, replaces: true });
}

function navigate() {
  const place = readAddress();
  if (!place.job && place.problem && !isDraft()) return openLink(place);
  for (const id of ["entry", "form", "editor"]) byId(id).hidden = Boolean(place.job);
  document.body.classList.toggle("solving", Boolean(place.job));
  // Within a job, the pager keeps its focus and the list of positions its place.
  if (place.job !== shownJob || !place.job) {
    showPosition(null);
    scrollTo(0, 0);
  }
  shownJob = place.job;
  if (!place.job && place.problem && addressOf(place) !== addressOf({ problem: Object.fromEntries(new FormData(byId("form"))) })) fillForm(place.problem);
  if (!place.job) preview();
  refresh();
}

for (const [action, done] of [["cancel", "stopped"], ["pause", "paused"], ["resume", "resumed"]]) {
  byId(action).onclick = async () => {
    const { job } = readAddress();
    if (action === "cancel" && !isInBrowser && !confirm(`Stop job ${job}? It keeps its best answer so far.`)) return;
    await request(`jobs/${job}/${action}`, {}).catch((error) => alert(`Job ${job} was not ${done}. ${error.message}`));
    refresh();
  };
}
byId("number").onchange = ({ target }) => {
  const { job, isPractice } = readAddress();
  if (target.value && target.reportValidity()) go({ job, number: target.valueAsNumber, isPractice });
};
byId("hide").onclick = () => go({ ...readAddress(), isPractice: !readAddress().isPractice }, true);
byId("new").onclick = () => {
  forget();
  fillForm({ fen: "" });
  byId("box").focus();
};
if (isInBrowser) {
  setText("summary", "Finds and proves mates, all within your browser");
  setText("cancel", "Stop");
  byId("memory-field").hidden = false;
}
onChange(refresh);
addEventListener("hashchange", navigate);
document.addEventListener("visibilitychange", refresh);
navigate();
