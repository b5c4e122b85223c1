// The versions that mend a cook or a dual, as diagrams.

import { isInBrowser, request } from "./backend.js";
import { shapes, squaresOf } from "./board.js";
import { byId, element, plural, setText } from "./common.js";
import { menOf } from "./fen.js";
import { fillForm, solve } from "./form.js";

// A server gives no more time than the first. In the browser, each further search gets four times as much.
const FIRST_SECONDS = 15;
let shown = {};

export function showRepairs(view, path, tree) {
  const isFaulty = ["cooked", "short"].includes(tree?.soundness) || tree?.duals > 0;
  byId("repairs").hidden = !(isFaulty && view.finished && view.answer.verdict === "mate" && view.form.board === "8x8");
  if (path === shown.path) return void Object.assign(shown, { view, tree });
  shown = { view, path, tree, seconds: FIRST_SECONDS };
  Object.assign(byId("repair"), { hidden: false, textContent: "Look for repairs" });
  byId("versions").replaceChildren();
  setText("repair-note", "");
}

function diagram({ fen, text, line }, { men: original }, form) {
  const [squares, men] = [squaresOf(8), menOf(fen, 8)];
  const changed = squares.filter((_, index) => men[index] !== original[index]);
  const board = document.createElementNS(byId("board").namespaceURI, "svg");
  board.classList.add("board");
  // More squares change only when the board is shifted.
  const isShifted = changed.length > 2;
  board.append(...shapes(board, { squares, men, move: isShifted ? "" : changed.join() }));
  board.ariaHidden = true;
  const onclick = () => {
    fillForm({ fen, mate: form.mate, goal: "test", intended: form.intended, hint: line });
    solve();
  };
  return element("button", { onclick, title: "Test this version" }, board, element("span", {}, text), element("small", { className: "quiet" }, line));
}

byId("repair").onclick = async () => {
  const asked = shown;
  const form = { ...asked.view.form, mate: String(asked.tree.within), time: String(asked.seconds) };
  byId("repair").hidden = true;
  setText("repair-note", `Trying small changes, for up to ${asked.seconds} seconds…`);
  const reply = await request("repairs", form).catch((error) => error);
  if (asked !== shown) return;
  byId("repair").hidden = reply.complete || (!isInBrowser && !(reply instanceof Error));
  if (reply instanceof Error) return setText("repair-note", `No repairs: ${reply.message}`);
  const { found, tested, versions, complete } = reply;
  asked.seconds *= 4;
  setText("repair", "Look for longer");
  setText("repair-note", [
    versions || complete ? `${plural(found, "sound version")} among ${complete ? `all ${versions}` : `the ${tested} of ${versions} that are tested`}.` : "The time did not suffice to test any version.",
    found > reply.shown.length ? `These ${reply.shown.length} have the fewest men and duals.` : "",
    complete || isInBrowser ? "" : "For the rest, use deepmate repair.",
  ].join(" "));
  byId("versions").replaceChildren(...reply.shown.map((version) => diagram(version, asked.view, form)));
};
