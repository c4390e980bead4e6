// A file's citations, a page at a time, so that thousands cost no more than a few.

import { byId, counted, element, fill, namesOf, number, setUsable, sourceOf } from "./dom.js";
import { NOT_UNDERSTOOD, isTooNew } from "./model.js";
import { LISTS, asMedline, inReadingOrder } from "./record.js";
import { forPage } from "./service.js";

const PAGE_SIZE = 25;
const CAPTION_LENGTH = 300;

const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

export class CitationList {
  /** The rows that pass the filter. */
  rows = [];
  #page = 0;
  #headingCells = new Map();

  constructor(onOpen) {
    this.onOpen = onOpen;
    byId("filter").addEventListener("input", () => {
      this.#page = 0;
      this.#filter();
      this.#draw();
    });
    byId("earlier").addEventListener("click", () => this.#turn(-1));
    byId("later").addEventListener("click", () => this.#turn(1));
  }

  load(model, job) {
    const { files, unreadable, problems, notices } = job;
    Object.assign(this, { model, job });
    this.#page = 0;
    byId("filter").value = "";
    this.#filter();
    byId("list-caption").textContent = namesOf(files);
    fill(byId("notices"), notices.map((line) => element("li", {}, forPage(line))));
    const tooNew = job.citations.filter((citation) => isTooNew(model, citation)).length;
    fill(byId("list-caveat"), tooNew > 0 &&
      `The model has read nothing after ${model.last_year}. Expect it to miss newer subjects in ${counted(tooNew, "much later citation")}.`);
    byId("problems").hidden = !unreadable;
    byId("problems-summary").textContent =
      `${counted(unreadable, "record")} could not be read, and will not be in the download`;
    const unlisted = unreadable - problems.length;
    const lines = unlisted ? [...problems, `and ${number(unlisted)} more`] : problems;
    fill(byId("problems-list"), lines.map((line) => element("li", {}, line)));
  }

  /** Coming back from a citation, shows its page and puts the focus on it. */
  show(lastOpened) {
    const place = this.rows.indexOf(lastOpened);
    if (place >= 0) this.#page = Math.floor(place / PAGE_SIZE);
    this.#draw();
    if (place >= 0) byId("rows").children[place % PAGE_SIZE].querySelector("button").focus();
    else byId("list-caption").focus({ preventScroll: true });
  }

  showProgress() {
    const { indexed, citations, paused, notUnderstood } = this.job;
    const done = indexed === citations.length;
    Object.assign(byId("progress"), { max: citations.length, value: indexed, hidden: done });
    byId("progress-text").textContent = done
      ? `${counted(indexed, "citation")} indexed. Open one to see why, or to change its headings.`
      : `${number(indexed)} of ${counted(citations.length, "citation")} indexed`;
    Object.assign(byId("pause"), { hidden: done, textContent: paused ? "Continue" : "Pause" });
    fill(byId("not-understood"), notUnderstood.size > 0 &&
      `${counted(notUnderstood.size, "citation")} got no headings. ${NOT_UNDERSTOOD}`);
    // New headings can match the filter, but redrawing must not take a row from under the focus.
    const inUse = byId("list").hidden || byId("rows").contains(document.activeElement);
    if (byId("filter").value && !inUse) {
      this.#filter();
      this.#draw();
    }
    for (const [row, cell] of this.#headingCells) {
      if (this.job.kept[row]) this.#drawHeadings(row, cell);
    }
  }

  #filter() {
    const words = folded(byId("filter").value).split(/\s+/).filter(Boolean);
    const { citations, kept } = this.job;
    const matches = (row) => {
      const labels = ["headings", ...Object.keys(LISTS)].flatMap((part) => kept[row]?.[part] ?? []);
      const names = labels.flatMap((label) => [label, ...label.subheadings ?? []]).map(({ ui, name }) => `${ui} ${name}`);
      const text = folded([citations[row].id, citations[row].title, ...names].join(" "));
      return words.every((word) => text.includes(word));
    };
    this.rows = [...citations.keys()].filter((row) => !words.length || matches(row));
  }

  #hasPage(page) {
    return page >= 0 && page * PAGE_SIZE < this.rows.length;
  }

  #turn(step) {
    if (!this.#hasPage(this.#page + step)) return;
    this.#page += step;
    this.#draw();
    byId("rows").querySelector("button").focus();
  }

  #draw() {
    const first = this.#page * PAGE_SIZE;
    const shown = this.rows.slice(first, first + PAGE_SIZE);
    this.#headingCells.clear();
    fill(byId("rows"), shown.map((row) => this.#item(row)));
    byId("range").textContent = shown.length
      ? `${number(first + 1)}–${number(first + shown.length)} of ${number(this.rows.length)}`
      : "No citation matches.";
    byId("pages").hidden = this.rows.length <= PAGE_SIZE;
    setUsable(byId("earlier"), this.#hasPage(this.#page - 1));
    setUsable(byId("later"), this.#hasPage(this.#page + 1));
  }

  #item(row) {
    const citation = this.job.citations[row];
    const text = citation.title || citation.abstract || "No title or abstract";
    const caption = text.length > CAPTION_LENGTH ? `${text.slice(0, CAPTION_LENGTH)}…` : text;
    const notes = [sourceOf(citation), !citation.abstract && "no abstract", this.job.reviewed.has(row) && "changed by you"];
    const cell = element("div", {}, element("p", { class: "quiet" }, "Waiting to be indexed"));
    if (this.job.kept[row]) this.#drawHeadings(row, cell);
    else this.#headingCells.set(row, cell);
    return element("li", {},
      element("span", { class: "quiet" }, number(row + 1)),
      element("div", {},
        element("button", { type: "button", dir: "auto", click: () => this.onOpen(row) }, caption),
        element("p", { class: "quiet" }, notes.filter(Boolean).join(" · ")),
        cell));
  }

  #drawHeadings(row, cell) {
    const kept = this.job.kept[row];
    const names = inReadingOrder(this.model, kept.headings).map((heading) => element("li", {}, asMedline(heading)));
    const others = Object.entries(LISTS).map(([part, caption]) => kept[part]?.length > 0 &&
      element("p", { class: "quiet" }, `${caption}: ${kept[part].map(({ name }) => name).join("; ")}`));
    fill(cell, names.length
      ? element("ul", { class: "chips", "aria-label": "Headings" }, names)
      : element("p", { class: "quiet" }, this.job.notUnderstood.has(row) ? "No headings: the model cannot read this text" : "No headings"), others);
    this.#headingCells.delete(row);
  }
}
