// A file's citations, a page at a time, so that thousands cost no more than a few.

import { byId, element, fill, number, refresh, setUsable, sourceOf } from "./dom.js";
import { LISTS, asMedline, inReadingOrder } from "./record.js";
import { countedHeadings, countedSource, prepareSearch, select } from "./selection.js";

const PAGE_SIZE = 25;
const CAPTION_LENGTH = 300;

export class CitationList {
  /** The rows that were chosen. They stay as they are while the user steps through them. */
  rows = [];
  #page = 0;
  #carried;
  /** For each row on show, its headings' element and the record drawn there. */
  #cells = new Map();

  constructor(onOpen) {
    this.onOpen = onOpen;
    let typing;
    byId("filter").addEventListener("input", () => {
      // Keys that are already waiting go first, so a slow machine searches once for them all.
      clearTimeout(typing);
      typing = setTimeout(() => this.#chooseAgain());
    });
    for (const id of ["shown", "order"]) byId(id).addEventListener("change", () => this.#chooseAgain());
    byId("any-heading").addEventListener("click", () => {
      this.#setCarried();
      this.#chooseAgain();
      byId("filter").focus();
    });
    byId("earlier").addEventListener("click", () => this.#turn(-1));
    byId("later").addEventListener("click", () => this.#turn(1));
  }

  load(job) {
    this.job = job;
    byId("order").value = "file";
    this.showOnly();
  }

  /** Narrows the list to the citations that carry this heading, and by nothing else. */
  showOnly(heading) {
    [byId("filter").value, byId("shown").value] = ["", "all"];
    this.#setCarried(heading);
    this.#chooseAgain();
  }

  /** Coming back from a citation, shows its page and puts the focus on it. */
  show(lastOpened) {
    this.#choose();
    const place = this.rows.indexOf(lastOpened);
    if (place >= 0) this.#page = Math.floor(place / PAGE_SIZE);
    this.#draw();
    if (place >= 0) byId("rows").children[place % PAGE_SIZE].querySelector("button").focus();
  }

  /** After more citations are indexed. */
  update() {
    prepareSearch(this.job);
    refresh(byId("rows"), !this.job.running, () => {
      const before = String(this.#pageRows());
      this.#choose();
      if (String(this.#pageRows()) === before) this.#drawRange();
      else this.#draw();
    });
    for (const [row, { cell, record }] of this.#cells) {
      if (record !== this.job.record(row)) this.#drawHeadings(row, cell);
    }
  }

  #setCarried(heading) {
    this.#carried = heading?.ui;
    byId("carrying").hidden = !heading;
    fill(byId("carried"), heading?.name);
  }

  #choose() {
    const [text, shown, order] = ["filter", "shown", "order"].map((id) => byId(id).value);
    this.rows = select(this.job, { text, shown, order, carried: this.#carried });
    if (!this.#hasPage(this.#page)) this.#page = 0;
  }

  #chooseAgain() {
    this.#page = 0;
    this.#choose();
    this.#draw();
  }

  #hasPage(page) {
    return page >= 0 && page * PAGE_SIZE < this.rows.length;
  }

  #pageRows() {
    return this.rows.slice(this.#page * PAGE_SIZE, (this.#page + 1) * PAGE_SIZE);
  }

  #turn(step) {
    if (!this.#hasPage(this.#page + step)) return;
    this.#page += step;
    this.#draw();
    byId("rows").querySelector("button").focus();
  }

  #draw() {
    this.#cells.clear();
    fill(byId("rows"), this.#pageRows().map((row) => this.#item(row)));
    this.#drawRange();
  }

  #drawRange() {
    const first = this.#page * PAGE_SIZE;
    byId("range").textContent = this.rows.length
      ? `${number(first + 1)}–${number(first + this.#pageRows().length)} of ${number(this.rows.length)}`
      : "No citation matches.";
    byId("pages").hidden = this.rows.length <= PAGE_SIZE;
    setUsable(byId("earlier"), this.#hasPage(this.#page - 1));
    setUsable(byId("later"), this.#hasPage(this.#page + 1));
  }

  #item(row) {
    const [citation, { done, record }] = [this.job.citations[row], this.job.reviews[row]];
    const text = citation.title || citation.abstract || "No title or abstract";
    const caption = text.length > CAPTION_LENGTH ? `${text.slice(0, CAPTION_LENGTH)}…` : text;
    const notes = [sourceOf(citation), !citation.abstract && "no abstract", record && !done && "changed, not marked as reviewed"];
    return element("li", {},
      element("span", { class: "quiet" }, number(row + 1)),
      element("div", {},
        element("button", { type: "button", dir: "auto", click: () => this.onOpen(row) }, caption),
        element("p", { class: "quiet" }, done && element("span", { class: "badge" }, "✓ Reviewed"), notes.filter(Boolean).join(" · ")),
        this.#drawHeadings(row, element("div"))));
  }

  /** A list made from the table of headings shows what was counted there. */
  #drawHeadings(row, cell) {
    const quiet = (text) => element("p", { class: "quiet" }, text);
    const chips = (headings) => element("ul", { class: "chips", "aria-label": "Headings" },
      inReadingOrder(headings).map((heading) => element("li", {}, asMedline(heading))));
    const record = this.job.record(row);
    this.#cells.set(row, { cell, record });
    if (this.#carried && countedSource(this.job, row) === "own") {
      return fill(cell, quiet("The file’s own MeSH:"), chips(countedHeadings(this.job, row)));
    }
    if (!record) return fill(cell, quiet("Waiting to be indexed"));
    return fill(cell,
      record.headings.length ? chips(record.headings) : quiet(record.unreadable ? "No headings: the model cannot read this text" : "No headings"),
      Object.entries(LISTS).map(([part, caption]) => record[part]?.length > 0 &&
        quiet(`${caption}: ${record[part].map(({ name }) => name).join("; ")}`)));
  }
}
