// Moves between the page's three views: the forms, a file's list, and one citation.

import { showCitation } from "./citation.js";
import { byId, counted, element, namesOf, number, setUsable } from "./dom.js";
import { Job } from "./job.js";
import { CitationList } from "./list.js";
import { showModel } from "./model.js";
import { announce, reporting } from "./notices.js";
import { getJson } from "./service.js";

const VIEWS = ["start", "list", "citation"];
const list = new CitationList(reporting((row) => go("citation", row)));
let model, job, openedRow, lastFiles, reading;
// Counts moves, so that a slow answer cannot replace what the user has since asked for.
let moves = 0;

const on = (id, event, action) => byId(id).addEventListener(event, reporting((given) => {
  given.preventDefault();
  return action(given);
}));

/** The browser's Back button moves between views, and so does not lose the work. */
async function go(view, row, record = "pushState") {
  const move = ++moves;
  const explanation = view === "citation" && await job.explain(row);
  if (move !== moves) return;
  if (record) history[record]({ job: job?.id, view, row }, "");
  const stepping = view === "citation" && !byId("citation").hidden && byId("steps").contains(document.activeElement);
  for (const name of VIEWS) byId(name).hidden = name !== view;
  showToolbar(view, row);
  if (view === "list") lastFiles = job.files;
  offerColumns(view === "list" && job.notices.length > 0);
  scrollTo(0, 0);
  if (view === "start") byId("typed-caption").focus({ preventScroll: true });
  if (view === "list") list.show(openedRow);
  if (view === "citation") {
    openedRow = row;
    showCitation(model, job, row, explanation);
    if (!stepping) byId("shown-title").focus({ preventScroll: true });
  }
}

function showToolbar(view, row) {
  byId("toolbar").hidden = view === "start";
  byId("return").hidden = !job;
  if (!job) return;
  const inFile = view === "citation" && !job.typed;
  const place = list.rows.indexOf(row);
  byId("back").textContent = inFile ? "← The list" : job.typed ? "← Edit the text" : "← Start again";
  byId("steps").hidden = !inFile || place < 0;
  byId("position").textContent = `${number(place + 1)} of ${number(list.rows.length)}`;
  setUsable(byId("previous"), place > 0);
  setUsable(byId("next"), place + 1 < list.rows.length);
  byId("save").textContent = job.citations.length > 1 ? "Download all" : "Download";
  setUsable(byId("save"), job.complete);
}

const showResults = () => job.typed ? go("citation", 0) : go("list");

async function step(by) {
  const row = list.rows[list.rows.indexOf(openedRow) + by];
  if (row !== undefined) await go("citation", row, "replaceState");
}

const mayReplaceJob = () => !job?.unsaved || confirm("Your changes to the headings have not been downloaded. Discard them?");

function begin(next) {
  if (job) job.paused = true;
  [job, openedRow] = [next, undefined];
  list.load(model, job);
  announce("");
  return showResults();
}

async function index() {
  const own = job;
  await own.index(model.limits, () => {
    if (own !== job) return;
    list.showProgress();
    setUsable(byId("save"), job.complete);
  });
  if (own === job && job.complete) announce(`${counted(job.indexed, "citation")} indexed.`);
}

/** `columns` is a choice such as "title=Name" for each part whose column the user named. */
async function openFiles(files, columns = []) {
  if (!files.length || !mayReplaceJob()) return;
  const move = ++moves;
  // The service stops work on files that nobody waits for.
  reading?.abort();
  const { signal } = reading = new AbortController();
  if (!columns.length) byId("columns-form").reset();
  lastFiles = files;
  announce(`Reading ${namesOf(files)}…`, true);
  let next;
  try {
    next = await Job.ofFiles(files, columns.map((choice) => ["column", choice]), model.limits, signal);
  } catch (error) {
    if (signal.aborted) return;
    offerColumns(error.message.includes("column"), true);
    throw error;
  }
  if (move !== moves) return announce("");
  await begin(next);
  await index();
}

const offerColumns = (shown, open = false) => Object.assign(byId("columns"), { hidden: !shown, open });

async function suggest() {
  const [title, abstract, journal, year] = ["title", "abstract", "journal", "year"].map((id) => byId(id).value.trim());
  if (!title && !abstract) {
    byId("title").focus();
    throw new Error("Give a title, an abstract or both.");
  }
  if (mayReplaceJob()) await begin(Job.ofText({ title, abstract, journal: journal || null, year: Number(year) || null }));
}

async function download() {
  if (!job.complete) return announce("The download is ready once every citation is indexed.");
  announce("Preparing the download…", true);
  const file = await job.export(byId("format").value);
  const href = URL.createObjectURL(file);
  element("a", { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  announce(`Downloaded ${file.name}.`);
}

function acceptDrops() {
  const drop = reporting(openFiles);
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dragging", type === "dragover");
      if (type === "drop") drop([...event.dataTransfer.files]);
    });
  }
}

function listen() {
  on("typed", "submit", suggest);
  on("example", "click", async () => {
    const { components } = await getJson("openapi.json");
    byId("typed").reset();
    for (const [id, text] of Object.entries(components.schemas.GivenCitation.examples[0])) byId(id).value = text;
    byId("suggest").focus();
  });
  on("choose", "click", () => byId("file").click());
  on("file", "change", ({ target }) => {
    const files = [...target.files];
    // Emptied, the input also reports the same file being chosen again.
    target.value = "";
    return openFiles(files);
  });
  on("columns-form", "submit", ({ target }) => {
    const named = [...new FormData(target)].filter(([, name]) => name.trim());
    return openFiles(lastFiles, named.map(([part, name]) => `${part}=${name.trim()}`));
  });
  on("return", "click", showResults);
  on("back", "click", () => go(job.typed || !byId("list").hidden ? "start" : "list"));
  on("previous", "click", () => step(-1));
  on("next", "click", () => step(1));
  on("pause", "click", () => {
    if (job.paused) return index();
    job.paused = true;
  });
  on("download", "submit", download);
  addEventListener("popstate", reporting(({ state }) =>
    job && state?.job === job.id ? go(state.view, state.row, null) : go("start", null, null)));
  addEventListener("beforeunload", (event) => job?.unsaved && event.preventDefault());
  acceptDrops();
}

listen();
await reporting(async () => showModel(model = await getJson("api/model")))();
