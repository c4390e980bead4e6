// Highlights the words behind a heading. Spans count code points, not UTF-16 units.

import { element } from "./dom.js";

const CONTEXT = 45;

export const mark = (kind, text) => element("mark", { class: kind }, text);

/** One field of the citation, as text and marks. Where the two kinds overlap, the name wins. */
export function marked(citation, field, heading) {
  const characters = [...citation[field]];
  const kinds = characters.map(() => null);
  const weighed = heading.words.flatMap((word) => word.spans);
  for (const [kind, spans] of [["weighed", weighed], ["named", heading.matches]]) {
    for (const span of spans) if (span.field === field) kinds.fill(kind, span.start, span.stop);
  }
  const pieces = [];
  for (let start = 0, stop = 1; start < characters.length; stop++) {
    if (kinds[stop] === kinds[start]) continue;
    const text = characters.slice(start, stop).join("");
    pieces.push(kinds[start] ? mark(kinds[start], text) : text);
    start = stop;
  }
  return pieces;
}

/** The span with a few whole words on each side. */
export function inContext(citation, { field, start, stop }) {
  const characters = [...citation[field]];
  const part = (from, to) => characters.slice(Math.max(from, 0), to).join("");
  const [before, after] = [part(start - CONTEXT, start), part(stop, stop + CONTEXT)];
  return [
    start > CONTEXT ? before.replace(/^\S*/, "…") : before,
    mark("named", part(start, stop)),
    stop + CONTEXT < characters.length ? after.replace(/\S*$/, "…") : after,
  ];
}
