const part = (name) => document.getElementById(`heading-${name}`);
const data = JSON.parse(part("data").textContent);
const systems = new Map(data.systems);
const search = searchIn(data);
const columns = [...part("table").tHead.rows[0].cells];
const LABELS = Object.fromEntries(columns.map((column) => [column.dataset.key, column.textContent]));
const COMPARED = ["assigned", "hits", "extras", "misses", "precision", "recall", "f"];
const PAGE = 15;
// All that the table shows follows from this, which the browser's history keeps.
const view = {
  system: data.systems[0][0], query: "", key: "gold", falling: true, byMatch: true, shown: PAGE, open: null,
  ...(systems.has(history.state?.system) && history.state),
};

// By row of the data, the system's place in its own columns.
function placesOf(system) {
  let row = 0;
  return (system.places ??= new Map(system.steps.map((step, place) => [(row += step), place])));
}

function resultOf(system, row) {
  const place = placesOf(system).get(row);
  const [assigned, hits, gold] = [system.assigned[place] ?? 0, system.hits[place] ?? 0, data.gold[row]];
  return {
    row, name: data.name[row], ui: data.ui[row], training: data.training[row], gold, assigned, hits,
    extras: assigned - hits, misses: gold - hits,
    precision: hits / assigned, recall: hits / gold, f: (2 * hits) / (assigned + gold),
  };
}

function add(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

function addCells(line, result, keys) {
  for (const key of keys) {
    const isShare = ["precision", "recall", "f"].includes(key);
    const text = isShare ? result[key].toFixed(3) : result[key].toLocaleString("en");
    add(line, "td", Number.isNaN(result[key]) ? "–" : text).dataset.label = LABELS[key];
  }
}

// One heading: every system that covers it, best first, and the member that each selection chose.
function compare(parent, row) {
  const covering = [...systems].filter(([, system]) => system.whole || placesOf(system).has(row));
  const choices = covering.filter(([, system]) => system.best)
    .map(([name, { best, movers }]) => ({ name, best, member: movers[data.ui[row]] ?? best }));
  for (const { name, best, member } of choices) {
    const how = member === best ? ", its best member overall" : ` in place of ${best}, on the validation split`;
    add(parent, "p", `${name} chose ${member}${how}.`);
  }
  const table = add(parent, "table", "", "folds");
  const head = table.createTHead().insertRow();
  for (const label of ["System", ...COMPARED.map((key) => LABELS[key])]) add(head, "th", label).scope = "col";
  const body = table.createTBody();
  const results = covering.map(([name, system]) => [name, resultOf(system, row)]);
  for (const [name, result] of results.sort(([, a], [, b]) => (b.f || 0) - (a.f || 0))) {
    const line = add(body, "tr", "", name === view.system ? "default" : "");
    const cell = add(line, "th", name, "long");
    const choosers = choices.filter(({ member }) => member === name).map((choice) => choice.name);
    if (choosers.length) add(cell, "small", `chosen by ${choosers.join(", ")}`);
    addCells(line, result, COMPARED);
  }
  if (data.terms[row].length) add(parent, "p", `Also called ${data.terms[row].join("; ")}.`, "note");
}

function sorted(matches) {
  const { key, falling } = view;
  const system = systems.get(view.system);
  const rows = [...placesOf(system).keys()].filter((row) => !matches || matches.has(row));
  const byText = new Intl.Collator("en").compare;
  const order = (a, b) => (falling ? -1 : 1) * (typeof a === "string" ? byText(a, b) : a - b);
  const rank = ({ row }) => (matches && view.byMatch ? matches.get(row).rank : 0);
  // A share of nothing is undefined, and goes last either way.
  return rows.map((row) => resultOf(system, row)).sort((a, b) =>
    rank(a) - rank(b) || Number.isNaN(a[key]) - Number.isNaN(b[key]) || order(a[key], b[key]) || 0);
}

function drawRow(body, result, term) {
  const line = add(body, "tr", "", "heading");
  const cell = add(line, "th", "", "long");
  const button = add(cell, "button", result.name);
  const isOpen = result.ui === view.open;
  Object.assign(button, { value: result.ui, ariaExpanded: isOpen });
  button.onclick = () => {
    show({ open: isOpen ? null : result.ui });
    buttonOf(result.ui).focus();
  };
  if (term) add(cell, "small", term);
  addCells(line, result, Object.keys(LABELS).slice(1));
  if (isOpen) {
    const detail = add(add(body, "tr", "", "detail"), "td");
    compare(Object.assign(detail, { id: "heading-detail", colSpan: columns.length }), result.row);
  }
}

const buttonOf = (ui) => part("table").querySelector(`button[value="${CSS.escape(ui)}"]`);

function show(changes) {
  Object.assign(view, changes);
  part("system").selectedIndex = [...systems.keys()].indexOf(view.system);
  if (part("search").value !== view.query) part("search").value = view.query;
  const matches = view.query.trim() ? search(view.query) : null;
  const results = sorted(matches);
  const body = part("table").tBodies[0];
  body.replaceChildren();
  for (const result of results.slice(0, view.shown)) drawRow(body, result, matches?.get(result.row).term);
  const byMatch = matches && view.byMatch;
  for (const column of columns) {
    column.ariaSort = byMatch || column.dataset.key !== view.key ? null : view.falling ? "descending" : "ascending";
  }
  const [shown, total] = [Math.min(view.shown, results.length), results.length].map((n) => n.toLocaleString("en"));
  part("count").textContent = results.length
    ? `${shown} of ${total} headings, for ${view.system}${byMatch ? ", closest matches first" : ""}.`
    : `No heading that ${view.system} learned, assigned or was tested on matches.`;
  part("more").hidden = results.length <= view.shown;
  history.replaceState(view, "");
}

for (const column of columns) {
  const { key } = column.dataset;
  column.onclick = () =>
    show({ key, byMatch: false, falling: column.ariaSort ? !view.falling : !["name", "ui"].includes(key) });
}
part("search").oninput = () => show({ query: part("search").value, byMatch: true, shown: PAGE });
part("more").onclick = () => show({ shown: view.shown + 100 });
part("system").onchange = () => show({ system: data.systems[part("system").selectedIndex][0] });
addEventListener("click", ({ target }) => {
  const ui = target.dataset.heading;
  if (ui) show({ system: data.systems[0][0], query: ui, open: ui, byMatch: true });
});
// Each link within the page starts an entry of the history.
addEventListener("hashchange", () => history.replaceState(view, ""));
show();

// Folded parts belong on paper too.
const unfolded = [];
addEventListener("beforeprint", () => {
  unfolded.push(...document.querySelectorAll("details:not([open])"));
  for (const details of unfolded) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of unfolded.splice(0)) details.open = false;
});
