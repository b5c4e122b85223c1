// Elements and numbers. Text only ever enters the page as text nodes.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Unchanged text is left alone, so that it can be selected and is not read out again.
export function setText(id, text) {
  if (byId(id).textContent !== (text ?? "")) byId(id).textContent = text ?? "";
}

const drawnFrom = new Map();

// Redraws only when the data has changed, so that a click survives a refresh.
export function fill(id, data, draw) {
  const key = JSON.stringify(data);
  if (drawnFrom.get(id) === key) return;
  drawnFrom.set(id, key);
  const [parent, focused] = [byId(id), document.activeElement];
  const hasFocus = parent.contains(focused);
  parent.replaceChildren(...draw(data));
  if (!hasFocus) return;
  // If its control has gone, the list keeps the focus, so that Tab goes on from here.
  const name = (control) => control.dataset.line ?? control.value ?? control.href;
  parent.tabIndex = -1;
  ([...parent.querySelectorAll("button, a")].find((control) => name(control) === name(focused)) ?? parent).focus({ preventScroll: true });
}

export const count = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
export const plural = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

export function duration(seconds) {
  if (seconds < 120) return `${seconds.toFixed(seconds < 1 ? 3 : 1)} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 120 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}
