// The "Try it" page: the level, the answer, files and the curl command.
// What differs between the kinds of model is a view, from table/view.js or forecast/view.js.

import { curl, latestOnly } from "./api.js";
import { $, fill, html } from "./dom.js";
import { clearUpload, sendFile } from "./files/upload.js";
import { forecastView } from "./forecast/view.js";
import { count, formatForIntervals, percent, share } from "./numbers.js";
import { tableView } from "./table/view.js";

const TYPING_MS = 120;

const [nextAnswer, nextUpload] = [latestOnly(), latestOnly()];
let model, view, level, shown, timer, onFailure;

/** Stop all that was asked of the last model, so that none of it can arrive under another's name. */
export function closeTrial() {
  clearTimeout(timer);
  nextAnswer();
  nextUpload();
}

/** `handler` hears of every failure. A new version of the same model keeps the user's inputs. */
export function openTrial(description, handler) {
  const sameName = model?.name === description.name && model.kind === description.kind;
  const userLevel = sameName && level !== model.level ? level : undefined;
  view = (description.kind === "table" ? tableView : forecastView)(description, sameName ? view.inputs() : undefined);
  [model, onFailure, shown] = [description, handler, undefined];
  for (const id of ["subject", "headline", "detail", "problem", "warnings", "drawing", "why", "curl"]) fill($(id));
  clearUpload();

  const highest = Math.min(99, Math.floor((100 * model.calibration_rows) / (model.calibration_rows + 1)));
  level = userLevel <= highest / 100 ? userLevel : model.level;
  Object.assign($("level"), { min: Math.max(1, Math.min(50, Math.floor(100 * model.level))), max: highest, value: 100 * level });
  const { coverage, rows, noun } = view.heldOut;
  const record = rows ? `Asked for ${percent(model.level)}, it covered ${share(coverage)} of ${count(rows)} held-out ${noun}.` : "It has had no backtest.";
  $("record").textContent = [record, ...(model.notes ?? [])].join(" ");
  $("file-title").textContent = view.upload.title;
  $("file-hint").textContent = view.upload.hint;
  refreshAfter(0);
}

export const redrawTrial = () => shown?.draw();

/** What is on show no longer belongs to the inputs, so it fades until the next answer comes. */
function refreshAfter(delay) {
  const signal = nextAnswer();
  $("percent").value = percent(level);
  $("trial").ariaBusy = "true";
  clearTimeout(timer);
  timer = setTimeout(() => refresh(signal), delay);
}

async function refresh(signal) {
  let answer, failure;
  try {
    const request = await view.request(level, signal);
    signal.throwIfAborted();
    $("curl").textContent = curl(model, request);
    $("copied").textContent = "";
    answer = await view.answer(request, signal);
  } catch (error) {
    failure = error;
  }
  if (signal.aborted) return;
  $("problem").textContent = failure?.message ?? "";
  $("trial").classList.toggle("refused", Boolean(failure));
  $("trial").ariaBusy = String(failure?.code === "model_changed");
  fill($("warnings"), answer?.warnings.map((warning) => html("li", {}, warning.message)));
  view.markRefused(failure?.column);
  if (failure) onFailure(failure);
  else show(answer);
}

function show(answer) {
  const { estimate, lower, upper } = answer.interval;
  const format = formatForIntervals([answer.interval]);
  const [down, up] = [estimate - lower, upper - estimate];
  let reach = `up to ${format(down)} less or ${format(up)} more`;
  if (Math.abs(up - down) <= 0.1 * (up + down)) reach = `give or take ${format((up + down) / 2)}`;
  // A mean can lie outside its interval, as when nearly every value is zero and a few are large.
  else if (down < 0 || up < 0) reach = "on average, though most values lie elsewhere";
  $("subject").textContent = answer.subject;
  fill($("headline"), html("strong", {}, format(estimate)), " ", html("span", {}, reach));
  $("detail").textContent = `${percent(level)} interval ${format(lower)} to ${format(upper)}. ${answer.detail}`;
  shown = answer;
  if (!$("trial").hidden) answer.draw();
}

async function upload() {
  const [[file], signal] = [$("file").files, nextUpload()];
  $("file").value = ""; // so that the same file, once mended, can be chosen again
  if (!file) return;
  await sendFile(model, view.upload, file, level, signal).catch((error) => {
    if (signal.aborted) return;
    fill($("file-status"), html("p", { class: "problem" }, `${file.name}: ${error.message}`));
    onFailure(error);
  });
}

async function copy() {
  getSelection().selectAllChildren($("curl"));
  // Browsers give the clipboard only to HTTPS and localhost.
  const copied = await navigator.clipboard?.writeText($("curl").textContent).then(() => true, () => false);
  $("copied").textContent = copied ? "Copied." : "Selected: press Ctrl+C.";
}

$("level").addEventListener("input", () => {
  level = $("level").value / 100;
  refreshAfter(TYPING_MS);
});
for (const id of ["inputs", "more"]) $(id).addEventListener("input", () => refreshAfter(TYPING_MS));
$("inputs").addEventListener("submit", (event) => event.preventDefault());
$("file").addEventListener("change", upload);
$("copy").addEventListener("click", copy);
