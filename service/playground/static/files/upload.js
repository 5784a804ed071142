// Sending a file, downloading its answers, and listing what was wrong with it.

import { ask, post } from "../api.js";
import { $, fill, html } from "../dom.js";
import { count, percent } from "../numbers.js";
import { inStyle, rowsOf, styleOf } from "./csv.js";

const LISTED_ERRORS = 20;

export function clearUpload() {
  URL.revokeObjectURL($("file-status").querySelector("a")?.href);
  fill($("file-status"));
}

/** `upload` is a view's. A failure is left to the caller. */
export async function sendFile(model, upload, file, level, signal) {
  clearUpload();
  fill($("file-status"), `Sending ${file.name}…`);
  const request = upload.request(file, level);
  const response = await post(model, request, signal, "text/csv");
  const [text, style] = [await response.text(), await styleOf(file)];
  const warnings = await warningsOf(model, request, response, signal);
  await upload.accepted?.(file, signal);
  signal.throwIfAborted();

  const name = `${file.name.replace(/\.[^.]*$/, "")}-${upload.suffix}.${style.separator === "\t" ? "tsv" : "csv"}`;
  const link = html("a", { href: URL.createObjectURL(inStyle(text, style)), download: name }, name);
  fill(
    $("file-status"),
    html("p", {}, "Downloaded ", link, `, at level ${percent(level)}.`),
    badRows(text),
    html("ul", { class: "warnings" }, warnings.map((message) => html("li", {}, message))),
  );
  link.click();
}

/** A CSV answer has only the warnings' codes. Their words come with a JSON answer, whose limit on rows is lower. */
async function warningsOf(model, request, response, signal) {
  const codes = response.headers.get("Giveortake-Warnings");
  if (!codes) return [];
  const kinds = codes.replaceAll("_", " ").replaceAll(",", "; ");
  return ask(model, request, signal).then(
    ({ warnings }) => warnings.map((warning) => warning.message),
    () => [`The server warned of: ${kinds}. The file is too large for details here: upload a part of it to see them.`],
  );
}

/** The rows whose last cell, the error, is filled. */
function badRows(text) {
  const rows = rowsOf(text);
  if (rows.next().value.at(-1) !== "error") return "";
  const errors = Array.from(rows, (row) => row.at(-1));
  const bad = errors.filter(Boolean);
  const listed = bad.slice(0, LISTED_ERRORS);
  if (bad.length > listed.length) listed.push(`And ${count(bad.length - listed.length)} more, in the column "error".`);
  return bad.length > 0 && [
    html("p", { class: "problem" }, `${count(bad.length)} of ${count(errors.length)} rows have no answer:`),
    html("ul", { class: "errors" }, listed.map((message) => html("li", {}, message))),
  ];
}
