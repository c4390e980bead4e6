// What is said above a file's list: how it was read, and how far indexing has come.

import { byId, counted, element, fill, number } from "./dom.js";
import { NOT_UNDERSTOOD, isTooNew, model } from "./model.js";
import { forPage } from "./service.js";

export function showReading({ name, citations, unreadable, problems, notices }) {
  byId("list-caption").textContent = name;
  fill(byId("notices"), notices.map((line) => element("li", {}, forPage(line))));
  const tooNew = citations.filter(isTooNew).length;
  fill(byId("list-caveat"), tooNew > 0 &&
    `The model’s training holds nothing after ${model.last_year}. Expect it to miss newer subjects in ${counted(tooNew, "much later citation")}.`);
  byId("problems").hidden = !unreadable;
  byId("problems-summary").textContent =
    `${counted(unreadable, "record")} could not be read, and will not be in the download`;
  const unlisted = unreadable - problems.length;
  const lines = unlisted ? [...problems, `and ${number(unlisted)} more`] : problems;
  fill(byId("problems-list"), lines.map((line) => element("li", {}, line)));
}

export function showProgress({ indexed, citations, paused, suggested }) {
  const done = indexed === citations.length;
  Object.assign(byId("progress"), { max: citations.length, value: indexed, hidden: done });
  byId("progress-text").textContent = done
    ? `${counted(indexed, "citation")} indexed. Open one to see why, or to change its headings.`
    : `${number(indexed)} of ${counted(citations.length, "citation")} indexed`;
  Object.assign(byId("pause"), { hidden: done, textContent: paused ? "Continue" : "Pause" });
  const notUnderstood = suggested.filter((record) => record?.unreadable).length;
  fill(byId("not-understood"), notUnderstood > 0 && `${counted(notUnderstood, "citation")} got no headings. ${NOT_UNDERSTOOD}`);
}
