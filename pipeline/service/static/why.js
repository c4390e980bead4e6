// Why a heading was suggested, and where it stands in the MeSH tree.

import { counted, element, sourceOf } from "./dom.js";
import { inContext, mark } from "./marks.js";

const PLACES_SHOWN = 2;
const MESH_ID = /^D\d{6}(\d{3})?$/;
const MESH_BROWSER = "https://meshb.nlm.nih.gov/record/ui?ui=";

const caption = (text) => element("h3", {}, text);
const quiet = (text) => element("span", { class: "quiet" }, text);

/** `heading` is one of /api/explain's. */
export function why(citation, heading, neighbours) {
  const reasons = [named(citation, heading), weighed(heading), similar(heading, neighbours), noted(heading)];
  if (reasons.some(Boolean)) return reasons;
  return element("p", {}, `No single word ${neighbours ? "or similar citation " : ""}stands out for this heading.`);
}

/** `heading` is one of /api/mesh's. */
export function where(heading) {
  const link = { href: MESH_BROWSER + encodeURIComponent(heading.ui), target: "_blank", rel: "noreferrer" };
  return [
    places(heading),
    element("p", { class: "record" }, MESH_ID.test(heading.ui)
      ? [element("a", link, `${heading.ui} in NLM’s MeSH Browser`), quiet(" (opens a new tab)")]
      : quiet(heading.ui)),
  ];
}

function named(citation, { matches }) {
  return matches.length > 0 && [
    caption(`Named in the text ${matches.length === 1 ? "once" : `${matches.length} times`}`),
    element("p", {}, inContext(citation, matches[0])),
  ];
}

function weighed({ words }) {
  const items = words.map(({ text, weight }) =>
    element("li", {}, mark("weighed", text), " ", quiet(`+${weight.toFixed(2)}`)));
  return items.length > 0 && [caption("Words that weighed most"), element("ul", { class: "words" }, items)];
}

function similar({ votes, similar }, neighbours) {
  const items = similar.map((one) => element("li", {}, one.title || "Untitled", " ", quiet(sourceOf(one))));
  return votes > 0 && [
    caption(`Carried by ${votes} of the ${counted(neighbours, "most similar indexed citation")}`),
    element("ul", { class: "similar" }, items),
  ];
}

const noted = ({ note }) => note && [caption("Other reasons"), element("p", {}, note)];

export const pathTo = ({ category, ancestors }) =>
  [category, ...ancestors.map((above) => above.name)].join("\u00a0› ");

function places({ name, places }) {
  const items = places.map((place) =>
    element("li", {}, `${pathTo(place)}\u00a0› `, element("strong", {}, name), " ", quiet(place.tree)));
  const rest = items.splice(PLACES_SHOWN);
  return [
    caption("Place in the MeSH tree"),
    items.length ? element("ul", {}, items) : element("p", {}, "This model’s MeSH gives it no tree number."),
    rest.length > 0 && element("details", {},
      element("summary", {}, counted(rest.length, "more place")), element("ul", {}, rest)),
  ];
}
