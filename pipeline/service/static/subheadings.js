// Edits an opened heading's subheadings and their stars.

import { checkbox, star } from "./controls.js";
import { element, fill } from "./dom.js";
import { CERTAIN, find, withStarredSubheading, withSubheading } from "./edits.js";
import { gives } from "./model.js";
import { reporting } from "./notices.js";

/**
 * `row` is a HeadingRow, and `match` is its descriptor from /api/mesh. Returns the elements, and
 * a function that brings them up to date. A subheading that is unticked stays, to be ticked again.
 */
export function subheadingEditor(row, { qualifiers, qualifiers_known }) {
  const list = element("ul", { class: "pairs" });
  const select = element("select", { "aria-label": `Another subheading for ${row.label.name}` });
  const updates = new Map();

  function addItem(pair) {
    const name = `${row.label.name}/${pair.name}`;
    const box = checkbox(`Keep ${name}`, false, (keep) => row.replace(withSubheading(row.label, { ...pair, major: false }, keep)));
    const starBox = star(name, false, (major) => row.replace(withStarredSubheading(row.label, pair, major)));
    const suggested = row.explained && find(row.explained, "subheadings", pair.ui);
    list.append(element("li", {},
      element("label", { class: "tick" }, box, pair.name, suggested && element("span", { class: "quiet" }, suggested.score.toFixed(2))),
      gives("major") && starBox));
    updates.set(pair.ui, () => {
      const kept = find(row.label, "subheadings", pair.ui);
      [box.checked, starBox.checked] = [Boolean(kept), Boolean(kept?.major)];
    });
  }

  function update() {
    for (const pair of [...row.label.subheadings ?? [], ...row.explained?.subheadings ?? []]) {
      if (!updates.has(pair.ui)) addItem(pair);
    }
    for (const updateItem of updates.values()) updateItem();
    fill(select, element("option", { value: "" }, "Choose a subheading"),
      qualifiers.filter(({ ui }) => !updates.has(ui)).map(({ ui, name }) => element("option", { value: ui }, name)));
  }

  const submit = reporting((event) => {
    event.preventDefault();
    const chosen = qualifiers.find(({ ui }) => ui === select.value);
    return chosen ? row.replace(withSubheading(row.label, { ...chosen, score: CERTAIN, major: false }, true)) : select.focus();
  });
  update();
  const elements = [
    element("h3", {}, "Subheadings"),
    list,
    qualifiers.length
      ? element("form", { class: "row", submit }, select, element("button", {}, "Add"))
      : element("p", {}, "MeSH allows none with this heading."),
    !qualifiers_known && element("p", { class: "quiet" }, "This model’s MeSH file does not say which are allowed, so all are listed."),
  ];
  return { elements, update };
}
