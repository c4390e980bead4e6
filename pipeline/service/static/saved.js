// The start page's list of the work that this browser has kept.

import { byId, counted, element, fill, number } from "./dom.js";
import { reporting } from "./notices.js";
import { summaries } from "./store.js";

const dateOf = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" }).format;

export const progressOf = (reviewed, size) => `${number(reviewed)} of ${counted(size, "citation")} reviewed`;

/** Both actions are given a job's `id` and `name`. */
export async function showSaved(onContinue, onForget) {
  const kept = await summaries();
  byId("saved").hidden = !kept.length;
  fill(byId("saved-list"), kept.map((one) => {
    const button = (text, kind, action) =>
      element("button", { type: "button", class: kind, "aria-label": `${text} ${one.name}`, click: reporting(() => action(one)) }, text);
    return element("li", { class: "row" },
      element("div", {},
        element("strong", { dir: "auto" }, one.name),
        element("div", { class: "quiet" }, `${progressOf(one.reviewedCount, one.size)} · ${dateOf(one.time)}`)),
      button("Continue", "primary", onContinue),
      button("Forget", "forget", onForget));
  }));
}
