// The box that finds anything in MeSH, to add it to a record.

import { byId, counted, element, fill } from "./dom.js";
import { reporting } from "./notices.js";
import { searchMesh } from "./service.js";
import { pathTo } from "./why.js";

const MATCHES = 12;
const PAUSE_MS = 100;
const KINDS = { publication_types: "publication type", substances: "supplementary concept" };

export class MeshSearch {
  #matches = [];
  #active = 0;
  #searching;

  constructor(onChoose) {
    const [box, list] = [byId("search"), byId("matches")];
    this.onChoose = onChoose;
    // The service builds its index on the first search.
    box.addEventListener("focus", () => searchMesh("mesh", 1).catch(() => {}), { once: true });
    box.addEventListener("input", reporting(() => this.#searching = this.#search(box.value)));
    box.addEventListener("keydown", reporting((event) => this.#press(event)));
    box.addEventListener("focus", () => this.#expand(true));
    box.addEventListener("blur", () => this.#expand(false));
    // Keeps the focus in the box, whose loss would close the list before the click.
    list.addEventListener("mousedown", (event) => event.preventDefault());
  }

  clear() {
    byId("search").value = "";
    this.#show([], "");
  }

  async #search(text) {
    const isStale = () => text !== byId("search").value;
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    const matches = text.trim() && !isStale() ? await searchMesh(text, MATCHES) : [];
    if (!isStale()) this.#show(matches, text.trim());
  }

  async #press(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && this.#matches.length) {
      event.preventDefault();
      this.#expand(true);
      this.#activate((this.#active + step + this.#matches.length) % this.#matches.length);
    } else if (event.key === "Escape") {
      this.clear();
    } else if (event.key === "Enter" && !event.ctrlKey && !event.metaKey && !event.isComposing) {
      // The matches on show may still be those of the text before the last key.
      const text = event.target.value;
      await this.#searching;
      if (this.#matches.length && text === event.target.value) await this.#choose(this.#matches[this.#active]);
    }
  }

  #choose(match) {
    this.clear();
    return this.onChoose(match);
  }

  #show(matches, text) {
    this.#matches = matches;
    fill(byId("matches"), matches.map((match, place) => element("li",
      { id: `match-${place}`, role: "option", click: reporting(() => this.#choose(match)) }, describe(match))));
    fill(byId("no-match"), text && !matches.length && "Nothing in this model’s MeSH matches. Try fewer words.");
    this.#expand(document.activeElement === byId("search"));
    this.#activate(0);
  }

  #expand(wanted) {
    byId("matches").hidden = !wanted || !this.#matches.length;
    byId("search").setAttribute("aria-expanded", String(!byId("matches").hidden));
  }

  #activate(place) {
    const options = [...byId("matches").children];
    this.#active = place;
    options.forEach((option, own) => option.setAttribute("aria-selected", String(own === place)));
    byId("search").setAttribute("aria-activedescendant", options[place]?.id ?? "");
    options[place]?.scrollIntoView({ block: "nearest" });
  }
}

function describe({ ui, name, term, parts, places: [first, ...others] }) {
  const notes = [term && `for “${term}”`, KINDS[parts[0]], ui].filter(Boolean);
  return [
    element("strong", {}, name), " ", element("span", { class: "quiet" }, notes.join(" · ")),
    first && element("div", { class: "quiet" }, pathTo(first), others.length > 0 && ` (and ${counted(others.length, "more place")})`),
  ];
}
