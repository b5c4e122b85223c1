// The first three fields of a FEN, for the editor. Whether a position is legal is for the server to say.

// A letter for each square in reading order, with "." for an empty one; or null.
export function menOf(fen, side) {
  const [placement] = fen.trim().split(/\s+/);
  if (!placement) return ".".repeat(side * side);
  const ranks = placement.replace(/[1-8]/g, (run) => ".".repeat(run)).split("/");
  const isRank = (rank) => rank.length === side && /^[kqrbnp.]*$/i.test(rank);
  return ranks.length === side && ranks.every(isRank) ? ranks.join("") : null;
}

export function parse(fen, side) {
  const [, turn, castling = ""] = fen.trim().split(/\s+/);
  return { men: menOf(fen, side), turn: turn === "b" ? "b" : "w", castling };
}

// Each castling, with the men that it needs at home.
const HOMES = { K: { 60: "K", 63: "R" }, Q: { 60: "K", 56: "R" }, k: { 4: "k", 7: "r" }, q: { 4: "k", 0: "r" } };

export function possibleCastlings(men) {
  const isAtHome = (right) => Object.entries(HOMES[right]).every(([index, man]) => men[index] === man);
  return men.length === 64 ? Object.keys(HOMES).filter(isAtHome) : [];
}

export function write({ men, turn, castling }) {
  const ranks = men.match(new RegExp(`.{${Math.sqrt(men.length)}}`, "g"));
  const rights = possibleCastlings(men).filter((right) => castling.includes(right));
  return `${ranks.join("/").replace(/\.+/g, (run) => run.length)} ${turn} ${rights.join("") || "-"} - 0 1`;
}
