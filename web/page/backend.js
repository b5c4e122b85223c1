// What answers the page: here a server. The page without one has browser/backend.js in this file's place.

export const isInBrowser = false;

// A server does not call back, so the page polls it.
export const onChange = () => {};

// Relative, for proxies; and without a password from the address bar, which fetch refuses.
const address = (path) => new URL(`dashboard/${path}`, location.origin + location.pathname);

export const fileAddress = (path, kind) => address(`${path}/files/${kind}`).href;

// Posts `data` if there is any: a file as it is, and anything else as JSON.
export async function request(path, data) {
  const [kind, body] = data instanceof Blob ? ["octet-stream", data] : ["json", JSON.stringify(data)];
  const post = data && { method: "POST", headers: { "Content-Type": `application/${kind}` }, body };
  const response = await fetch(address(path), { ...post, signal: AbortSignal.timeout(30_000) }).catch(() => {
    throw new Error("The coordinator does not answer.");
  });
  if (response.ok) return response.json();
  const isJson = response.headers.get("Content-Type") === "application/json";
  throw Object.assign(new Error(isJson ? (await response.json()).error : await response.text()), { status: response.status });
}
