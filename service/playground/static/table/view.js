// A table model: one row's interval by each method, and its explanation.

import { ask } from "../api.js";
import { extent } from "../charts/axes.js";
import { intervals, waterfall } from "../charts/bars.js";
import { $, fill, html, named } from "../dom.js";
import { askWhy, sharesIn, showNoWhy, showWhy } from "../explanation.js";
import { formatForIntervals, percent } from "../numbers.js";
import { rowForm } from "./row.js";
import { sweepCard } from "./sweep.js";

const LONGEST_VALUE = 24;

/** `kept` is the `inputs()` of the view that this one replaces. */
export function tableView(model, kept) {
  const { columns, target } = model.schema;
  const form = rowForm($("inputs"), columns, { ...model.example.instances[0], ...kept });
  const sweep = sweepCard($("more"), model);
  // While only the level moves, the axis stays still, so that the intervals are seen to grow.
  let axis = { row: null, ends: [] };

  function drawMethods(prediction, method, row, level) {
    const lines = Object.entries(prediction.intervals).map(([label, bounds]) => ({
      ...bounds, label, estimate: prediction.estimate, strong: label === method,
    }));
    const [values, key] = [lines.flatMap((line) => [line.lower, line.upper, line.estimate]), JSON.stringify(row)];
    axis = { row: key, ends: axis.row === key ? extent([...axis.ends, ...extent(values, 0.02)], 1e-9) : extent(values, 0.3) };
    fill($("drawing"), intervals(lines, axis.ends, target, `${percent(level)} interval, by each method`));
  }

  return {
    inputs: form.read,
    markRefused: form.markRefused,
    heldOut: { ...model.evaluation.methods[model.method], noun: "rows" },
    upload: {
      title: "Score a file",
      hint: "A CSV with the columns of the row. It comes back with an estimate and intervals on every line.",
      suffix: "scored",
      request: (file, level) => ({ action: "predict", file, options: { keep: "*", on_error: "flag", level } }),
    },
    request: (level) => ({ action: "predict", options: { instances: [form.read()], level } }),

    async answer(request, signal) {
      const { instances: [row], level } = request.options;
      const { predictions: [prediction], warnings, method } = await ask(model, request, signal);
      const asColumns = Object.fromEntries(Object.entries(row).map(([name, value]) => [name, [value]]));
      const [drawSweep, why] = await Promise.all([
        sweep(row, level, signal),
        askWhy(model, { action: "predict", options: { columns: asColumns, level } }, signal),
      ]);
      return {
        subject: target,
        interval: prediction,
        detail: `By the ${method} method. Cluster ${prediction.cluster}.`,
        warnings,
        draw() {
          drawMethods(prediction, method, row, level);
          drawWhy(why, row, formatForIntervals([prediction]));
          drawSweep();
        },
      };
    },
  };
}

function drawWhy({ columns, refusal }, row, format) {
  if (refusal) return showNoWhy(refusal);
  const flat = Object.fromEntries(Object.entries(columns).map(([name, [value]]) => [name, value]));
  const label = (name) => [named(name), Object.hasOwn(row, name) && html("bdi", { class: "value" }, inBrief(row[name]))];
  function chart(prefix, total) {
    const shares = sharesIn(flat, prefix).filter(({ name }) => name !== "base");
    const base = { label: "A typical row", value: flat[`${prefix}base`] };
    return waterfall(base, shares.map(({ name, value }) => ({ label: label(name), value })), total, format);
  }
  showWhy(
    [["Why this number?", chart("why_", "Estimate")], ["Why this wide?", chart("width_", "Upper minus lower")]],
    "What each value of this row adds or takes away. It shows what the model goes by, which need not be a cause.",
  );
}

function inBrief(value) {
  const text = typeof value === "boolean" ? (value ? "yes" : "no") : String(value ?? "(empty)");
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE - 1)}…` : text;
}
