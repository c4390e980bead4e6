// One citation beside its headings. Opening a heading marks the words behind it in the text.

import { byId, counted, element, fill, sourceOf } from "./dom.js";
import { mark, marked } from "./marks.js";
import { NOT_UNDERSTOOD, isTooNew } from "./model.js";
import { LISTS, asMedline, inReadingOrder } from "./record.js";
import { why } from "./why.js";

export function showCitation(model, job, row, explanation) {
  const { headings, neighbours, unreadable, notices } = explanation;
  const citation = job.citations[row];
  const assigned = inReadingOrder(model, headings.filter((heading) => heading.assigned));
  const missed = headings.filter((heading) => !heading.assigned);
  const toggles = new Map();
  const substanceBoxes = new Map();

  function open(opened) {
    for (const [heading, toggle] of toggles) {
      const isOpen = heading === opened;
      toggle.setAttribute("aria-expanded", String(isOpen));
      fill(toggle.nextSibling, isOpen && why(citation, heading, neighbours)).hidden = !isOpen;
    }
    const overview = { matches: assigned.flatMap((heading) => heading.matches), words: [] };
    showText(citation, opened ?? overview);
  }

  function checkbox(part, label, name) {
    const box = element("input", {
      type: "checkbox",
      "aria-label": `Keep ${name}`,
      change: () => job.review(row, part, label, box.checked),
    });
    box.checked = job.keeps(row, part, label.ui);
    return box;
  }

  function otherItem(part, label) {
    const box = checkbox(part, label, `${label.name} among the ${LISTS[part].toLowerCase()}`);
    if (part === "substances") substanceBoxes.set(label.ui, box);
    return element("li", {}, element("label", {}, box),
      element("div", { class: "entry" }, element("span", { class: "name" }, label.name), score(label.score, true)));
  }

  function item(heading) {
    const box = checkbox("headings", heading, heading.name);
    // A chemical's descriptor is also one of the substances, and goes and returns with it.
    box.addEventListener("change", () => {
      const substance = substanceBoxes.get(heading.ui);
      if (substance && substance.checked !== box.checked) substance.click();
    });
    const click = () => {
      // Closing a heading further up must not move this one from under the pointer.
      const top = toggle.getBoundingClientRect().top;
      open(toggle.getAttribute("aria-expanded") === "true" ? null : heading);
      scrollBy(0, toggle.getBoundingClientRect().top - top);
    };
    const toggle = element("button", { type: "button", class: "heading", click },
      element("span", { class: "name" }, asMedline(heading)), score(heading.score, model.calibrated));
    toggles.set(heading, toggle);
    return element("li", {}, element("label", {}, box), toggle, element("div", { class: "why" }));
  }

  fill(byId("assigned"), assigned.map(item));
  fill(byId("missed"), missed.map(item));
  fill(byId("other-parts"), Object.entries(LISTS).map(([part, caption]) => explanation[part]?.length > 0 && [
    element("h2", { id: `${part}-caption` }, caption),
    element("ul", { id: part, class: "headings", "aria-labelledby": `${part}-caption` },
      explanation[part].map((label) => otherItem(part, label))),
  ]));
  byId("near").hidden = !missed.length;
  byId("assigned-caption").textContent = assigned.length ? counted(assigned.length, "suggested heading") : "No suggested headings";
  byId("assigned-help").textContent = unreadable ? NOT_UNDERSTOOD : help(model, assigned, missed);
  byId("shown-source").textContent = sourceOf(citation);
  fill(byId("caveat"),
    notices.map((notice) => `${notice} `),
    headings.length > 0 && citation.title && !citation.abstract && "There is no abstract, so these headings rest on the title alone. ",
    isTooNew(model, citation) &&
      `This citation is from ${citation.year}, and the model has read nothing after ${model.last_year}. Expect it to miss newer subjects.`);
  open(null);
}

function help(model, assigned, missed) {
  if (!assigned.length) {
    return missed.length ? "No heading scored high enough." : "The model found no words to go on.";
  }
  const scale = model.calibrated
    ? "A score estimates the chance that an indexer would assign the heading."
    : "Scores rank the headings; they are not probabilities.";
  const stars = model.record_parts.includes("major") ? "A star marks a major topic. " : "";
  return `${stars}${scale} Open one to see why, or untick it to leave it out of the download.`;
}

function score(value, calibrated) {
  const bar = element("span", { class: "bar" });
  bar.style.setProperty("--share", `${100 * (calibrated ? value : 1 / (1 + Math.exp(-value)))}%`);
  const label = element("span", { class: "unseen" }, "score ");
  return [bar, element("span", { class: "score" }, label, value.toFixed(2).replace("-", "−"))];
}

function showText(citation, heading) {
  fill(byId("shown-title"), citation.title ? marked(citation, "title", heading) : "Untitled");
  fill(byId("shown-abstract"), marked(citation, "abstract", heading));
  const { name, matches, words } = heading;
  const keys = [
    matches.length > 0 && mark("named", name ? "its name or a synonym" : "names and synonyms"),
    words.length > 0 && mark("weighed", "words that weighed most"),
  ].filter(Boolean);
  const subject = name ? element("strong", {}, name) : "the suggested headings";
  fill(byId("legend"), keys.length > 0 && ["Marked for ", subject, ": ", keys[0], keys[1] && [" and ", keys[1]]]);
}
