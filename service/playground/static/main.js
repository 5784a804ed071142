// The page around a model: the key, the picker, the level, files and the curl command.
// What differs between the kinds of model is a view, from table.js or forecast.js.

import { curl, get, modelPath, send, useKey } from "./api.js";
import { $, formatFor, html, percent } from "./dom.js";
import { forecastView } from "./forecast.js";
import { tableView } from "./table.js";

const TYPING_MS = 120;

let view, level, drawn, timer;
// Answers can overtake one another, so each request takes a ticket and only the last one draws.
let ticket = 0;

/** Run `task`, and show its failure above the page. */
async function attempt(task) {
  try {
    await task();
    $("trouble").textContent = "";
  } catch (error) {
    const locked = error.code === "unauthorized";
    $("trouble").textContent = locked ? "The server did not accept that key." : error.message;
    if (locked) $("sign-in").hidden = false;
  }
}

async function start() {
  const { models } = await get("models");
  $("sign-in").hidden = true;
  if (!models.length) throw new Error("No model is loaded yet. Reload this page when one is.");
  const asked = new URLSearchParams(location.hash.slice(1)).get("model");
  const first = models.find((m) => m.name === asked) ?? models.find((m) => m.default && m.kind === "table") ?? models[0];
  $("model").replaceChildren(
    ...models.map((m) => html("option", { value: m.name, selected: m === first }, `${m.name} (${m.kind})`)),
  );
  $("picker").hidden = false;
  await open();
}

async function open() {
  const name = $("model").value;
  const model = await get(modelPath(name));
  if (name !== $("model").value) return;
  history.replaceState(null, "", `#${new URLSearchParams({ model: name })}`);
  $("bench").hidden = false;
  view = (model.kind === "table" ? tableView : forecastView)(model);
  [level, drawn] = [model.level, undefined];
  for (const id of ["subject", "headline", "detail", "drawing", "file-status"]) $(id).replaceChildren();
  $("level").min = Math.max(1, Math.min(50, Math.floor(100 * level)));
  $("level").max = Math.min(99, Math.floor(100 * view.highestLevel));
  $("level").value = 100 * level;
  const { coverage, rows } = view.record;
  const record = !rows ? "It has had no backtest." : `Asked for ${percent(level)}, it covered ${(100 * coverage).toFixed(1)}% of ${rows.toLocaleString("en")} held-out ${model.kind === "table" ? "rows" : "forecasts"}.`;
  $("record").textContent = [record, ...(model.notes ?? [])].join(" ");
  $("file-title").textContent = view.file.title;
  $("file-hint").textContent = view.file.hint;
  await refresh();
}

async function refresh() {
  const own = ++ticket;
  let answer, failure;
  try {
    $("percent").value = percent(level);
    const request = await view.request(level);
    if (own !== ticket) return;
    $("curl").textContent = curl(view.path, request);
    $("copied").textContent = "";
    answer = await view.answer(request);
  } catch (error) {
    failure = error;
  }
  if (own !== ticket) return;
  $("problem").textContent = failure?.message ?? "";
  $("bench").classList.toggle("stale", Boolean(failure));
  $("bench").ariaBusy = "false";
  $("warnings").replaceChildren(...(answer?.warnings ?? []).map((warning) => html("li", {}, warning.message)));
  view.blame(failure?.column);
  if (failure?.code === "unauthorized") $("sign-in").hidden = false;
  if (answer) show(answer);
}

function show(answer) {
  const { estimate, lower, upper } = answer.interval;
  const format = formatFor(upper - lower);
  const [down, up] = [estimate - lower, upper - estimate];
  const even = Math.abs(up - down) <= 0.1 * (up + down);
  const reach = even ? `give or take ${format((up + down) / 2)}` : `up to ${format(down)} less or ${format(up)} more`;
  $("subject").textContent = answer.subject;
  $("headline").replaceChildren(html("strong", {}, format(estimate)), " ", html("span", {}, reach));
  $("detail").textContent = answer.detail;
  (drawn = answer).draw();
}

function refreshSoon() {
  ticket++;
  $("bench").ariaBusy = "true";
  clearTimeout(timer);
  timer = setTimeout(refresh, TYPING_MS);
}

/** A sentence on the rows of a scored CSV file whose last cell, the error, is filled. */
function flagged(text) {
  const [names, ...rows] = text.replace(/"[^"]+"/g, "x").trim().split(/\r?\n/);
  const count = names.endsWith(",error") ? rows.filter((row) => !/,("")?$/.test(row)).length : 0;
  const [bad, all] = [count, rows.length].map((number) => number.toLocaleString("en"));
  return count ? html("span", { class: "problem" }, ` ${bad} of ${all} rows have no answer. The column "error" says why.`) : "";
}

async function sendFile() {
  const [[file], { query, suffix }, status] = [$("file").files, view.file, $("file-status")];
  if (!file) return;
  URL.revokeObjectURL(status.querySelector("a")?.href);
  status.replaceChildren(`Sending ${file.name}…`);
  try {
    const options = { method: "POST", headers: { "Content-Type": "text/csv" }, body: file };
    const response = await send(`${view.path}?${new URLSearchParams({ ...query(), level })}`, options);
    const name = `${file.name.replace(/\.[^.]*$/, "")}-${suffix}.csv`;
    const blob = await response.blob();
    const link = html("a", { href: URL.createObjectURL(blob), download: name }, name);
    const codes = response.headers.get("Giveortake-Warnings")?.replaceAll("_", " ").replaceAll(",", ", ");
    status.replaceChildren("Downloaded ", link, `, at level ${percent(level)}.`, flagged(await blob.text()), codes ? ` Warnings: ${codes}.` : "");
    link.click();
  } catch (error) {
    status.replaceChildren(html("span", { class: "problem" }, error.message));
  }
  $("file").value = ""; // so that the same file, once mended, can be chosen again
}

async function copy() {
  getSelection().selectAllChildren($("curl"));
  // Browsers give the clipboard only to HTTPS and localhost.
  const copied = await navigator.clipboard?.writeText($("curl").textContent).then(() => true, () => false);
  $("copied").textContent = copied ? "Copied." : "Selected: press Ctrl+C.";
}

$("sign-in").addEventListener("submit", async (event) => {
  event.preventDefault();
  useKey($("key").value);
  await attempt(start);
  ($("sign-in").hidden ? $("model") : $("key")).focus();
});
$("model").addEventListener("change", () => attempt(open));
$("level").addEventListener("input", () => {
  level = $("level").value / 100;
  $("percent").value = percent(level);
  refreshSoon();
});
for (const id of ["inputs", "more"]) $(id).addEventListener("input", refreshSoon);
$("inputs").addEventListener("submit", (event) => event.preventDefault());
$("file").addEventListener("change", sendFile);
$("copy").addEventListener("click", copy);
addEventListener("resize", () => drawn?.draw());

if ($("sign-in").hidden) attempt(start);
else $("key").focus();
