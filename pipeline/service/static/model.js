// Says what the model was trained on and how far to trust it.

import { byId, counted, element, fill, number, table } from "./dom.js";
import { getJson } from "./service.js";

const FORMAT_NAMES = {
  ris: "RIS, for reference managers",
  nbib: "MEDLINE text (.nbib)",
  xlsx: "Excel",
  csv: "CSV, for spreadsheets",
  table: "Plain text",
  jsonl: "JSON Lines",
  parquet: "Parquet",
  bioasq: "BioASQ submission",
};

const PART_NAMES = {
  major: "major-topic stars",
  subheadings: "subheadings",
  publication_types: "publication types",
  substances: "substances",
};

export const NOT_UNDERSTOOD =
  "The model knows too few words of the text, which may not be in English. Try a translation.";

const STARTER_CARD = "It comes with meshline, whose manual gives its data, scores and limits in docs/starter.md.";

const percent = (share) => `${Math.round(100 * share)}%`;

export const megabytes = (bytes) => `${number(bytes / 1e6)} MB`;

/** The facts of /api/model. Teaching changes them. */
export const model = {};

export const isTooNew = ({ year }) => model.last_year !== null && year > model.last_year + model.stale_years;

export async function loadModel() {
  Object.assign(model, await getJson("api/model"));
  const { first_year: first, last_year: last, limits } = model;
  const { micro_p: precision, micro_r: recall } = model.systems[model.default];
  fill(byId("model-summary"),
    "Suggestions come from ", element("strong", {}, model.name),
    `, trained on ${counted(model.training_citations, "citation")}`,
    last && ` from ${first === last ? first : `${first}–${last}`}`,
    model.learned_citations > 0 && ` and taught ${number(model.learned_citations)} more`,
    model.mesh_year && `, with MeSH ${model.mesh_year}`, ".");
  fill(byId("model-details"),
    element("p", {},
      "The model learned from citations that were already indexed. ",
      last && `Its training holds nothing published after ${last}, so it is weaker on newer subjects and words. `,
      `It suggests ${partsOf()}. Review its headings before you rely on them.`),
    element("p", {}, precision === null
      ? `${model.is_starter ? STARTER_CARD : "It holds no test scores."} The command meshline evaluate scores it on indexed citations of your own.`
      : `On test citations from the same corpus as its training, ${percent(precision)} of its headings were right, and it found ${percent(recall)} of the right ones. Those figures do not hold for other fields or later years, where it does worse.`),
    precision !== null && scores());
  byId("model").hidden = false;
  byId("unless-taught").hidden = !model.can_learn;
  byId("file-limits").textContent =
    `Up to ${megabytes(limits.upload_bytes)} and ${counted(limits.file_citations, "citation")}.`;
  const formats = Object.keys({ ...FORMAT_NAMES, ...model.formats });
  if (!byId("format").length) {
    fill(byId("format"), formats.map((value) => element("option", { value }, FORMAT_NAMES[value] ?? value)));
  }
}

export const gives = (part) => model.record_parts.includes(part);

function partsOf() {
  const names = (given) => Object.keys(PART_NAMES).filter((part) => gives(part) === given).map((part) => PART_NAMES[part]);
  const listed = (items, type) => new Intl.ListFormat("en-GB", { type }).format(items);
  return [listed(["descriptors", ...names(true)], "conjunction"), listed(names(false), "disjunction")].filter(Boolean).join(", not ");
}

function scores() {
  const rows = Object.entries(model.systems)
    .filter(([, system]) => system.micro_f !== null)
    .sort(([, one], [, other]) => other.micro_f - one.micro_f)
    .map(([name, { micro_p, micro_r, micro_f, macro_f }]) => [
      name === model.default ? `${name} (used here)` : name,
      ...[micro_p, micro_r, micro_f, macro_f].map((score) => score.toFixed(3)),
    ]);
  const caption = `Scores on ${counted(model.test_citations, "citation")} kept out of training`;
  return [
    element("div", { class: "wide" }, table(caption, ["System", "Precision", "Recall", "Micro-F", "Macro-F"], rows)),
    element("p", { class: "quiet" },
      "Precision is the share of suggested headings that the citations really had, and recall the share of their real headings that were suggested. ",
      "Micro-F balances the two. Macro-F counts every heading equally, however rare. ",
      model.refitted && "After scoring, the model was trained again with those citations included."),
  ];
}
