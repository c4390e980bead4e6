// The citations being worked on, with the model's suggestions and the user's reviews.

import { namesOf } from "./dom.js";
import { model } from "./model.js";
import { forExport, withoutReasons } from "./record.js";
import { postFiles, postJson } from "./service.js";
import * as store from "./store.js";

const BATCH_SIZE = 128;
// JSON spends at most six bytes on a character, and a batch may end one citation past its budget.
const BYTES_PER_CHARACTER = 12;
const NOT_KEPT = "This browser cannot keep your work, as its storage is full or turned off. Download it before you leave.";

/** Carries each review to the page's other tabs. */
export const tabs = new BroadcastChannel("meshline");

const given = ({ id, title, abstract, journal, year, doi }) => ({ id, title, abstract, journal, year, doi });

/**
 * A review is `{ row, record, done, rejected }`: the record as edited, or null for the suggested
 * one; whether it is marked as reviewed; and the names of the headings that were unticked.
 * Reviews and records are replaced, never changed. A "change" event follows each review.
 */
export class Job extends EventTarget {
  /** How many citations, from the first, have the present model's suggestions. */
  indexed = 0;
  running = false;
  paused = false;
  /** The reviews that are neither in the browser's storage nor in a download. */
  unsaved = new Set();
  #source;
  #changed;

  /** `source` is /api/read's answer with an `id`, the `files`, and the `query` that chose columns. */
  constructor(source, { reviews, suggestions }) {
    super();
    Object.assign(this, this.#source = source);
    this.suggested = this.citations.map(() => null);
    this.reviews = this.citations.map(({ review }, row) =>
      ({ row, record: review ?? null, done: Boolean(review), rejected: [] }));
    for (const review of reviews) this.reviews[review.row] = review;
    this.#changed = reviews.length > 0;
    for (const { start, origin, results } of suggestions) {
      if (start === this.indexed && origin === this.#origin) this.#addSuggestions(results);
    }
  }

  get name() {
    const [{ title, abstract }] = this.citations;
    return this.typed ? (title || abstract).slice(0, 120) : namesOf(this.files);
  }

  get reviewedCount() {
    return this.reviews.reduce((sum, { done }) => sum + done, 0);
  }

  /** How many citations have a record, and so would be in a download. */
  get readyCount() {
    return this.reviews.reduce((sum, { row }) => sum + Boolean(this.record(row)), 0);
  }

  /** Suggestions hold for one model and one choice of columns. */
  get #origin() {
    return `${model.digest} ${this.query}`;
  }

  /** Null while it waits to be indexed. */
  record(row) {
    return this.reviews[row].record ?? this.suggested[row];
  }

  /** Indexes batch after batch until it is done or paused, calling `onProgress` after each. */
  async index(onProgress) {
    this.paused = false;
    if (this.running) return onProgress();
    this.running = true;
    try {
      while (!this.paused && this.indexed < this.citations.length) {
        onProgress();
        const [start, origin] = [this.indexed, this.#origin];
        const { results } = await postJson("api/suggest", { citations: this.#nextBatch() });
        if (start !== this.indexed || origin !== this.#origin) continue;
        this.#addSuggestions(results);
        // They only save time, so a failure to keep them is no loss.
        store.saveSuggestions(this.id, { start, origin, results }).catch(() => {});
      }
    } finally {
      this.running = false;
      this.paused = this.indexed < this.citations.length;
      onProgress();
    }
  }

  #addSuggestions(results) {
    for (const result of results) this.suggested[this.indexed++] = result;
  }

  #nextBatch() {
    const end = this.indexed + Math.min(BATCH_SIZE, model.limits.batch_citations);
    let room = model.limits.body_bytes / BYTES_PER_CHARACTER;
    return this.citations.slice(this.indexed, end).map(given).filter(({ title, abstract }) => {
      const fits = room > 0;
      room -= title.length + abstract.length;
      return fits;
    });
  }

  async explain(row) {
    const explanation = await postJson("api/explain", given(this.citations[row]));
    const { publication_types, substances, unreadable } = explanation;
    const headings = explanation.headings.filter((heading) => heading.assigned).map(withoutReasons);
    this.suggested[row] = { headings, publication_types, substances, unreadable };
    return explanation;
  }

  /** Takes a review in, as from another tab, without saving it. */
  receive(review) {
    this.reviews[review.row] = review;
    this.#changed = true;
    this.dispatchEvent(new Event("change"));
  }

  /** `changes` are any of a review's keys. */
  async review(row, changes) {
    const review = { ...this.reviews[row], ...changes };
    this.unsaved.delete(this.reviews[row]);
    this.unsaved.add(review);
    if (!this.#changed) navigator.storage?.persist?.();
    this.receive(review);
    tabs.postMessage({ id: this.id, review });
    await this.#keep(store.saveReview(this.#summary(), this.#source, review));
    this.unsaved.delete(review);
  }

  /** A record that is marked stays as it is, whatever a later model suggests. */
  mark(row, done) {
    const [record, suggested] = [this.record(row), this.suggested[row]];
    const isEdited = JSON.stringify(forExport(record)) !== JSON.stringify(forExport(suggested));
    return this.review(row, { done, record: done || isEdited ? record : null });
  }

  save() {
    return this.#keep(store.saveSource(this.#summary(), this.#source));
  }

  #keep(saving) {
    return saving.catch(() => Promise.reject(new Error(NOT_KEPT)));
  }

  #summary() {
    const { id, name, citations, reviewedCount } = this;
    return { id, name, size: citations.length, reviewedCount, changed: this.#changed, time: Date.now() };
  }

  /** Posts the files with the records of those citations whose review passes `wanted`. */
  send(path, query, wanted = () => true) {
    const records = this.reviews.map((review) => {
      const { row, done, rejected } = review;
      const record = wanted(review) && this.record(row);
      return record ? { ...forExport(record), reviewed: done, rejected } : null;
    });
    const headings = new File([JSON.stringify(records)], "headings.json");
    return postFiles(path, [...this.query, ...query], { file: this.files, headings: [headings] });
  }
}
