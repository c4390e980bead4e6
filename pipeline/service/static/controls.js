// The small controls of a record's rows.

import { element } from "./dom.js";
import { reporting } from "./notices.js";

/** `onChange` is given the new state. */
export function checkbox(name, checked, onChange) {
  const box = element("input", { type: "checkbox", "aria-label": name, change: reporting(() => onChange(box.checked)) });
  return Object.assign(box, { checked });
}

export const star = (name, checked, onChange) =>
  Object.assign(checkbox(`${name} is a major topic`, checked, onChange), { className: "star", title: "Major topic" });

/** With no value, the label is one that the model did not suggest. */
export function score(value, calibrated) {
  if (value === undefined) return element("span", { class: "added quiet" }, "added");
  const bar = element("span", { class: "bar" });
  bar.style.setProperty("--share", `${100 * (calibrated ? value : 1 / (1 + Math.exp(-value)))}%`);
  const label = element("span", { class: "unseen" }, "score ");
  return [bar, element("span", { class: "score" }, label, value.toFixed(2).replace("-", "−"))];
}
