// The board with the lines below it.

import { shapes, squaresOf } from "./board.js";
import { byId, fill, setText } from "./common.js";

// `step` is the move of the solution to show, and `rays` are moves to point out.
export function drawBoard(diagram, step, rays) {
  const { squares = squaresOf(8), men = ".".repeat(64), task, fen, chosen, isLifted } = diagram ?? {};
  fill("board", { squares, men: step?.men ?? men, move: step?.move, rays, chosen, isLifted }, (data) => shapes(byId("board"), data));
  setText("task", step ? `After ${step.text}` : task);
  setText("fen", fen);
}
