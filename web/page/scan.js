// The mates that the players of some games missed or allowed.

import { request } from "./backend.js";
import { byId, element, plural, setText } from "./common.js";
import { fillForm, solve } from "./form.js";

const MOST_FINDINGS = 1000;
let games;
let latest = 0;

function findingButton({ kind, player, text, form }, game) {
  const onclick = () => {
    fillForm(form, { keepsBox: true });
    solve();
  };
  return element("button", { className: kind, onclick }, element("b", {}, game), element("span", {}, `${player}: ${text}`));
}

// `asked` has the `file` of games and its `settings`. Without it, the list is taken away.
export async function scan(asked) {
  games = asked;
  const turn = ++latest;
  byId("scan").hidden = !games;
  byId("findings").replaceChildren();
  setText("scan-note", "Scanning…");
  const total = { games: 0, missed: 0, listed: 0, undecided: 0, errors: [] };
  for (let hasMore = Boolean(games); hasMore; ) {
    const query = new URLSearchParams({ ...games.settings, mate: byId("scan-mate").value, skip: total.games });
    const reply = await request(`scan?${query}`, games.file).catch((error) => error);
    if (turn !== latest) return;
    if (reply instanceof Error) return setText("scan-note", `The games cannot be scanned: ${reply.message}`);
    for (const { findings = [], undecided = 0, error } of reply.games) {
      total.games++;
      total.missed += findings.filter(({ kind }) => kind === "missed").length;
      total.undecided += undecided;
      if (error) total.errors.push(`Game ${total.games}: ${error}.`);
      byId("findings").append(...findings.map((finding) => findingButton(finding, total.games)));
      total.listed += findings.length;
      if (total.listed >= MOST_FINDINGS) break;
    }
    const isFull = total.listed >= MOST_FINDINGS;
    hasMore = reply.has_more && !isFull;
    setText("scan-note", [
      `${plural(total.missed, "missed mate")} in ${plural(total.games, "game")}${hasMore ? " so far…" : "."}`,
      total.undecided ? `Some may be missing, since ${total.undecided} of the searches ran out of time.` : "",
      isFull ? "The list ends here. For the whole file, use deepmate scan." : "",
      ...total.errors.slice(0, 3),
    ].join(" "));
  }
}

byId("scan-mate").onchange = () => scan(games);
