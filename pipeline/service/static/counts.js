// A file's headings in one table, with how many citations carry each.

import { checkbox } from "./controls.js";
import { byId, counted, element, fill, folded, number, refresh } from "./dom.js";
import { model } from "./model.js";
import { Query } from "./query.js";
import { countedHeadings, countedSource } from "./selection.js";

const STEP = 50;
const SOURCES = { own: "the file’s own MeSH", reviewed: "your reviews", suggested: "suggestions" };

/** The rows of `meshline headings`, in its order, and how many citations had each source. */
function count(job) {
  const [rows, sources] = [new Map(), { own: 0, reviewed: 0, suggested: 0, waiting: 0 }];
  for (const row of job.citations.keys()) {
    const source = countedSource(job, row);
    sources[source === "own" || job.record(row) ? source : "waiting"]++;
    for (const { ui, name, major } of countedHeadings(job, row)) {
      if (!rows.has(ui)) rows.set(ui, { ui, name, citations: 0, major: 0 });
      rows.get(ui).citations++;
      if (major) rows.get(ui).major++;
    }
  }
  const ordered = [...rows.values()].sort((one, other) =>
    other.citations - one.citations || other.major - one.major || (one.name < other.name ? -1 : 1));
  return [ordered, sources];
}

export class HeadingCounts {
  #rows = [];
  #shown = STEP;
  #query = new Query(() => this.#draw());

  /** `onList` is given the heading whose citations are wanted. */
  constructor(onList) {
    this.onList = onList;
    byId("count-choices").addEventListener("input", () => {
      this.#shown = STEP;
      this.#draw();
    });
    byId("more-counts").addEventListener("click", () => {
      const first = this.#shown;
      this.#shown += STEP;
      this.#draw();
      byId("count-rows").children[first].querySelector("input").focus();
    });
  }

  load(job) {
    [this.job, this.#rows, this.#shown, byId("count-filter").value] = [job, [], STEP, ""];
    this.#query.clear();
  }

  show() {
    const [rows, sources] = count(this.job);
    const used = Object.keys(SOURCES).filter((source) => sources[source]);
    fill(byId("counted"),
      used.length > 0 && `Counted: ${used.map((source) => `${SOURCES[source]} for ${counted(sources[source], "citation")}`).join(", ")}. `,
      sources.waiting > 0 && `Not indexed yet: ${number(sources.waiting)}.`);
    this.#rows = rows;
    this.#draw();
  }

  /** After more citations are indexed. */
  update() {
    refresh(byId("count-table"), !this.job.running, () => this.show());
  }

  #draw() {
    const words = folded(byId("count-filter").value).split(/\s+/).filter(Boolean);
    const hidden = new Set(byId("check-tags").checked ? [] : model.check_tags);
    const rows = this.#rows.filter(({ ui, name }) =>
      !hidden.has(ui) && words.every((word) => folded(`${ui} ${name}`).includes(word)));
    fill(byId("count-rows"), rows.slice(0, this.#shown).map((row) => this.#item(row)));
    byId("count-range").textContent = rows.length
      ? `${number(Math.min(this.#shown, rows.length))} of ${counted(rows.length, "heading")}`
      : "No heading matches.";
    byId("more-counts").hidden = rows.length <= this.#shown;
  }

  #item(heading) {
    const { ui, name, citations, major } = heading;
    const box = checkbox(`Put ${name} in the query`, this.#query.has(ui), (wanted) => this.#query.set(ui, wanted));
    const list = { type: "button", class: "link", title: "List its citations", click: () => this.onList(heading) };
    return element("tr", {},
      element("td", {}, element("label", { class: "tick" }, box)),
      element("th", { scope: "row" }, element("button", list, name)),
      element("td", {}, number(citations)),
      element("td", {}, number(major)));
  }
}
