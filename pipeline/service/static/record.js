// The parts of a citation's record, in the order and the notation of MEDLINE.

import { element } from "./dom.js";
import { gives, model } from "./model.js";

/** The lists that a model may give besides the headings, with their captions. */
export const LISTS = { publication_types: "Publication types", substances: "Substances" };

/** Major topics first and check tags last, if the model gives stars. */
export function inReadingOrder(headings) {
  if (!gives("major")) return headings;
  const rank = ({ ui, major }) => major ? 0 : model.check_tags.includes(ui) ? 2 : 1;
  return [...headings].sort((one, other) => rank(one) - rank(other));
}

/** As Asthma/*drug therapy/genetics or *Asthma. A narrow screen breaks it before a slash. */
export function asMedline({ name, major, subheadings = [] }) {
  const pairs = [...subheadings].sort((one, other) => one.name < other.name ? -1 : 1);
  const star = major && !pairs.some((pair) => pair.major) ? "*" : "";
  return [
    element("span", major ? { class: "major" } : {}, star + name),
    major && element("span", { class: "unseen" }, " (major topic)"),
    pairs.map((pair) => element("span", { class: pair.major ? "subheading major" : "subheading" },
      `/${pair.major ? "*" : ""}${pair.name}`)),
  ];
}

/** One of /api/explain's headings, as a record holds it. */
export const withoutReasons = ({ ui, name, score, major, subheadings }) => ({ ui, name, score, major, subheadings });

/** What /api/export needs. It knows these names, and a large file's record must fit its limit. */
export function forExport({ headings, publication_types, substances }) {
  const short = ({ ui, score, major, subheadings }) =>
    ({ ui, score, major: major || undefined, subheadings: subheadings?.length ? subheadings.map(short) : undefined });
  return { headings: headings.map(short), publication_types, substances };
}
