// Moves between the page's views: the forms, a file's list and table, and one citation.

import { CitationView } from "./citation.js";
import { HeadingCounts } from "./counts.js";
import { byId, counted, number, setUsable } from "./dom.js";
import { CitationList } from "./list.js";
import { model } from "./model.js";
import { announce, on, reporting, showOutcome } from "./notices.js";
import { showProgress, showReading } from "./overview.js";
import { progressOf } from "./saved.js";
import { MeshSearch } from "./search.js";

const list = new CitationList(reporting((row) => go("citation", row)));
const counts = new HeadingCounts(reporting((heading) => {
  list.showOnly(heading);
  [openedRow] = list.rows;
  return go("list");
}));
const search = new MeshSearch((match) => citation?.add(match));

/** The job on show, if any. */
export let job;
let view = "start", citation, openedRow;
// Counts moves, so that a slow answer cannot replace what the user has since asked for.
let moves = 0;

/** Puts another job, or none, in place. `go` shows it. */
export function replaceJob(next) {
  if (job) job.paused = true;
  [job, citation, openedRow] = [next, undefined, undefined];
  if (!job) return;
  job.addEventListener("change", () => {
    if (next !== job) return;
    showToolbar();
    citation?.update();
    counts.update();
    // Only another tab can change a review while the list is on show.
    if (view === "list") list.show();
  });
  byId("format").value = job.format;
  list.load(job);
  counts.load(job);
  if (!job.typed) showReading(job);
}

/** The browser's Back button moves between views, and a reload comes back to the same one. */
export async function go(wanted, row, record = "pushState") {
  const move = ++moves;
  const explanation = wanted === "citation" && await job.explain(row);
  if (move !== moves) return;
  if (record) history[record]({ job: job?.id, view: wanted, row }, "");
  const staysInBar = wanted === view && byId("steps").contains(document.activeElement);
  const staysInTabs = byId("tabs").contains(document.activeElement);
  view = wanted;
  for (const name of ["start", "list", "counts", "citation"]) byId(name).hidden = name !== view;
  for (const name of ["list", "counts"]) byId(`${name}-tab`).setAttribute("aria-current", String(name === view));
  byId("collection").hidden = view !== "list" && view !== "counts";
  Object.assign(byId("columns"), { hidden: byId("collection").hidden || !job.notices.length, open: false });
  if (explanation) openedRow = row;
  citation = explanation ? new CitationView(job, row, explanation) : undefined;
  search.clear();
  showOutcome();
  showToolbar();
  if (!staysInTabs) scrollTo(0, 0);
  const caption = { start: "typed-caption", citation: "shown-title" }[view] ?? "list-caption";
  if (!staysInBar && !(staysInTabs && caption === "list-caption")) byId(caption).focus({ preventScroll: true });
  if (view === "list") list.show(staysInTabs ? undefined : openedRow);
  if (view === "counts") counts.show();
  if (view === "start") dispatchEvent(new Event("start"));
}

export const showResults = (record) => job.typed ? go("citation", 0, record) : go("list", undefined, record);

/** Shows the same view again, as after the model has changed. */
export const redraw = () => go(view, history.state?.row, null);

/** Suggests for the citations that wait, and shows them as they come. */
export async function index() {
  const own = job;
  if (own.typed) return;
  await own.index(() => {
    if (own !== job) return;
    showProgress(job);
    list.update();
    counts.update();
    showToolbar();
  });
}

function showToolbar() {
  byId("toolbar").hidden = byId("keeping").hidden = view === "start";
  byId("return").hidden = !job;
  if (!job) return;
  const { typed, readyCount, reviewedCount, citations: { length } } = job;
  const inFile = view === "citation" && !typed;
  const place = list.rows.indexOf(openedRow);
  byId("back").textContent = inFile ? "← List" : typed ? "← Edit the text" : "← Start again";
  byId("steps").hidden = !inFile || place < 0;
  byId("position").textContent = `${number(place + 1)} of ${number(list.rows.length)}`;
  setUsable(byId("previous"), place > 0);
  setUsable(byId("next"), place + 1 < list.rows.length);
  byId("save").textContent = length === 1 ? "Download" : `Download ${readyCount < length ? number(readyCount) : "all"}`;
  byId("save").classList.toggle("primary", !inFile);
  setUsable(byId("save"), readyCount > 0);
  byId("kept").textContent = progressOf(reviewedCount, length);
  byId("forget").hidden = Boolean(typed) && !job.reviews[0].record;
  byId("teach").hidden = !model.can_learn || !reviewedCount;
}

async function step(by) {
  const row = list.rows[list.rows.indexOf(openedRow) + by];
  if (row !== undefined) await go("citation", row, "replaceState");
}

/** Marks the citation as reviewed and goes on: to the next, or after the last to the list. */
async function finish() {
  const saving = job.mark(openedRow, true);
  const isLast = openedRow === list.rows.at(-1);
  if (isLast && !job.typed) announce(`That was the last of ${counted(list.rows.length, "citation")}.`);
  await Promise.all([saving, job.typed || (isLast ? go("list") : step(1))]);
}

on("return", "click", () => showResults());
on("back", "click", () => go(view === "citation" && !job.typed ? "list" : "start"));
on("list-tab", "click", () => go("list"));
on("counts-tab", "click", () => go("counts"));
on("previous", "click", () => step(-1));
on("next", "click", () => step(1));
on("finish", "click", finish);
on("reviewed", "change", ({ target }) => job.mark(openedRow, target.checked));
on("reset", "click", async () => {
  if (!confirm("Drop this citation’s review and go back to the model’s suggestions?")) return;
  await Promise.all([job.review(openedRow, { record: null, done: false, rejected: [] }), redraw()]);
});
on("pause", "click", () => {
  if (job.paused) return index();
  job.paused = true;
});
addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || view !== "citation") return;
  event.preventDefault();
  if (!event.repeat) reporting(finish)();
});
