// Makes a job from typed text, from files, or from what the browser has kept.

import { namesOf } from "./dom.js";
import { Job } from "./job.js";
import { megabytes, model } from "./model.js";
import { postFiles } from "./service.js";
import * as store from "./store.js";

/** So that the download still works if the file is moved or saved again meanwhile. */
async function copy(file) {
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Error(`${file.name} cannot be opened; choose a file, not a folder.`);
  });
  return new File([bytes], file.name);
}

export async function jobOfText(citation) {
  const id = JSON.stringify(citation);
  const files = [new File([id], "citation.jsonl")];
  const source = { id, files, query: [], citations: [citation], format: "ris", problems: [], notices: [], typed: true };
  return new Job(source, await store.load(id));
}

/** Files that were opened before get their reviews back. `query` holds the choice of columns. */
export async function jobOfFiles(chosen, query, signal) {
  const most = model.limits.upload_bytes;
  if (chosen.reduce((sum, { size }) => sum + size, 0) > most) {
    throw new Error(chosen.length > 1
      ? `Together the files are over the limit of ${megabytes(most)}; open fewer, or use meshline predict.`
      : `${chosen[0].name} is over the limit of ${megabytes(most)}; split it, or use meshline predict.`);
  }
  const files = await Promise.all(chosen.map(copy));
  const contents = await (await postFiles("api/read", [...query, ["details", true]], { file: files }, signal)).json();
  if (!contents.citations.length) {
    throw new Error(contents.problems[0] ?? `Found no citations in ${namesOf(files)}; choose another file.`);
  }
  // Reviews go by row, and another choice of columns may leave other rows unread.
  const id = `${contents.digest}-${contents.citations.length}`;
  return new Job({ ...contents, id, files, query }, await store.load(id));
}

/** Undefined if it has been forgotten. */
export async function keptJob(id) {
  const kept = await store.load(id);
  return kept.source && new Job(kept.source, kept);
}
