// Which of a job's citations the list shows, and in what order.

import { folded } from "./dom.js";
import { LISTS } from "./record.js";

// Searching takes milliseconds because each citation's and each record's text is folded once.
const texts = new WeakMap();

function textOf(holder, words) {
  if (holder && !texts.has(holder)) texts.set(holder, folded(words(holder).join(" ")));
  return texts.get(holder) ?? "";
}

const citationWords = ({ id, doi, title, journal, year, authors = [] }) => [id, doi, title, journal, year, ...authors];

const recordWords = (record) => ["headings", ...Object.keys(LISTS)].flatMap((part) => record[part] ?? [])
  .flatMap((label) => [label, ...label.subheadings ?? []]).map(({ ui, name }) => `${ui} ${name}`);

/** Folds the text that is new, so that the first key typed does not have to. */
export function prepareSearch(job) {
  job.citations.forEach((citation, row) => {
    textOf(citation, citationWords);
    textOf(job.record(row), recordWords);
  });
}

/** Which headings count for a citation: "reviewed" ones, else the file's "own", else "suggested". */
export function countedSource(job, row) {
  return job.reviews[row].done ? "reviewed" : job.citations[row].mesh ? "own" : "suggested";
}

export function countedHeadings(job, row) {
  if (countedSource(job, row) !== "own") return job.record(row)?.headings ?? [];
  const { mesh, major = [] } = job.citations[row];
  return mesh.map((ui) => ({ ui, name: job.names[ui], major: major.includes(ui) }));
}

/** The mean score of the suggested headings. With none it is lowest, and before indexing highest. */
function certainty(suggested) {
  if (!suggested) return Number.MAX_VALUE;
  const { headings } = suggested;
  return headings.length ? headings.reduce((sum, { score }) => sum + score, 0) / headings.length : -Number.MAX_VALUE;
}

/** `shown` and `order` are the values of the list's menus, and `carried` is a descriptor id or none. */
export function select(job, { text, shown, order, carried }) {
  const words = folded(text).split(/[\s,;]+/).filter(Boolean);
  const rows = [...job.citations.keys()].filter((row) =>
    (shown === "all" || job.reviews[row].done === (shown === "reviewed"))
    && words.every((word) => textOf(job.citations[row], citationWords).includes(word) || textOf(job.record(row), recordWords).includes(word))
    && (!carried || countedHeadings(job, row).some(({ ui }) => ui === carried)));
  if (order === "file") return rows;
  const certainties = job.suggested.map(certainty);
  return rows.sort((one, other) => certainties[one] - certainties[other]);
}
