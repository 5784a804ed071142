// The frame around the pages: the key, which model is open, and which page is shown.

import { get, latestOnly, modelPath, useKey } from "./api.js";
import { closeCoverage, openCoverage, redrawCoverage } from "./coverage/page.js";
import { $, button, fill, html } from "./dom.js";
import { closeTrial, openTrial, redrawTrial } from "./trial.js";

const nextOpening = latestOnly();
const inAddress = (name) => new URLSearchParams(location.hash.slice(1)).get(name);
let model; // undefined while none is open
let page;

/** Nothing of a model stays on show while another is being opened. */
function close() {
  model = undefined;
  closeTrial();
  closeCoverage();
  fill($("trouble"));
  fill($("news"), "Loading…");
  showPage();
  return nextOpening();
}

async function start() {
  page = inAddress("page") === "coverage" ? "coverage" : "trial";
  const [wanted, signal] = [inAddress("model"), close()];
  try {
    const { models } = await get("models", signal);
    $("sign-in").hidden = true;
    if (!models.length) throw new Error("No model is loaded yet.");
    const first = models.find((m) => m.name === wanted) ?? models.find((m) => m.default && m.kind === "table") ?? models[0];
    fill($("model"), models.map((m) => html("option", { value: m.name, selected: m === first }, `${m.name} (${m.kind})`)));
    $("picker").hidden = $("pages").hidden = false;
  } catch (error) {
    return signal.aborted || showTrouble(error);
  }
  await open();
}

async function open(news = "") {
  const signal = close();
  writeAddress();
  try {
    model = await get(modelPath($("model").value), signal);
  } catch (error) {
    return signal.aborted || showTrouble(error);
  }
  fill($("news"), news);
  openTrial(model, onFailure);
  showPage();
}

function showPage() {
  for (const tab of $("pages").children) {
    tab.ariaPressed = String(tab.value === page);
    $(tab.value).hidden = !model || tab.value !== page;
  }
  if (!model) return;
  if (page === "coverage") openCoverage(model, onFailure);
  else redrawTrial();
}

/** So that a reload, or a link, comes back to the same place. */
function writeAddress() {
  const address = { model: $("model").value, ...(page === "coverage" ? { page } : {}) };
  history.replaceState(null, "", `#${new URLSearchParams(address)}`);
}

function showTrouble({ code, message }) {
  fill($("news"));
  if (code !== "unauthorized") return fill($("trouble"), message, " ", button("Try again", start));
  fill($("trouble"), "The server did not accept that key.");
  $("sign-in").hidden = false;
}

/** A page shows its own failures. These are the ones that concern the frame too. */
function onFailure({ code }) {
  if (code === "unauthorized") $("sign-in").hidden = false;
  if (code === "model_changed") open("The server has loaded a new version of this model, which is now shown.");
}

function redraw() {
  if (model) (page === "trial" ? redrawTrial : redrawCoverage)();
}

$("sign-in").addEventListener("submit", async (event) => {
  event.preventDefault();
  useKey($("key").value);
  await start();
  ($("sign-in").hidden ? $("model") : $("key")).focus();
});
$("model").addEventListener("change", () => open());
for (const tab of $("pages").children) {
  tab.addEventListener("click", () => {
    page = tab.value;
    writeAddress();
    showPage();
  });
}
addEventListener("hashchange", () => $("sign-in").hidden && start());
addEventListener("resize", redraw);
matchMedia("print").addEventListener("change", redraw);

if ($("sign-in").hidden) start();
else $("key").focus();
