// Problems to try at a click.

import { byId, element } from "./common.js";
import { paste } from "./file.js";
import { fillForm } from "./form.js";

const EXAMPLES = [
  ["Mate in 2", { fen: "kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1", mate: "2" }],
  ["Helpmate", { fen: "8/6P1/8/8/8/8/2R5/K6k b - - 0 1", stipulation: "h#", mate: "2" }],
  ["Composer's test", { fen: "8/7p/8/8/7p/p5pP/k1K3P1/3N4 w - - 0 1", mate: "12", goal: "test" }],
  ["Bishop and knight", { fen: "8/8/8/4k3/8/8/8/KBN5 w - - 0 1" }],
  ["A game", "1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qf3 Nd4 5. Qc3 d5 *"],
];

const button = ([name, example]) => element("button", { onclick: () => (example.fen ? fillForm({ goal: "shortest", ...example }) : paste(example)) }, name);
byId("examples").append(...EXAMPLES.map(button));
