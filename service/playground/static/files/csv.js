// Reading the server's CSV, and writing it again the way the uploaded file was written.

const SAMPLE_BYTES = 65_536;
const COMMA_DECIMAL = /^-?[\d.]*\d,(\d{1,2}|\d{4,})\D{0,3}$/;
const POINT_DECIMAL = /^-?[\d,]*\d\.(\d{1,2}|\d{4,})\D{0,3}$/;

/** Each row's cells. */
export function* rowsOf(text, separator = ",") {
  const cell = new RegExp(`(?:"([^"]*(?:""[^"]*)*)"|([^${separator}\\r\\n]*))(${separator}|\\r\\n|\\n|\\r|$)`, "y");
  for (let row = [], match; (cell.lastIndex < text.length || row.length) && (match = cell.exec(text)); ) {
    row.push(match[2] ?? match[1].replaceAll('""', '"'));
    if (match[3] === separator) continue;
    yield row;
    row = [];
  }
}

/** The file's {separator, decimalComma}, judged by its start. */
export async function styleOf(file) {
  const sample = await file.slice(0, SAMPLE_BYTES).text();
  const firstLine = (separator) => rowsOf(sample, separator).next().value?.length ?? 0;
  const separator = [",", ";", "\t"].reduce((best, each) => (firstLine(each) > firstLine(best) ? each : best));
  const cells = [...rowsOf(sample, separator)].flat();
  const [commas, points] = [COMMA_DECIMAL, POINT_DECIMAL].map((pattern) => cells.filter((each) => pattern.test(each)).length);
  // A spreadsheet writes semicolons only where the decimal mark is a comma.
  return { separator, decimalComma: separator === ";" ? commas >= points : commas > points };
}

/** The server's CSV in that style. The user's own columns, which come before "estimate", stay as they are. */
export function inStyle(text, { separator, decimalComma }) {
  const needsQuotes = new RegExp(`["\\r\\n${separator}]`);
  const line = (cells) => `${cells.map((cell) => (needsQuotes.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell)).join(separator)}\n`;
  const rows = rowsOf(text);
  const names = rows.next().value;
  const firstResult = names.indexOf("estimate");
  const marked = (cell, at) => (decimalComma && at >= firstResult && !Number.isNaN(Number(cell)) ? cell.replace(".", ",") : cell);
  // The byte order mark tells a spreadsheet that the file is UTF-8.
  const lines = ["\ufeff", line(names)];
  for (const row of rows) lines.push(line(row.map(marked)));
  return new Blob(lines, { type: "text/csv" });
}
