// Requests, elements and numbers. Text only ever enters the page as text nodes.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Unchanged text is left alone, so that it can be selected and is not read out again.
export function setText(id, text) {
  if (byId(id).textContent !== (text ?? "")) byId(id).textContent = text;
}

const drawnFrom = new Map();

// Redraws only when the data has changed, so that clicks and the focus survive a refresh.
export function fill(id, data, draw) {
  const key = JSON.stringify(data);
  if (drawnFrom.get(id) !== key) byId(id).replaceChildren(...draw(data));
  drawnFrom.set(id, key);
}

// Relative, for proxies; and without a password from the address bar, which fetch refuses.
export const address = (path) => new URL(`dashboard/${path}`, location.origin + location.pathname);

// Posts `data` if there is any: a file as it is, and anything else as JSON.
export async function request(path, data) {
  const [kind, body] = data instanceof Blob ? ["octet-stream", data] : ["json", JSON.stringify(data)];
  const post = data && { method: "POST", headers: { "Content-Type": `application/${kind}` }, body };
  const response = await fetch(address(path), { ...post, signal: AbortSignal.timeout(20_000) }).catch(() => {
    throw new Error("The coordinator does not answer.");
  });
  const isJson = response.headers.get("Content-Type") === "application/json";
  if (!response.ok) throw new Error(isJson ? (await response.json()).error : await response.text());
  return response.json();
}

export const count = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
export const plural = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

export function duration(seconds) {
  if (seconds < 120) return `${seconds.toFixed(seconds < 1 ? 3 : 1)} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 120 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}
