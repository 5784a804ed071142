// A forecast model: one series' past and its fan.

import { get, modelPath, post } from "./api.js";
import { band } from "./charts.js";
import { $, choice, field, formatFor, html, percent } from "./dom.js";
import { rowFields } from "./row.js";

const INNER_LEVEL = 0.5;
const FEWEST_PAST = 36;

/** Controls that name a series. The description lists the first ones; any other is typed in. */
function seriesFields({ schema, history: { keys, series } }) {
  if (!schema.series.length) return { fields: [], read: () => ({}) };
  const labels = keys.map((key) => schema.series.map((name) => key[name]).join(", "));
  const list = choice(keys.length < series ? [...labels, "(another)"] : labels);
  const boxes = schema.series.map((name) => html("input", { value: keys[0][name], autocomplete: "off" }));
  const typed = boxes.map((box, at) => field(schema.series[at], box));
  const reveal = () => typed.forEach((each) => (each.hidden = list.selectedIndex < keys.length));
  list.addEventListener("input", reveal);
  reveal();
  return {
    fields: [field("Series", list, `one of ${series.toLocaleString("en")}`), ...typed],
    read: () => keys[list.selectedIndex] ?? Object.fromEntries(schema.series.map((name, at) => [name, boxes[at].value])),
  };
}

export function forecastView(model) {
  const { target, time, known } = model.schema;
  const path = modelPath(model.name, "forecast");
  const series = seriesFields(model);
  const drivers = rowFields(known, model.example.instances?.[0] ?? {});
  const horizon = html("input", { type: "number", min: 1, max: model.horizon, value: model.horizon });
  $("inputs").replaceChildren(
    html("h2", {}, "The forecast"),
    html("div", { class: "fields" }, series.fields, field("Steps ahead", horizon, `1 to ${model.horizon}`)),
    ...(known.length ? [html("h2", {}, "Known in advance"), html("p", { class: "hint" }, "Held at these values in every step.")] : []),
    html("div", { class: "fields" }, drivers.fields),
  );
  const steps = html("div", { id: "steps", tabindex: 0 });
  $("more").replaceChildren(html("h2", {}, "Step by step"), steps);
  let stored; // the history of the series in the last request

  function drawFan(rows, inner, { times, values }) {
    const from = Math.max(0, times.length - Math.max(FEWEST_PAST, 3 * model.horizon, 2 * Math.min(...model.seasons, 200)));
    const past = times.map((label, at) => ({ x: at + 1 - times.length, label, value: values[at] })).slice(from);
    const points = rows.map((row, at) => ({
      x: row.step, label: row[time], estimate: row.estimate,
      bands: [row, ...(inner ? [inner[at]] : [])].map(({ lower, upper }) => [lower, upper]),
    }));
    const all = [...past, ...points];
    const labels = (count) => all.filter((_, at) => at % Math.ceil(all.length / count) === 0).map((each) => [each.x, String(each.label)]);
    const title = `${target}: its past, and the forecast with its interval`;
    $("drawing").replaceChildren(band($("drawing").clientWidth, { points, past, labels, title }));
  }

  function drawSteps(rows) {
    const format = formatFor(Math.max(...rows.map((row) => row.upper - row.lower)));
    const line = (tag, cells) => html("tr", {}, cells.map((cell) => html(tag, {}, cell)));
    const numbers = (row) => [row.estimate, row.lower, row.upper, row.total_estimate, row.total_lower, row.total_upper];
    steps.replaceChildren(
      html(
        "table",
        {},
        line("th", [time, "Estimate", "Lower", "Upper", "Running total", "Lower", "Upper"]),
        rows.map((row) => line("td", [String(row[time]), ...numbers(row).map(format)])),
      ),
    );
  }

  return {
    path,
    blame: drivers.blame,
    record: model.evaluation,
    highestLevel: model.calibration_rows / (model.calibration_rows + 1),
    file: {
      title: "Forecast from a file",
      hint: `A CSV of newer values, laid out as in training${known.length ? ", then a row of drivers for each future step" : ""}. Its forecasts come back.`,
      query: () => ({ horizon: horizon.value }),
      suffix: "forecast",
    },

    async request(level) {
      const key = series.read();
      stored = await get(`${modelPath(model.name, "history")}?${new URLSearchParams(key)}`);
      const request = { horizon: Number(horizon.value), level, total: true };
      if (!known.length) return model.schema.series.length ? { series: [key], ...request } : request;
      const future = stored.next_times.slice(0, request.horizon);
      return { instances: future.map((each) => ({ ...key, [time]: each, ...drivers.read() })), ...request };
    },

    async answer(request) {
      const history = stored;
      const { forecasts: rows, warnings, level } = await post(path, request);
      const inner = level > INNER_LEVEL && (await post(path, { ...request, level: INNER_LEVEL })).forecasts;
      const [next] = rows;
      const format = formatFor(next.upper - next.lower);
      const bands = inner ? ` The darker band is the ${percent(INNER_LEVEL)} interval.` : "";
      return {
        subject: [target, ...model.schema.series.map((name) => next[name]), next[time]].join(" · "),
        interval: next,
        detail: `${percent(level)} interval ${format(next.lower)} to ${format(next.upper)}.${bands}`,
        warnings,
        draw() {
          drawFan(rows, inner, history);
          drawSteps(rows);
        },
      };
    },
  };
}
