// What is drawn of a forecast: its fan after its past, and the parts of one step.

import { drawBand } from "../charts/band.js";
import { waterfall } from "../charts/bars.js";
import { $, named } from "../dom.js";
import { sharesIn, showNoWhy, showWhy } from "../explanation.js";
import { formatForIntervals, percent } from "../numbers.js";

export const INNER_LEVEL = 0.5;
const FEWEST_PAST = 36;
const LONGEST_SEASON = 200;

/** `inner` are the same rows at INNER_LEVEL, or undefined. */
export function drawFan(model, { times, values }, rows, inner, level, step) {
  const { time, target } = model.schema;
  const shown = Math.max(FEWEST_PAST, 3 * model.horizon, 2 * Math.min(...model.seasons, LONGEST_SEASON));
  drawBand($("drawing"), {
    past: times.map((label, at) => ({ x: at + 1 - times.length, label, value: values[at] })).slice(-shown),
    points: rows.map((row, at) => ({
      x: at + 1, label: row[time], estimate: row.estimate,
      bands: (inner ? [row, inner[at]] : [row]).map(({ lower, upper }) => [lower, upper]),
    })),
    mark: step + 1,
    xName: time,
    yName: target,
    legend: {
      past: "So far", estimate: "Forecast", inner: inner && percent(INNER_LEVEL), band: `${percent(level)} interval`, mark: "Step shown",
    },
  });
}

export function drawWhy({ forecasts, refusal }, step) {
  if (refusal) return showNoWhy(refusal);
  const row = forecasts[step];
  const parts = sharesIn(row, "why_").filter(({ name }) => name !== "level");
  const shares = parts.map(({ name, value }) => ({ label: named(name), value }));
  const chart = waterfall({ label: "The series' level", value: row.why_level }, shares, "Estimate", formatForIntervals([row]));
  showWhy([["Why this number?", chart]], "What the season and each driver add to the level, or take away, in the step shown.");
}
