// The rows of a citation's record: one for each heading, publication type and substance.

import { checkbox, score, star } from "./controls.js";
import { element, fill, folded } from "./dom.js";
import { find, withStar } from "./edits.js";
import { gives, model } from "./model.js";
import { reporting } from "./notices.js";
import { LISTS, asMedline } from "./record.js";
import { searchMesh } from "./service.js";
import { subheadingEditor } from "./subheadings.js";
import { where, why } from "./why.js";

const KEYWORD_NOTE = "The record has this as its own keyword too. A RIS download, where the two share a field, drops both; other formats keep the keyword.";

/** `view` is the CitationView. `explained` is the label as the model gave it, if it did. */
export class LabelRow {
  constructor(view, part, label, explained) {
    Object.assign(this, { view, part, label, explained });
    const among = LISTS[part] ? ` among the ${LISTS[part].toLowerCase()}` : "";
    this.box = checkbox(`Keep ${label.name}${among}`, false, (keep) => view.keep(this, keep));
    this.name = element("span", { class: "name" }, label.name);
    const entry = element("div", { class: "entry" }, this.name, score(explained?.score, true));
    this.item = element("li", {}, element("label", {}, this.box), entry);
  }

  /** An unticked row remembers its label, with any edits, for when it is ticked again. */
  update(review, record) {
    const kept = find(record, this.part, this.label.ui);
    this.label = kept ?? this.label;
    this.box.checked = Boolean(kept);
  }
}

export class HeadingRow extends LabelRow {
  #editor;

  constructor(view, label, explained) {
    super(view, "headings", label, explained);
    const click = reporting(() => view.open(this.isOpen ? null : this));
    this.toggle = element("button", { type: "button", class: "heading", "aria-expanded": "false", click },
      this.name, score(explained?.score, model.calibrated));
    this.star = star(label.name, false, (major) => this.replace(withStar(this.label, major)));
    this.note = element("p", { class: "warning" });
    this.panel = element("div", { class: "why", hidden: "" });
    fill(this.item, this.box.parentNode, this.toggle, gives("major") && element("label", {}, this.star), this.note, this.panel);
  }

  get isOpen() {
    return !this.panel.hidden;
  }

  /** Editing a heading also ticks it. */
  replace(label) {
    this.label = label;
    return this.view.keep(this, true);
  }

  update(review, record) {
    super.update(review, record);
    const { name, major } = this.label;
    const isKeyword = (word) => folded(word.replace(/^\*|\s*\/.*/g, "")) === folded(name);
    fill(this.name, asMedline(this.label));
    fill(this.note, review.rejected.includes(name) && this.view.citation.keywords?.some(isKeyword) && KEYWORD_NOTE);
    this.star.checked = this.box.checked && Boolean(major);
    this.#editor?.update();
  }

  close() {
    this.toggle.setAttribute("aria-expanded", "false");
    fill(this.panel).hidden = true;
    this.#editor = undefined;
  }

  /** Resolves to the function that shows the panel, so that it appears whole. */
  async prepare() {
    const [match] = await searchMesh(this.label.ui, 1);
    const isKnown = match?.ui === this.label.ui;
    return () => {
      const { citation, explanation } = this.view;
      this.#editor = isKnown && gives("subheadings") ? subheadingEditor(this, match) : undefined;
      this.toggle.setAttribute("aria-expanded", "true");
      fill(this.panel,
        this.#editor?.elements,
        this.explained && why(citation, this.explained, explanation.neighbours),
        isKnown ? where(match) : element("p", {}, "This model’s MeSH lacks the heading. Untick it before you download."),
      ).hidden = false;
    };
  }
}
