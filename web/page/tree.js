// The composer's test as a tree. A long line runs straight down, with its side variations folded below each move.

import { byId, element, fill, plural } from "./common.js";
import { moveButton } from "./explore.js";

// The variations of a problem up to this length begin unfolded.
const SHORT_PROBLEM = 3;
// The lines whose side variations the user has folded or unfolded.
const toggled = new Set();
let shown = {};

const tag = (text, kind = "") => element("small", { className: `tag ${kind}` }, text);
const isEnd = (attack) => !attack?.defences?.length;

export function showTree(view, path) {
  if (path !== shown.path) toggled.clear();
  const tree = view?.tree === shown.text ? shown.tree : JSON.parse(view?.tree ?? null);
  shown = { path, text: view?.tree, tree, pv: view?.answer?.pv ?? [] };
  draw();
  return tree;
}

function draw() {
  const { tree, text, pv } = shown;
  fill("tree", [text, pv, [...toggled]], () => (tree ? [...sections(tree)] : []));
  byId("tree").hidden = !byId("tree").children.length;
}

function* sections(tree) {
  const start = { line: [], number: 1 };
  const first = (sign) => (attack) => rows({ attack, sign }, start);
  const keys = tree.keys.toSorted((one, other) => (other.move === shown.pv[0]) - (one.move === shown.pv[0]));
  const afterKey = tree.defences ? branches(tree, start).flatMap((branch) => rows(branch, { ...start, number: 2 })) : [];
  const setPlay = branches({ defences: tree.set_play.map((defence) => ({ ...defence, parries: true })) }, start);
  const parts = [
    ["Variations", [...keys.flatMap(first("!")), ...afterKey]],
    ["Tries", tree.tries.flatMap(first("?"))],
    ["Set play", setPlay.flatMap((branch) => rows(branch, { ...start, number: 2 }))],
  ];
  for (const [title, items] of parts.filter(([, items]) => items.length)) yield* [element("h3", {}, title), element("ul", {}, ...items)];
}

// What follows an attack: its threats, and each continuation with the defences that it answers.
function branches({ threats = [], defences = [] }, { line }) {
  const isOnMainLine = line.every((move, index) => move === shown.pv[index]);
  const [mainDefence, mainAttack] = isOnMainLine ? shown.pv.slice(line.length) : [];
  const groups = new Map();
  for (const defence of defences.filter(({ parries, move }) => parries || move === mainDefence)) {
    // Defences share a row if the same moves end the problem after each.
    const key = defence.continuations.every(isEnd) ? defence.continuations.map(({ san }) => san).join() : defence;
    groups.set(key, defence.move === mainDefence ? [defence, ...(groups.get(key) ?? [])] : [...(groups.get(key) ?? []), defence]);
  }
  const answers = [...groups.values()].flatMap((group) => {
    const { continuations, move } = group[0];
    const answer = (attack) => ({ defences: group, attack, isDual: continuations.length > 1, isMain: move === mainDefence && attack?.move === mainAttack });
    return continuations.length ? continuations.map(answer) : [answer()];
  });
  return [...threats.map((attack) => ({ attack, isThreat: true })), ...answers.toSorted((one, other) => other.isMain - one.isMain)];
}

// The rows of a branch and of the longest line after it. `number` is that of its attack.
function rows({ defences = [], attack, isThreat, isDual, sign = "" }, { line, number }) {
  const replies = defences.map(({ san, move }, index) => moveButton(index ? san : `${number - 1}... ${san}`, [...line, move]));
  const row = element("li", {}, ...(isThreat ? [tag("threat", "threat")] : []), ...replies);
  if (!attack) return [row];
  const after = { line: [...line, ...defences.slice(0, 1).map(({ move }) => move), attack.move], number: number + 1 };
  row.append(moveButton(`${number}. ${attack.san}${sign}`, after.line));
  if (isDual) row.append(tag("dual", "dual"));
  if (attack.zugzwang) row.append(tag("zugzwang"));
  const refutation = ({ san, move }) => moveButton(`${number}... ${san}!`, [...after.line, move]);
  if (attack.refutations) row.append(tag("refuted by", "refuted"), ...attack.refutations.map(refutation));
  const all = branches(attack, after);
  const next = shown.tree.within > SHORT_PROBLEM && attack.mate > 2 && all.find((branch) => !branch.isThreat);
  const startsUnfolded = attack.refutations ? shown.tree.within <= 2 : !next;
  addSideVariations(row, all.filter((branch) => branch !== next), after, startsUnfolded);
  return [row, ...(next ? rows(next, after) : [])];
}

function addSideVariations(row, side, after, startsUnfolded) {
  if (!side.length) return;
  const key = after.line.join(" ");
  const isUnfolded = startsUnfolded !== toggled.has(key);
  const threats = side.filter(({ isThreat }) => isThreat);
  const threat = ({ attack }) => moveButton(`${after.number}. ${attack.san}`, [...after.line, attack.move]);
  if (!isUnfolded && threats.length) row.append(tag("threat", "threat"), ...threats.map(threat));
  const onclick = () => {
    if (!toggled.delete(key)) toggled.add(key);
    draw();
  };
  if (!startsUnfolded || side.some(({ attack }) => !isEnd(attack))) {
    row.append(element("button", { className: "fold", value: `fold ${key}`, ariaExpanded: isUnfolded, onclick }, plural(side.length, "variation")));
  }
  if (isUnfolded) row.append(element("ul", {}, ...side.flatMap((branch) => rows(branch, after))));
}
