// The interval over time: the length that is ruled out from below, and the best mate from above.

import { shape as shapeIn } from "./board.js";
import { byId, duration, fill } from "./common.js";

const [WIDTH, HEIGHT, LEFT, BOTTOM, MARGIN] = [480, 150, 30, 20, 8];
const shape = (...parts) => shapeIn(byId("plot"), ...parts);

// Each depth takes a multiple of the time before it, so the time's scale is logarithmic.
function shapes(history, seconds) {
  const [start, end] = [history[0].seconds, Math.max(seconds, history.at(-1).seconds) * 1.1];
  const top = Math.max(...history.map(({ at_least: least, mate }) => mate ?? least));
  const x = (time) => LEFT + ((WIDTH - LEFT - MARGIN) * Math.log(time / start)) / Math.log(end / start);
  const y = (length) => MARGIN + (HEIGHT - BOTTOM - MARGIN) * (1 - length / top);
  const stairs = (name, field) => {
    const known = history.filter((sample) => sample[field] !== null);
    const steps = known.map((sample, index) => `${index ? "H" : "M"}${x(sample.seconds)}${index ? "V" : " "}${y(sample[field])}`);
    return shape("path", { class: name, d: known.length ? `${steps.join("")}H${x(end)}` : "" });
  };
  const { at_least: least, mate } = history.at(-1);
  const lengths = [...new Set([top, mate ?? top, least])].filter((length, index, all) => all.slice(0, index).every((other) => Math.abs(y(other) - y(length)) > 11));
  return [
    shape("path", { class: "axis", d: `M${LEFT} ${MARGIN}V${y(0)}H${x(end)}` }),
    stairs("lower", "at_least"),
    stairs("upper", "mate"),
    ...lengths.map((length) => shape("text", { x: LEFT - 5, y: y(length) + 4, "text-anchor": "end" }, length)),
    shape("text", { x: LEFT, y: HEIGHT - 4 }, duration(start)),
    shape("text", { x: x(end), y: HEIGHT - 4, "text-anchor": "end" }, duration(seconds)),
  ];
}

// A quicker search has no history worth a plot.
const LEAST_SECONDS = 2;

export function drawPlot({ history = [], effort }) {
  const samples = history.filter(({ at_least: least, seconds }) => least !== null && seconds > 0);
  byId("over-time").hidden = samples.length < 2 || effort.seconds < LEAST_SECONDS;
  if (samples.length >= 2) fill("plot", [samples, effort.seconds], () => shapes(samples, effort.seconds));
}
