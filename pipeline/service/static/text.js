// A citation's text and what its file says of it, with the words behind a heading marked.

import { byId, element, fill, sourceOf } from "./dom.js";
import { mark, marked } from "./marks.js";
import { isTooNew, model } from "./model.js";

export function showSource(citation, names, { notices, headings }) {
  const { keywords = [], mesh = [], major = [] } = citation;
  const own = mesh.map((ui) => (major.includes(ui) ? "*" : "") + names[ui]);
  const line = (caption, items) => items.length > 0 && element("p", {}, element("strong", {}, caption), items.join("; "));
  byId("shown-source").textContent = sourceOf(citation);
  fill(byId("own"), line("The file’s own MeSH: ", own), line("Keywords: ", keywords));
  fill(byId("caveat"),
    notices.map((notice) => `${notice} `),
    headings.length > 0 && citation.title && !citation.abstract && "There is no abstract, so these headings rest on the title alone. ",
    isTooNew(citation) &&
      `This citation is from ${citation.year}, and the model’s training holds nothing after ${model.last_year}. Expect it to miss newer subjects.`);
}

/** `heading` has the `matches` and `words` to mark, and a `name` unless they are of several. */
export function showText(citation, heading) {
  fill(byId("shown-title"), citation.title ? marked(citation, "title", heading) : "Untitled");
  fill(byId("shown-abstract"), marked(citation, "abstract", heading));
  const { name, matches, words } = heading;
  const keys = [
    matches.length > 0 && mark("named", name ? "its name or a synonym" : "names and synonyms"),
    words.length > 0 && mark("weighed", "words that weighed most"),
  ].filter(Boolean);
  const subject = name ? element("strong", {}, name) : "the suggested headings";
  fill(byId("legend"), keys.length > 0 && ["Marked for ", subject, ": ", keys[0], keys[1] && [" and ", keys[1]]]);
}
