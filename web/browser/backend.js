// What answers the page where there is no server: Web Workers, and a list of jobs in memory.

import { byId } from "./common.js";
import { Thread, parse } from "./thread.js";

export const isInBrowser = true;

// A job's exploration waits this long for its search, whose tables are the better ones.
const PATIENCE_MS = 700;
const [SEARCH, PROOF] = [0, 1];
// The reader never searches for long, so that the board always answers. The spare one explores during a job.
const [reader, searcher, spare] = [new Thread(), new Thread(), new Thread()];
const hashMb = (most = Infinity) => Math.min(Number(byId("memory").value), most);
const jobs = [];
let repairer;
let notify;

export const onChange = (listener) => (notify = listener);

const read = (address, ...parts) => reader.ask(address, parts, { hashMb: hashMb(16) });
const isRunning = ({ finished, positions }) => finished < positions.length;

function summary(job) {
  const { id, positions, finished, isStopped } = job;
  const hasFailed = positions.some(({ view }) => view.error);
  const [running, ended] = isStopped ? ["stopping", "stopped"] : ["running", "done"];
  const state = isRunning(job) ? running : hasFailed ? "failed" : ended;
  return { job: id, state, fen: positions[0].view.fen, positions: positions.length, finished };
}

async function solve(job, position) {
  job.stage = SEARCH;
  job.permits = [SEARCH, PROOF].map(() => URL.createObjectURL(new Blob()));
  const onNews = (kind, body) => {
    if (kind !== "view") return void (position.files[kind] = new Blob([body], { type: "application/octet-stream" }));
    const view = parse(body);
    // The job has not finished with the position until the proof is there.
    [position.view, job.stage] = [{ ...view, finished: false }, view.finished ? PROOF : SEARCH];
    notify();
  };
  const asked = searcher.ask("solve", [JSON.stringify(position.form)], { hashMb: job.hashMb, permits: job.permits, onNews });
  position.view = await asked.catch(({ message }) => ({ ...position.view, files: [], error: message }));
  job.permits.forEach((permit) => URL.revokeObjectURL(permit));
}

async function run(job) {
  for (const position of job.positions) {
    if (job.isStopped) position.view.headline = "Not searched";
    else await solve(job, position);
    position.view.finished = true;
    job.finished++;
    notify();
  }
}

// The best mate of a search that is stopped still gets its proof, which can be stopped in its turn.
function stop(job, stages = [job.stage]) {
  stages.forEach((stage) => URL.revokeObjectURL(job.permits[stage]));
  job.isStopped ||= isRunning(job);
}

async function submit(address, data) {
  const views = await read(address, JSON.stringify(data));
  const positions = [data].flat().map((form, index) => ({ form, view: views[index], files: {}, addresses: {} }));
  // One job runs at a time.
  for (const earlier of jobs) stop(earlier, [SEARCH, PROOF]);
  repairer?.end();
  const job = { id: jobs.length + 1, positions, finished: 0, hashMb: hashMb() };
  jobs.push(job);
  job.done = run(job);
  return summary(job);
}

async function explore(address, body) {
  const job = jobs.at(-1);
  job.patience ??= new Promise((resolve) => setTimeout(resolve, PATIENCE_MS));
  await Promise.race([job.done, job.patience]);
  return isRunning(job) ? spare.ask(address, [body], { hashMb: hashMb(64) }) : searcher.ask(address, [body], { hashMb: job.hashMb });
}

// It has a thread of its own, which the next job or repair ends.
function repair(body) {
  repairer?.end();
  const thread = (repairer = new Thread());
  return thread.ask("repairs", [body], { hashMb: hashMb() }).finally(() => thread.end());
}

function find(path) {
  const [, id, action, number, detail] = path.split("/");
  const job = jobs[id - 1];
  const position = job?.positions[number - 1];
  if (job && (position || !number)) return { job, action, position, detail };
  throw Object.assign(new Error(`there is no ${job ? `position ${number} in ` : ""}job ${id}`), { status: 404 });
}

function aboutJob({ job, action, position, detail }, data) {
  if (action === "cancel") return stop(job);
  if (detail === "proof-line") return read(detail, JSON.stringify([position.form, data]), "\n", position.files.proof);
  if (position) return { ...position.view, job: summary(job) };
  const row = ({ view }, index) => ({ number: index + 1, fen: view.fen, headline: view.error ? `Failed: ${view.error}` : view.headline });
  return job.positions.slice(0, job.finished).map(row);
}

// The same addresses as a server has.
export async function request(path, data) {
  if (path.startsWith("jobs/")) return aboutJob(find(path), data);
  if (!data) return { jobs: jobs.map(summary).reverse() };
  if (path === "jobs" || path === "batches") return submit(path, data);
  const body = data instanceof Blob ? data : JSON.stringify(data);
  if (path === "repairs") return repair(body);
  return path === "explore" ? explore(path, body) : read(path, body);
}

export function fileAddress(path, kind) {
  const { files, addresses } = find(path).position;
  return files[kind] && (addresses[kind] ??= URL.createObjectURL(files[kind]));
}
