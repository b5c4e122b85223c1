
const byId = (id) => document.getElementById(id);
const [data, solution, tries, setPlay] = JSON.parse(byId("data").textContent);
const root = { men: data.men, move: "", children: [] };
let current = root;
let picked = null;

function add(parent, tag, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

// The rows come in reading order: each belongs to the last one with a lower ply.
function grow(rows) {
  const path = [];
  const tops = [];
  for (const [ply, text, role, sequel, isIdle, move, men] of rows) {
    while (path.length && path.at(-1).ply >= ply) path.pop();
    const parent = path.at(-1) ?? root;
    const node = { ply, text, role, sequel, isIdle, move, men, parent, children: [] };
    parent.children.push(node);
    if (parent === root) tops.push(node);
    path.push(node);
  }
  return tops;
}

function list(node, container) {
  node.button = add(container, "button", node.text);
  node.button.className = `${node.role} ${node.isIdle ? "idle" : ""}`;
  const remark = [node.role, node.sequel].filter(Boolean).join(", ");
  if (remark) add(node.button, "small", remark);
  if (node.children.length) node.button.ariaExpanded = "false";
  node.button.onclick = () => {
    if (node === current && node.button.ariaExpanded === "true") node.button.ariaExpanded = "false";
    else select(node);
  };
}

// A move's buttons are made when it is first opened, so that a large tree loads at once.
function unfold(node) {
  if (node === root || !node.children.length) return;
  node.button.ariaExpanded = "true";
  if (node.children[0].button) return;
  const container = document.createElement("div");
  node.button.after(container);
  listAll(node.children, container, node.isIdle);
}

// Defences that parry nothing are folded away.
function listAll(nodes, container, isInIdlePlay) {
  const idle = nodes.filter((node) => node.isIdle && !isInIdlePlay);
  for (const node of nodes) if (!idle.includes(node)) list(node, container);
  if (!idle.length) return;
  const fold = add(container, "details");
  add(fold, "summary", `${idle.length} that ${idle.length > 1 ? "parry" : "parries"} nothing`);
  for (const node of idle) list(node, fold);
}

function select(node) {
  if (!node) return;
  current.button?.removeAttribute("aria-current");
  [current, picked] = [node, null];
  const path = [];
  for (let step = node; step !== root; step = step.parent) path.unshift(step);
  path.forEach(unfold);
  for (const step of path) step.button.closest("details")?.setAttribute("open", "");
  node.button?.setAttribute("aria-current", "true");
  node.button?.scrollIntoView({ block: "nearest" });
  const spoken = path.map((step) => (step.role === "threat" ? "threat: " : "") + step.text);
  byId("line").textContent = spoken.join(" ");
  byId("start").disabled = byId("back").disabled = node === root;
  byId("next").disabled = !node.children.length;
  draw();
}

function draw() {
  const { squares } = data;
  byId("board").replaceChildren(...shapes(byId("board"), { ...current, squares, chosen: squares.indexOf(picked) }));
}

function touch(name) {
  const startingWith = (text) => current.children.find((child) => child.move.startsWith(text));
  const played = picked && startingWith(picked + name);
  if (played) return select(played);
  picked = name !== picked && startingWith(name) ? name : null;
  draw();
}

const neighbour = (step) => current.parent?.children[current.parent.children.indexOf(current) + step];
const actions = {
  Home: () => select(root),
  ArrowLeft: () => select(current.parent),
  ArrowRight: () => select(current.main ?? current.children[0]),
  ArrowUp: () => select(neighbour(-1)),
  ArrowDown: () => select(neighbour(1)),
};
byId("start").onclick = actions.Home;
byId("back").onclick = actions.ArrowLeft;
byId("next").onclick = actions.ArrowRight;
document.onkeydown = (event) => {
  if (!actions[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  actions[event.key]();
};

document.title = byId("title").textContent = data.title;
byId("verdict").textContent = data.verdict;
byId("fen").textContent = data.fen;
byId("board").onclick = ({ target }) => touch(target.dataset.square);
byId("heading").textContent = data.heading.join("\n");
for (const part of ["stipulation", "count", "magazine"]) byId(part).textContent = data[part];
const phases = [["Solution", solution], ["Tries", tries], ["Set play", setPlay]];
for (const [name, rows] of phases.filter(([, rows]) => rows.length)) {
  const section = add(byId("tree"), "div");
  add(section, "h2", name);
  listAll(grow(rows), section, false);
}
// The main line is open from the start, and Next follows it.
data.main.reduce((node, move) => {
  const next = node?.children.find((child) => child.move === move && child.role !== "threat");
  if (next) unfold((node.main = next));
  return next;
}, root);
if (data.main.length <= 4) root.main?.children.filter((child) => !child.isIdle).forEach(unfold);
window.onbeforeprint = () => select(root);
select(root);
