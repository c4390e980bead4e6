// Builds elements. A string always becomes a text node, so users' text is never read as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else made.setAttribute(name, value);
  }
  return fill(made, ...children);
}

/** Replaces the children. Lists are flattened, and anything empty or false is left out. */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return parent;
}

export function table(caption, names, rows) {
  const head = names.map((name) => element("th", { scope: "col" }, name));
  const body = rows.map(([first, ...rest]) =>
    element("tr", {}, element("th", { scope: "row" }, first), rest.map((cell) => element("td", {}, cell))));
  return element("table", {},
    element("caption", {}, caption),
    element("thead", {}, element("tr", {}, head)),
    element("tbody", {}, body));
}

/** Unlike `disabled`, this leaves the keyboard's focus where it is. */
export const setUsable = (button, usable) => button.setAttribute("aria-disabled", String(!usable));

/** Redraws a list that changes by itself. While more is to come, one that is in use waits. */
export function refresh(list, isFinal, redraw) {
  const controls = () => [...list.querySelectorAll("button, input")];
  const focused = controls().indexOf(document.activeElement);
  if (list.closest("[hidden]") || (!isFinal && (focused >= 0 || list.matches(":hover")))) return;
  redraw();
  controls()[focused]?.focus({ preventScroll: true });
}

/** In lower case and without accents, as searches compare text. */
export const folded = (text) =>
  (/[^ -~]/.test(text) ? text.normalize("NFD").replace(/\p{M}/gu, "") : text).toLowerCase();

export const number = new Intl.NumberFormat("en").format;

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const sourceOf = ({ authors = [], journal, year, id }) =>
  [authors.length > 3 ? `${authors[0]} et al.` : authors.join("; "), journal, year, id && `ID\u00a0${id}`].filter(Boolean).join(" · ");

export const namesOf = (files) => files.length > 3
  ? `${files[0].name} and ${counted(files.length - 1, "more file")}`
  : new Intl.ListFormat("en-GB").format(files.map(({ name }) => name));
