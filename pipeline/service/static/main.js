// Starts the page, and opens, resumes and forgets jobs.

import { byId, namesOf } from "./dom.js";
import { tabs } from "./job.js";
import { loadModel } from "./model.js";
import { announce, on, reporting, showOutcome } from "./notices.js";
import { showSaved } from "./saved.js";
import { download, teach } from "./sending.js";
import { getJson } from "./service.js";
import { jobOfFiles, jobOfText, keptJob } from "./sources.js";
import * as store from "./store.js";
import { go, index, job, redraw, replaceJob, showResults } from "./views.js";

const FIELDS = ["title", "abstract", "journal", "year"];
let opening, failedFiles;

const mayReplaceJob = () => !job?.unsaved.size || confirm("Your changes to the headings have not been downloaded. Discard them?");

/** Opens the job that `make` resolves to, unless the user asks for another one meanwhile. */
async function open(make, show = showResults) {
  if (!mayReplaceJob()) return;
  // The service stops work on files that nobody waits for.
  opening?.abort();
  const { signal } = opening = new AbortController();
  // The service may have learned, or been started with another model.
  await loadModel();
  const next = await make(signal).catch((error) => signal.aborted || Promise.reject(error));
  if (signal.aborted) return;
  failedFiles = undefined;
  announce("");
  replaceJob(next);
  if (!job) return go("start", undefined, "replaceState");
  if (job.typed) for (const id of FIELDS) byId(id).value = job.citations[0][id] ?? "";
  await Promise.all([show(), index()]);
}

/** `columns` is a choice such as "title=Name" for each part whose column the user named. */
function openFiles(files, columns = []) {
  if (!columns.length) byId("columns-form").reset();
  return files.length && open((signal) => {
    announce(`Reading ${namesOf(files)}…`, true);
    return jobOfFiles(files, columns.map((choice) => ["column", choice]), signal).catch((error) => {
      if (error.message.includes("column")) {
        failedFiles = files;
        Object.assign(byId("columns"), { hidden: false, open: true });
      }
      throw error;
    });
  }, () => Promise.all([showResults(), job.save()]));
}

function suggest() {
  const [title, abstract, journal, year] = FIELDS.map((id) => byId(id).value.trim());
  if (!title && !abstract) {
    byId("title").focus();
    throw new Error("Give a title, an abstract or both.");
  }
  return open(() => jobOfText({ title, abstract, journal: journal || null, year: Number(year) || null }));
}

const resume = ({ id }) => id === job?.id ? showResults() : open(() => keptJob(id));

async function forget({ id, name }) {
  if (!confirm(`Forget “${name}” and its reviews in this browser? Your own files and downloads stay.`)) return;
  if (id === job?.id) replaceJob();
  await store.forget(id);
  await go("start", undefined, "replaceState");
  announce(`Forgot ${name}.`);
}

/** `state` is what `go` put into the browser's history. */
function restore(state) {
  const show = () => go(state.view, state.row, null);
  if (!state?.job || state.view === "start") return go("start", undefined, null);
  return state.job === job?.id ? show() : open(() => keptJob(state.job), show);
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
  return openFiles(failedFiles ?? job.files, named.map(([part, name]) => `${part}=${name.trim()}`));
});
on("download", "submit", () => download(job));
on("forget", "click", () => forget(job));
on("teach", "click", async ({ target }) => {
  target.disabled = true;
  const outcome = await teach(job).finally(() => target.disabled = false);
  if (job) job.indexed = 0;
  await redraw();
  showOutcome(outcome);
  if (job) await index();
});
tabs.addEventListener("message", ({ data }) => data.id === job?.id && job.receive(data.review));
addEventListener("start", () => showSaved(resume, forget));
addEventListener("popstate", reporting(({ state }) => restore(state)));
addEventListener("beforeunload", (event) => job?.unsaved.size && event.preventDefault());
acceptDrops();

await reporting(() => Promise.all([loadModel(), history.state?.job ? restore(history.state) : showSaved(resume, forget)]))();
