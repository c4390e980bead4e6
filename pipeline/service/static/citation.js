// One citation beside its record, which the user edits here.

import { byId, counted, element, fill } from "./dom.js";
import { CERTAIN, find, withLabel } from "./edits.js";
import { NOT_UNDERSTOOD, gives, model } from "./model.js";
import { announce } from "./notices.js";
import { LISTS, inReadingOrder, withoutReasons } from "./record.js";
import { HeadingRow, LabelRow } from "./rows.js";
import { showSource, showText } from "./text.js";

const lacking = (labels, others) => others.filter(({ ui }) => !labels.some((label) => label.ui === ui));

/** The suggested labels, as edited if they were, and then those that were added. */
const together = (kept = [], suggested = []) =>
  [...suggested.map((label) => kept.find(({ ui }) => ui === label.ui) ?? label), ...lacking(suggested, kept)];

export class CitationView {
  #rows = [];
  #opening;

  constructor(job, row, explanation) {
    Object.assign(this, { job, row, explanation, citation: job.citations[row] });
    const [record, suggested] = [job.record(row), job.suggested[row]];
    const listed = inReadingOrder(together(record.headings, suggested.headings));
    const missed = lacking(listed, explanation.headings).map(withoutReasons);
    fill(byId("assigned"), listed.map((label) => this.#newRow("headings", label).item));
    fill(byId("missed"), missed.map((label) => this.#newRow("headings", label).item));
    fill(byId("other-parts"), Object.entries(LISTS).map(([part, caption]) => element("section", {},
      element("h2", { id: `${part}-caption` }, caption),
      element("ul", { id: part, class: "headings", "aria-labelledby": `${part}-caption` },
        gives(part) && together(record[part], suggested[part]).map((label) => this.#newRow(part, label).item)))));
    byId("near").hidden = !missed.length;
    byId("assigned-help").textContent = explanation.unreadable ? NOT_UNDERSTOOD : help(suggested.headings, missed);
    showSource(this.citation, job.names, explanation);
    this.#markText();
    this.update();
  }

  #rowOf(part, ui) {
    return this.#rows.find((row) => row.part === part && row.label.ui === ui);
  }

  #newRow(part, label) {
    const explained = find(this.explanation, part, label.ui);
    this.#rows.push(part === "headings" ? new HeadingRow(this, label, explained) : new LabelRow(this, part, label, explained));
    return this.#rows.at(-1);
  }

  #rowFor(part, label) {
    if (!this.#rowOf(part, label.ui)) byId(part === "headings" ? "assigned" : part).append(this.#newRow(part, label).item);
    return this.#rowOf(part, label.ui);
  }

  /** Brings the controls up to date with the job, and leaves the focus where it is. */
  update() {
    const [review, record] = [this.job.reviews[this.row], this.job.record(this.row)];
    for (const part of ["headings", ...Object.keys(LISTS).filter(gives)]) {
      for (const label of record[part] ?? []) this.#rowFor(part, label);
    }
    for (const row of this.#rows) row.update(review, record);
    const count = record.headings.length;
    byId("assigned-caption").textContent = count ? counted(count, review.record ? "heading" : "suggested heading") : "No headings";
    byId("reviewed").checked = review.done;
    byId("reset").hidden = !review.record;
  }

  /** Any edit marks the citation as reviewed. A chemical's substance comes and goes with its heading. */
  keep({ part, label, explained }, keep, parts = explained?.parts) {
    const { ui, name } = label;
    let [record, { rejected }] = [this.job.record(this.row), this.job.reviews[this.row]];
    if (part === "headings" && keep !== Boolean(find(record, part, ui))) {
      const score = model.calibrated ? label.score : CERTAIN;
      const substance = this.#rowOf("substances", ui)?.label ?? (parts?.includes("substances") && { ui, name, score });
      if (substance) record = withLabel(record, "substances", substance, keep);
      rejected = keep ? rejected.filter((other) => other !== name) : [...rejected, name];
    }
    return this.job.review(this.row, { record: withLabel(record, part, label, keep), rejected, done: true });
  }

  /** `match` is one of /api/mesh's. */
  add({ ui, name, parts }) {
    const [part] = parts;
    const isKept = find(this.job.record(this.row), part, ui);
    const row = this.#rowFor(part, { ui, name, score: CERTAIN });
    announce(isKept ? `${name} is there already.` : `Added ${name}${LISTS[part] ? ` to the ${LISTS[part].toLowerCase()}` : ""}.`);
    return isKept || this.keep(row, true, parts);
  }

  /** Opens one heading's row, or with null none. */
  async open(opened) {
    const opening = this.#opening = opened?.prepare();
    const show = await opening;
    if (opening !== this.#opening || opened?.item.isConnected === false) return;
    // Closing a heading further up must not move this one from under the pointer.
    const top = opened?.toggle.getBoundingClientRect().top;
    for (const row of this.#rows) row.close?.();
    show?.();
    this.#markText(opened?.explained);
    if (opened) scrollBy(0, opened.toggle.getBoundingClientRect().top - top);
  }

  #markText(heading) {
    const matches = this.explanation.headings.filter(({ assigned }) => assigned).flatMap((one) => one.matches);
    showText(this.citation, heading ?? { matches, words: [] });
  }
}

function help(assigned, missed) {
  if (!assigned.length) {
    return missed.length ? "No heading scored high enough." : "The model found no words to go on.";
  }
  const scale = model.calibrated
    ? "A score estimates the chance that an indexer would assign the heading."
    : "Scores rank the headings; they are not probabilities.";
  return `${gives("major") ? "A star marks a major topic. " : ""}${scale} Open one to see why${gives("subheadings") ? ", and to edit its subheadings" : ""}.`;
}
