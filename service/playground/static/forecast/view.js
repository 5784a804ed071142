// A forecast model: one series, going on from the stored history or from an uploaded file.

import { ask, withOptions } from "../api.js";
import { $, button, field, fill, hint, html } from "../dom.js";
import { askWhy } from "../explanation.js";
import { drawFan, drawWhy, INNER_LEVEL } from "./charts.js";
import { planForm } from "./plan.js";
import { seriesPicker } from "./series.js";
import { stepTable } from "./steps.js";

/** `kept` is the `inputs()` of the view that this one replaces. */
export function forecastView(model, kept = {}) {
  const { target, time, known, series: keyColumns } = model.schema;
  const [source, picker, planned] = [html("div", { class: "line" }), html("div", { class: "fields" }), html("div", { class: "stack" })];
  const horizon = html("input", { type: "number", min: 1, max: model.horizon, value: model.horizon });
  const shownStep = html("input", { type: "number", min: 1, max: model.horizon, value: 1 });
  const stepFields = html("div", { class: "fields halves" }, field("Steps ahead", horizon), field("Step shown", shownStep));
  fill($("inputs"), html("h2", {}, "The forecast"), source, picker, stepFields, planned);
  const table = html("div", { id: "steps", class: "scroll", tabindex: 0 });
  fill($("more"), html("h2", {}, "Step by step"), table).hidden = false;

  let readKey = seriesPicker(picker, keyColumns, model.history.keys, model.history.series, kept.key);
  let file; // newer values, laid over the stored history
  let loaded; // the series on show: {key, file, history, plan, writeSteps}

  const selecting = (key) => (keyColumns.length ? { series: [key] } : {});

  function useFile(chosen, keys, total) {
    file = chosen;
    readKey = seriesPicker(picker, keyColumns, keys, total, readKey());
    const forget = () => useFile(undefined, model.history.keys, model.history.series);
    fill(source, file && [hint(`Goes on from ${file.name}${known.length ? ", with its drivers" : ""}.`), button("Remove", forget)]);
    source.dispatchEvent(new Event("input", { bubbles: true }));
  }

  async function load(key, signal) {
    if (loaded && loaded.file === file && JSON.stringify(loaded.key) === JSON.stringify(key)) return;
    const history = await ask(model, { action: "history", file, options: selecting(key) }, signal);
    signal.throwIfAborted();
    const plan = planForm(planned, file ? [] : known, history);
    loaded = { key, file, history, plan, writeSteps: stepTable(table, time, history.next_times, plan.drivers) };
  }

  return {
    inputs: () => ({ key: readKey() }),
    markRefused: (column) => loaded?.plan.markRefused(column),
    heldOut: { ...model.evaluation, noun: "forecasts" },
    upload: {
      title: "Forecast from a file",
      hint: `A CSV of newer values, laid out as in training${known.length ? ", then a row of drivers for each future step" : ""}. The chart goes on from them, and the forecasts of all its series come back.`,
      suffix: "forecast",
      request: (chosen, level) => ({ action: "forecast", file: chosen, options: { horizon: Number(horizon.value), level } }),
      async accepted(chosen, signal) {
        const history = await ask(model, { action: "history", file: chosen, options: {} }, signal);
        useFile(chosen, history.keys, history.series);
      },
    },

    async request(level, signal) {
      const key = readKey();
      await load(key, signal);
      const options = { horizon: Number(horizon.value), level, total: true };
      if (!loaded.plan.drivers.length) return { action: "forecast", file, options: { ...selecting(key), ...options } };
      const future = loaded.history.next_times.slice(0, Math.max(1, options.horizon));
      const instances = future.map((each, at) => ({ ...key, [time]: each, ...loaded.plan.row(at) }));
      return { action: "forecast", options: { instances, ...options } };
    },

    async answer(request, signal) {
      const [{ history, writeSteps }, { level }] = [loaded, request.options];
      const { forecasts: rows, warnings } = await ask(model, request, signal);
      const [inner, why] = await Promise.all([
        level > INNER_LEVEL ? ask(model, withOptions(request, { level: INNER_LEVEL }), signal) : {},
        askWhy(model, request, signal),
      ]);
      const step = Math.min(Math.max(Math.round(shownStep.value), 1), rows.length) - 1;
      return {
        subject: [target, ...keyColumns.map((name) => `${name} ${rows[step][name]}`), `${time} ${rows[step][time]}`].join(" · "),
        interval: rows[step],
        detail: `Step ${step + 1} of ${rows.length}.`,
        warnings,
        draw() {
          drawFan(model, history, rows, inner.forecasts, level, step);
          drawWhy(why, step);
          writeSteps(rows);
        },
      };
    },
  };
}
