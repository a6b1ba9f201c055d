// The address after "#" holds all state: the view, the filters, each sort and the open entries.
const LINES = {
  track: "Track", dataset: "Data set", features: "Features", episodes: "Episodes",
  view: "Show", shots: "Shots", splits: "Splits", study: "Study",
};
const HIDDEN_IF_ALONE = ["episodes", "view", "shots"];
const FILTERS = ["find", "averages", "variants"];
const menu = document.getElementById("menu");
const form = document.getElementById("filters");
const views = [...document.querySelectorAll(".view")].map((element) => (
  { element, place: JSON.parse(element.dataset.place), isOwn: !!element.querySelector(".own") }
));
const firstOrder = new WeakMap();
let current;

const readState = () => new URLSearchParams(location.hash.slice(1));

// Each line of the menu narrows the views. A choice that is absent gives way to the first.
function resolve(state) {
  let left = views;
  const lines = [];
  for (const line of Object.keys(LINES)) {
    const choices = new Map(left.map((view) => view.place[line]).filter(Boolean));
    if (!choices.size) continue;
    const own = left.filter((view) => view.isOwn).map((view) => view.place[line]?.[0]);
    const chosen = choices.has(state.get(line)) ? state.get(line) : [...choices.keys()][0];
    left = left.filter((view) => view.place[line]?.[0] === chosen);
    lines.push({ line, choices, chosen, own });
  }
  return { view: left[0], lines };
}

// The address of the view that the state leads to, with the filters that it keeps.
function addressOf(state) {
  const whole = new URLSearchParams(resolve(state).lines.map((one) => [one.line, one.chosen]));
  for (const [name, value] of state) if (!(name in LINES) && value) whole.append(name, value);
  return `#${whole}`;
}

function change(edit) {
  const state = readState();
  edit(state);
  state.delete("at");
  history.replaceState(null, "", addressOf(state));
  show();
}

function showMenu(state, lines) {
  const focused = menu.contains(document.activeElement) && document.activeElement.dataset;
  menu.replaceChildren();
  for (const { line, choices, chosen, own } of lines) {
    if (choices.size === 1 && HIDDEN_IF_ALONE.includes(line)) continue;
    const group = menu.appendChild(document.createElement("div"));
    Object.assign(group, { role: "group", ariaLabel: LINES[line] }).dataset.line = line;
    group.appendChild(document.createElement("span")).textContent = LINES[line];
    for (const [value, words] of choices) {
      const next = new URLSearchParams(state);
      for (const name of ["at", "open"]) next.delete(name);
      next.set(line, value);
      const link = group.appendChild(document.createElement("a"));
      Object.assign(link, { textContent: words, href: addressOf(next) });
      Object.assign(link.dataset, { of: line, value });
      link.classList.toggle("has-own", own.includes(value));
      if (value === chosen) link.ariaCurrent = "true";
      if (focused?.of === line && focused.value === value) link.focus();
    }
    // On a phone, a line scrolls sideways.
    group.scrollLeft = group.querySelector("[aria-current]").offsetLeft - group.clientWidth / 2;
  }
}

function showEntries(state, table) {
  const words = (state.get("find") ?? "").trim().toLowerCase();
  for (const entry of table.tBodies) {
    const name = entry.dataset.entry;
    const isWanted = state.has("variants") || !entry.matches(".variant:not(.own)");
    entry.hidden = !entry.matches(".blind") && !(isWanted && name.toLowerCase().includes(words));
    const isOpen = state.getAll("open").includes(name);
    entry.querySelector("button").ariaExpanded = isOpen;
    entry.querySelector(".more").hidden = !isOpen;
  }
}

function sort(table, order) {
  const isEntries = table.matches(".entries");
  const parent = isEntries ? table : table.tBodies[0];
  const items = [...(isEntries ? table.tBodies : parent.rows)];
  if (!firstOrder.has(table)) firstOrder.set(table, items);
  const headings = [...table.querySelectorAll("th[data-name]")];
  const descending = order.startsWith("-");
  const heading = headings.find((one) => one.dataset.name === order.slice(descending ? 1 : 0));
  for (const one of headings) one.ariaSort = null;
  const sorted = [...firstOrder.get(table)];
  if (heading) {
    heading.ariaSort = descending ? "descending" : "ascending";
    const valueOf = (item) => {
      const field = (isEntries ? item.rows[0] : item).cells[heading.cellIndex];
      return field.dataset.value ?? field.textContent.trim().replace("−", "-");
    };
    sorted.sort((...pair) => {
      const [a, b] = pair.map(valueOf);
      if (!a || !b) return !a - !b;
      const ahead = heading.matches(".n") ? parseFloat(a) - parseFloat(b) : a.localeCompare(b);
      return descending ? -ahead : ahead;
    });
  }
  // Moving a row would take the focus from it.
  if (sorted.some((item, place) => item !== items[place])) parent.append(...sorted);
}

const sortName = (element) => `sort.${element.closest("[data-key]").dataset.key}`;

function show() {
  const state = readState();
  const { view, lines } = resolve(state);
  for (const one of views) one.element.hidden = one !== view;
  showMenu(state, lines);
  const board = view.place.splits && view.element.querySelector(".exhibits");
  form.hidden = !board;
  if (board && board.previousElementSibling !== form) board.before(form);
  for (const name of FILTERS) {
    const input = form.elements[name];
    if (input.type === "checkbox") input.checked = state.has(name);
    else if (input.value !== (state.get(name) ?? "")) input.value = state.get(name) ?? "";
  }
  form.elements.variants.parentNode.hidden = !view.element.querySelector(".variant:not(.own)");
  document.body.classList.toggle("averages", state.has("averages"));
  for (const table of view.element.querySelectorAll("table")) {
    if (table.matches(".entries")) showEntries(state, table);
    sort(table, state.get(sortName(table)) ?? "");
  }
  document.title = `${view.element.querySelector("h2").textContent} · fpad_bench`;
  current = view;
}

function arrive() {
  const before = current;
  show();
  const at = readState().get("at");
  const blocks = [...current.element.querySelectorAll("[data-key]")];
  const block = blocks.find((one) => one.dataset.key === at);
  if (block) block.scrollIntoView();
  else if (before && before !== current && menu.getBoundingClientRect().top < 0) menu.scrollIntoView();
  if (before && !document.activeElement.checkVisibility()) focusResults();
}

function focusResults() {
  document.querySelector("main").focus({ preventScroll: true });
}

document.addEventListener("click", ({ target }) => {
  const heading = target.closest("th[data-name]");
  const entry = target.closest(".who button")?.closest("tbody").dataset.entry;
  if (heading) {
    // A third press gives the table's own order back.
    const name = heading.dataset.name;
    const orders = heading.matches(".n") ? [`-${name}`, name] : [name, `-${name}`];
    const key = sortName(heading);
    change((state) => state.set(key, orders[orders.indexOf(state.get(key)) + 1] ?? ""));
  } else if (entry) {
    change((state) => state[state.has("open", entry) ? "delete" : "append"]("open", entry));
  }
});
form.addEventListener("input", () => change((state) => {
  const given = new FormData(form);
  for (const name of FILTERS) state.set(name, given.get(name) ?? "");
}));
form.addEventListener("submit", (event) => event.preventDefault());
document.getElementById("skip").addEventListener("click", focusResults);
window.addEventListener("hashchange", arrive);
arrive();
