// The headings chosen in the table, as a PubMed and an Ovid query. The service writes both.

import { byId, counted } from "./dom.js";
import { announce, on } from "./notices.js";
import { postJson } from "./service.js";

const LANGUAGES = { pubmed: "PubMed", ovid: "Ovid" };

export class Query {
  #headings = new Set();
  #writing;

  /** `onCleared` is called when no heading is chosen any longer. */
  constructor(onCleared) {
    this.onCleared = onCleared;
    on("query-options", "change", () => this.#write());
    on("clear-query", "click", () => {
      this.clear();
      byId("count-filter").focus();
    });
    for (const language in LANGUAGES) on(`copy-${language}`, "click", () => this.#copy(language));
    // On a phone the panel lies over the table, so it starts small.
    byId("query-details").open = matchMedia("(min-width: 50rem)").matches;
  }

  has(ui) {
    return this.#headings.has(ui);
  }

  set(ui, wanted) {
    this.#headings[wanted ? "add" : "delete"](ui);
    return this.#write();
  }

  clear() {
    this.#headings.clear();
    this.#write();
    this.onCleared();
  }

  async #write() {
    const headings = [...this.#headings];
    byId("query-caption").textContent = headings.length
      ? `A query for ${counted(headings.length, "heading")}`
      : "Tick headings to make a PubMed or Ovid query.";
    byId("query-parts").hidden = byId("clear-query").hidden = !headings.length;
    const options = Object.fromEntries([...byId("query-options")].map(({ name, checked }) => [name, checked]));
    const writing = this.#writing = headings.length ? postJson("api/query", { headings, ...options }) : {};
    const queries = await writing;
    if (writing !== this.#writing) return;
    for (const language in LANGUAGES) byId(language).value = queries[language] ?? "";
  }

  async #copy(language) {
    const query = (await this.#writing)[language];
    try {
      await navigator.clipboard.writeText(query);
    } catch {
      // Pages served without encryption to another machine have only the older way.
      byId("query-details").open = true;
      byId(language).select();
      if (!document.execCommand("copy")) return announce("The query is selected; copy it with Ctrl+C.");
    }
    announce(`Copied the ${LANGUAGES[language]} query.`);
  }
}
