// The address: `#fen=…&stip=h%232` is a problem, and `job=3/7`, or `#3/7` alone, the seventh position of job 3.

const USUAL = { moves: "", goal: "", rules: "", board: "8x8", intended: "", solution: "" };

const encode = (text) => encodeURIComponent(text).replaceAll("%2F", "/").replaceAll("%20", "+");

export function readAddress() {
  const asked = new URLSearchParams(location.hash.slice(1).replace(/^(?=\d)/, "job="));
  const [, job, number = 1] = asked.get("job")?.match(/^(\d+)(?:\/(\d+))?$/) ?? [];
  const [, stipulation, mate] = (asked.get("stip") ?? "").match(/^(.*[#=])?(.*)$/s);
  const others = Object.entries(USUAL).map(([name, usual]) => [name, asked.get(name) ?? usual]);
  const stipulated = { stipulation: stipulation === "#" ? "" : (stipulation ?? "").toLowerCase(), mate };
  const problem = asked.has("fen") ? { fen: asked.get("fen").replaceAll("_", " "), ...stipulated, ...Object.fromEntries(others) } : undefined;
  return { job, number: Number(number), problem, isPractice: asked.has("practice") };
}

export function addressOf({ job, number = 1, problem, isPractice }) {
  const { fen, stipulation, mate, ...others } = problem ?? {};
  const unusual = Object.keys(USUAL).filter((name) => others[name] !== USUAL[name] && others[name] !== "shortest");
  const parts = [
    ["fen", fen?.replaceAll(" ", "_")],
    ["stip", (stipulation || mate) && (stipulation || "#") + mate],
    ...unusual.map((name) => [name, others[name]]),
    ["practice", isPractice && "1"],
    ["job", job && (number > 1 ? `${job}/${number}` : job)],
  ];
  return `#${parts.filter(([, value]) => value).map(([name, value]) => `${name}=${encode(value)}`).join("&")}`;
}

// A draft is what the form holds. Unlike a link, it is not solved when the user comes back to it.
export const isDraft = () => history.state === "draft";

// Changes the address, and nothing else.
export const rewriteAddress = (place) => history.replaceState(place.job ? null : "draft", "", addressOf(place));

export function go(place, replaces = false) {
  if (!replaces) history.pushState(null, "");
  rewriteAddress(place);
  dispatchEvent(new Event("hashchange"));
}
