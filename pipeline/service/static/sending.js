// Sends a job's records out: into a download, or to the model as corrections.

import { byId, counted, element, number } from "./dom.js";
import { loadModel, model } from "./model.js";
import { announce, showOutcome } from "./notices.js";
import { forPage } from "./service.js";

/** Every citation that has a record, as it stands when this is called. */
export async function download(job) {
  const { readyCount, citations } = job;
  if (!readyCount) return announce("No citation is indexed yet.");
  const unsaved = [...job.unsaved];
  showOutcome();
  announce("Preparing the download…", true);
  const response = await job.send("api/export", [["format", byId("format").value]]);
  const name = decodeURIComponent(response.headers.get("Content-Disposition").split("UTF-8''")[1]);
  const href = URL.createObjectURL(await response.blob());
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  for (const review of unsaved) job.unsaved.delete(review);
  announce(`Downloaded ${name}.`);
  const { notices } = JSON.parse(response.headers.get("Meshline-Report"));
  showOutcome(
    readyCount < citations.length &&
      `${name} holds ${number(readyCount)} of the ${counted(citations.length, "citation")}; the others are not indexed yet.`,
    ...notices.filter((notice) => !job.notices.includes(notice)).map(forPage));
}

/** Resolves to what should be said of it. */
export async function teach(job) {
  announce(`Teaching the model ${counted(job.reviewedCount, "reviewed citation")}…`, true);
  const { citations, f_before, f_after } = await (await job.send("api/learn", [], ({ done }) => done)).json();
  await loadModel();
  announce("");
  const gain = f_after === null ? "" : ` By cross-validation, its micro-F on such citations goes from ${f_before.toFixed(3)} to ${f_after.toFixed(3)}.`;
  return `The model has learned from ${counted(citations, "citation")}.${gain} Those that are not reviewed now get suggestions from ${model.name}.`;
}
