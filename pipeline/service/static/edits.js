// The edits of a record and of a heading. Each returns a new one.

/** The score of whatever the user adds. */
export const CERTAIN = 1;

const without = (labels, ui) => labels.filter((label) => label.ui !== ui);
const including = (labels, label) => [...without(labels, label.ui), label].sort((a, b) => b.score - a.score);

/** `part` is "headings" or one of the record's other lists. */
export const find = (record, part, ui) => record[part]?.find((label) => label.ui === ui);

export const withLabel = (record, part, label, keep) =>
  ({ ...record, [part]: keep ? including(record[part] ?? [], label) : without(record[part] ?? [], label.ui) });

/** Taking a heading's star also takes those of its subheadings. */
export const withStar = (heading, major) =>
  ({ ...heading, major, subheadings: heading.subheadings?.map((pair) => ({ ...pair, major: major && pair.major })) });

export function withSubheading(heading, pair, keep) {
  const subheadings = keep ? including(heading.subheadings ?? [], pair) : without(heading.subheadings, pair.ui);
  return { ...heading, subheadings, major: heading.major || (keep && pair.major) };
}

/** A heading stops being a major topic when its last starred subheading loses the star. */
export function withStarredSubheading(heading, pair, major) {
  const edited = withSubheading(heading, { ...pair, major }, true);
  return { ...edited, major: edited.subheadings.some((one) => one.major) };
}
