// The citations being worked on, and the record kept for each. It lives only in this tab.

import { namesOf } from "./dom.js";
import { megabytes } from "./model.js";
import { forExport } from "./record.js";
import { postFiles, postJson } from "./service.js";

const BATCH_SIZE = 128;
// JSON spends at most six bytes on a character, and a batch may end one citation past its budget.
const BYTES_PER_CHARACTER = 12;

/** So that the download still works if the file is moved or saved again meanwhile. */
async function copy(file) {
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Error(`${file.name} cannot be opened; choose a file, not a folder.`);
  });
  return new File([bytes], file.name);
}

export class Job {
  static count = 0;

  id = `${performance.timeOrigin}-${Job.count++}`;
  indexed = 0;
  running = false;
  paused = false;
  /** The rows that the user changed, and whether any change came after the last download. */
  reviewed = new Set();
  unsaved = false;
  /** The rows whose text the model cannot read, and which so get no headings. */
  notUnderstood = new Set();

  /** `query` holds the choice of columns with which the files were read. */
  constructor(files, query, { citations, unreadable = 0, problems = [], notices = [] }, typed) {
    Object.assign(this, { files, query, citations, unreadable, problems, notices, typed });
    this.kept = citations.map(() => null);
  }

  static ofText(citation) {
    return new Job([new File([JSON.stringify(citation)], "citation.jsonl")], [], { citations: [citation] }, true);
  }

  static async ofFiles(chosen, query, limits, signal) {
    if (chosen.reduce((sum, { size }) => sum + size, 0) > limits.upload_bytes) {
      const limit = megabytes(limits.upload_bytes);
      throw new Error(chosen.length > 1
        ? `Together the files are over the limit of ${limit}; open fewer, or use meshline predict.`
        : `${chosen[0].name} is over the limit of ${limit}; split it, or use meshline predict.`);
    }
    const files = await Promise.all(chosen.map(copy));
    const contents = await (await postFiles("api/read", query, { file: files }, signal)).json();
    if (!contents.citations.length) {
      throw new Error(contents.problems[0] ?? `Found no citations in ${namesOf(files)}; choose another file.`);
    }
    return new Job(files, query, contents, false);
  }

  get complete() {
    return this.kept.every(Boolean);
  }

  /** Indexes batch after batch until it is done or paused, calling `onProgress` after each. */
  async index(limits, onProgress) {
    this.paused = false;
    if (this.running) return onProgress();
    this.running = true;
    try {
      while (!this.paused && this.indexed < this.citations.length) {
        onProgress();
        const { results } = await postJson("api/suggest", { citations: this.#nextBatch(limits) });
        for (const result of results) {
          if (result.unreadable) this.notUnderstood.add(this.indexed);
          this.kept[this.indexed++] ??= result;
        }
      }
    } finally {
      this.running = false;
      this.paused = this.indexed < this.citations.length;
      onProgress();
    }
  }

  #nextBatch(limits) {
    const end = this.indexed + Math.min(BATCH_SIZE, limits.batch_citations);
    let room = limits.body_bytes / BYTES_PER_CHARACTER;
    return this.citations.slice(this.indexed, end).filter(({ title, abstract }) => {
      const fits = room > 0;
      room -= title.length + abstract.length;
      return fits;
    });
  }

  async explain(row) {
    const explanation = await postJson("api/explain", this.citations[row]);
    const { headings, publication_types, substances } = explanation;
    this.kept[row] ??= { headings: headings.filter((heading) => heading.assigned), publication_types, substances };
    return explanation;
  }

  /** `part` is "headings" or one of the record's other lists. */
  keeps(row, part, ui) {
    return this.kept[row][part].some((label) => label.ui === ui);
  }

  review(row, part, label, keep) {
    const others = this.kept[row][part].filter(({ ui }) => ui !== label.ui);
    this.kept[row][part] = keep ? [...others, label].sort((a, b) => b.score - a.score) : others;
    this.reviewed.add(row);
    this.unsaved = true;
  }

  /** Every citation in an output format, with its record as it now stands. */
  async export(format) {
    const headings = new File([JSON.stringify(this.kept.map(forExport))], "headings.json");
    const query = [...this.query, ["format", format]];
    const response = await postFiles("api/export", query, { file: this.files, headings: [headings] });
    const name = response.headers.get("Content-Disposition").split("UTF-8''")[1];
    const file = new File([await response.blob()], decodeURIComponent(name), {
      type: response.headers.get("Content-Type"),
    });
    this.unsaved = false;
    return file;
  }
}
