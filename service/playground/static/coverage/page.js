// The "Over time" page: how the intervals that were really served have done against their outcomes.

import { get, latestOnly, modelPath } from "../api.js";
import { $, fill, hint, html } from "../dom.js";
import { count, percent, share } from "../numbers.js";
import { periodCharts, periodTable } from "./periods.js";

const DAY = 86_400_000;

const nextAnswer = latestOnly();
let model, onFailure, draw;

export function closeCoverage() {
  nextAnswer();
  draw = undefined;
  fill($("over-time"));
}

export function openCoverage(description, handler) {
  [model, onFailure] = [description, handler];
  refresh();
}

export const redrawCoverage = () => $("coverage").hidden || draw?.();

async function refresh() {
  const [signal, query] = [nextAnswer(), new URLSearchParams()];
  if ($("days").value) query.set("since", new Date(Date.now() - DAY * $("days").value).toISOString());
  if ($("period").value) query.set("period", $("period").value);
  $("coverage").ariaBusy = "true";
  const result = await get(`${modelPath(model.name, "coverage")}?${query}`, signal).catch((error) => ({ error }));
  if (signal.aborted) return;
  $("coverage").ariaBusy = "false";
  $("span").hidden = result.error?.code === "no_store";
  draw = undefined;
  if (result.error) return showFailure(result.error);
  if (!result.rows) return showCard("No outcomes yet", `${count(result.served)} answers are recorded in this span, and none has its true value.`, howToFeed());

  const charts = periodCharts(result, model.schema.target);
  fill($("over-time"), summary(result), charts.cards, periodTable(result));
  draw = charts.draw;
  redrawCoverage();
}

const showCard = (title, ...texts) =>
  fill($("over-time"), html("section", { class: "card" }, html("h2", {}, title), texts.map((text) => html("p", {}, text))));

function showFailure(error) {
  if (error.code === "no_store") {
    showCard("This server keeps no record of its answers", "Start it with --store FILE, and this page follows coverage, width and bias over time.", howToFeed());
  } else {
    showCard("The record cannot be shown", error.message);
    onFailure(error);
  }
}

function howToFeed() {
  const route = `POST /${modelPath(model.name, "outcomes")}`;
  if (model.kind === "forecast") return `Send the true values to ${route} as they come.`;
  return `Ask /predict with "id", the name of a key column. Later, send each key with its true value to ${route}.`;
}

function summary(result) {
  const { level, coverage, coverage_low: low, coverage_high: high, rows, served, above, below, correction } = result;
  return html(
    "section",
    { id: "standing", class: result.lost ? "card lost" : "card" },
    html("p", { class: "headline" }, html("strong", {}, share(coverage)), " ", html("span", {}, `covered, of the ${percent(level)} asked for`)),
    html("p", {}, result.finding),
    hint(
      `${count(rows)} of ${count(served)} recorded answers have their true value: ${count(above)} fell above the interval and ${count(below)} below. ` +
        `Allowing for chance, the coverage is ${share(low)} to ${share(high)}.`,
    ),
    correction && hint(inWords(correction)),
    html("ul", { class: "warnings" }, result.warnings.map((warning) => html("li", {}, warning.message))),
  );
}

function inWords({ shift, stretch, outcomes }) {
  const moved = Math.abs(shift) < 0.05 ? "" : `, and moved ${shift > 0 ? "up" : "down"} by ${Math.abs(shift).toFixed(1)} times the usual error`;
  return `From ${count(Math.round(outcomes))} outcomes, intervals are now served ${stretch.toFixed(2)} times as wide as the model's own${moved}.`;
}

$("span").addEventListener("input", refresh);
$("span").addEventListener("submit", (event) => {
  event.preventDefault();
  refresh();
});
