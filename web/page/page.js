// Follows the address (`#3` is job 3, `#3/7` its seventh position) and keeps the page fresh.

import { byId, count, element, fill, plural, request, setText } from "./common.js";
import "./file.js";
import {  preview } from "./form.js";
import { showPosition } from "./job.js";

const BUSY_PAUSE_MS = 500;
const IDLE_PAUSE_MS = 2000;
let timer;
let latest = 0;
let shownJob;

function chosen() {
  const [, job, number = 1] = location.hash.match(/^#(\d+)(?:\/(\d+))?$/) ?? [];
  return job && { job, number: Number(number) };
}

function drawCluster({ jobs, workers, faults }) {
  // The summary says all there is to say of a lone worker, such as that of `deepmate serve`.
  byId("cluster").hidden = workers.length === 1 && !faults.length;
  const threads = workers.reduce((sum, worker) => sum + worker.threads, 0);
  const running = jobs.filter(({ state }) => state === "running").length;
  setText("summary", `${plural(workers.length, "worker")} · ${plural(threads, "thread")} · ${plural(running, "job")} running`);
  byId("no-workers").hidden = workers.length > 0;
  byId("worker-table").hidden = !workers.length;
  setText("faults", faults.join("\n"));
  byId("no-jobs").hidden = jobs.length > 0;
  const workerRow = ({ name, draining, threads, tasks, nodes }) => {
    const cells = [draining ? `${name} (leaving)` : name, threads, tasks, count(nodes)];
    return element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
  };
  const jobLink = ({ job, state, fen, finished, positions }) =>
    element("a", { href: `#${job}`, ariaCurrent: String(job) === chosen()?.job },
      element("b", {}, job),
      element("span", { className: `state ${state}` }, state),
      element("span", { className: "quiet code" }, fen),
      element("span", { className: "quiet" }, positions > 1 ? `${finished}/${positions}` : ""));
  fill("workers", workers, () => workers.map(workerRow));
  fill("jobs", [jobs, chosen()], () => jobs.map(jobLink));
}

async function refresh() {
  clearTimeout(timer);
  const turn = ++latest;
  const place = chosen();
  const [cluster, position] = await Promise.allSettled([
    request("jobs"),
    place && request(`jobs/${place.job}/positions/${place.number}`),
  ]);
  if (turn !== latest) return;
  if (cluster.value) drawCluster(cluster.value);
  if (position.value) showPosition(position.value, place.number);
  const unstored = position.value?.trouble && `The store cannot be written, so results are held back: ${position.value.trouble}`;
  setText("trouble", (cluster.reason ?? position.reason)?.message ?? unstored);
  const pause = position.value?.finished === false ? BUSY_PAUSE_MS : IDLE_PAUSE_MS;
  if (!document.hidden) timer = setTimeout(refresh, pause);
}

function navigate() {
  byId("form").hidden = byId("editor").hidden = Boolean(chosen());
  byId("board").classList.toggle("editable", !chosen());
  // Within a job, the pager keeps its focus and the list of positions its place.
  if (chosen()?.job !== shownJob || !chosen()) showPosition(null);
  shownJob = chosen()?.job;
  if (!chosen()) preview();
  scrollTo(0, 0);
  refresh();
}

byId("cancel").onclick = async () => {
  const { job } = chosen();
  if (!confirm(`Stop job ${job}? It keeps its best answer so far.`)) return;
  await request(`jobs/${job}/cancel`, {}).catch((error) => alert(`Job ${job} was not stopped. ${error.message}`));
  refresh();
};
for (const [action, done] of [["pause", "paused"], ["resume", "resumed"]]) {
  byId(action).onclick = async () => {
    const { job } = chosen();
    await request(`jobs/${job}/${action}`, {}).catch((error) => alert(`Job ${job} was not ${done}. ${error.message}`));
    refresh();
  };
}
byId("number").onchange = ({ target }) => {
  if (target.value && target.reportValidity()) location.hash = `${chosen().job}/${target.valueAsNumber}`;
};
addEventListener("hashchange", navigate);
document.addEventListener("visibilitychange", refresh);
navigate();
