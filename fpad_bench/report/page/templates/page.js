// The address after "#" holds all state: the view, the filters, each sort and the open entries.
const LINES = {
  track: "Track", dataset: "Data set", features: "Features", episodes: "Episodes",
  view: "Show", shots: "Shots", splits: "Splits", study: "Study",
};
const HIDDEN_IF_ALONE = ["episodes", "view", "shots", "study"];
const FILTERS = ["find", "averages", "variants"];
const menu = document.getElementById("menu");
const form = document.getElementById("filters");
const opener = Object.assign(document.createElement("button"), {
  id: "opener", type: "button", textContent: "Choose another view", ariaExpanded: false,
});
const views = [...document.querySelectorAll(".view")].map((element) => (
  { element, place: JSON.parse(element.dataset.place), isOwn: !!element.querySelector(".own") }
));
const firstOrder = new WeakMap();
// The views that were shown, the latest first.
const visited = [];
// What the last change was, so that the letters of one search are one step of the history.
let lastChange;

const readState = () => new URLSearchParams(location.hash.slice(1));
const isSetting = (name) => [...FILTERS, "open", "at"].includes(name) || name.startsWith("sort.");
const plain = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

// Each line of the menu narrows the views. Where the state has no choice that exists, the line takes
// that of the view visited last, or else its first. `absent` lists the choices that do not exist.
function resolve(state, recent = []) {
  let left = views;
  const lines = [];
  const absent = [...state.keys()].filter((name) => !Object.hasOwn(LINES, name) && !isSetting(name));
  for (const line of Object.keys(LINES)) {
    const choices = new Map(left.map((view) => view.place[line]).filter(Boolean));
    const wanted = state.get(line);
    if (wanted !== null && !choices.has(wanted)) absent.push(`${line}=${wanted}`);
    if (!choices.size) continue;
    const own = left.filter((view) => view.isOwn).map((view) => view.place[line]?.[0]);
    const before = recent.filter((view) => left.includes(view)).map((view) => view.place[line]?.[0]);
    const chosen = [wanted, ...before, ...choices.keys()].find((value) => choices.has(value));
    left = left.filter((view) => view.place[line]?.[0] === chosen);
    lines.push({ line, choices, chosen, own });
  }
  return { view: left[0], lines, absent };
}

// The whole address of the view that the state leads to, with the state's sorts and filters.
function addressOf(state, recent = []) {
  const { lines } = resolve(state, recent);
  const whole = new URLSearchParams(lines.map((one) => [one.line, one.chosen]));
  for (const [name, value] of state) if (isSetting(name) && value) whole.append(name, value);
  return `#${whole}`;
}

// Where a link to `target` leads. Sorts and filters stay, and so do open entries on the same view.
function linkTo(state, target) {
  const next = new URLSearchParams(target);
  const stays = resolve(next, visited).view === visited[0];
  for (const [name, value] of state) {
    if (isSetting(name) && name !== "at" && (name !== "open" || stays)) next.append(name, value);
  }
  return addressOf(next, visited);
}

function change(kind, edit) {
  const state = readState();
  edit(state);
  state.delete("at");
  history[kind === "find" && kind === lastChange ? "replaceState" : "pushState"](null, "", addressOf(state));
  lastChange = kind;
  show();
}

function showMenu(state, lines) {
  const focused = menu.contains(document.activeElement) && document.activeElement.dataset;
  const place = lines.map((one) => [one.line, one.chosen]);
  menu.replaceChildren();
  for (const { line, choices, chosen, own } of lines) {
    if (choices.size === 1 && HIDDEN_IF_ALONE.includes(line)) continue;
    if (menu.children.length === 1) menu.append(opener);
    const group = menu.appendChild(document.createElement("div"));
    Object.assign(group, { role: "group", ariaLabel: LINES[line] }).dataset.line = line;
    group.appendChild(document.createElement("span")).textContent = LINES[line];
    for (const [value, words] of choices) {
      // A track opens where it was left.
      const isReturn = line === "track" && visited.some((view) => view.place.track[0] === value);
      const target = new URLSearchParams(isReturn ? [] : place);
      target.set(line, value);
      const link = group.appendChild(document.createElement("a"));
      Object.assign(link, { textContent: words, href: linkTo(state, target) });
      Object.assign(link.dataset, { of: line, value });
      link.classList.toggle("has-own", own.includes(value));
      if (value === chosen) link.ariaCurrent = "true";
      if (focused?.of === line && focused.value === value) link.focus();
    }
  }
  // On a phone, the tracks scroll sideways.
  const tracks = menu.firstChild;
  tracks.scrollLeft = tracks.querySelector("[aria-current]").offsetLeft - tracks.clientWidth / 3;
}

function showEntries(state, entries) {
  const words = form.hidden ? "" : (state.get("find") ?? "").trim();
  const named = entries.filter((entry) => plain(entry.dataset.entry).includes(plain(words)));
  const usual = named.filter((entry) => state.has("variants") || !entry.matches(".tucked"));
  const found = usual.length ? usual : named;
  for (const entry of entries) {
    entry.hidden = !entry.matches(".blind") && !found.includes(entry);
    const isOpen = state.getAll("open").includes(entry.dataset.entry);
    entry.querySelector("button").ariaExpanded = isOpen;
    entry.querySelector(".more").hidden = !isOpen;
  }
  const count = ["No method here matches", "1 method matches"][found.length] ?? `${found.length} methods match`;
  const hasBlind = entries.some((entry) => entry.matches(".blind") && !found.includes(entry));
  const blind = hasBlind ? " blind is always shown, for comparison." : "";
  document.getElementById("found").value = words ? `${count} “${words}”.${blind}` : "";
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
  const { view, lines, absent } = resolve(state);
  if (visited[0] !== view) visited.unshift(view);
  const title = view.element.querySelector("h2").textContent;
  Object.assign(document.getElementById("absent"), {
    hidden: !absent.length,
    textContent: `This report has no board with ${absent.join(", ")}. The nearest is shown below.`,
  });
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
  form.elements.variants.parentNode.hidden = !view.element.querySelector(".tucked");
  document.body.classList.toggle("averages", state.has("averages"));
  showEntries(state, [...view.element.querySelectorAll("[data-entry]")]);
  for (const table of view.element.querySelectorAll("table")) sort(table, state.get(sortName(table)) ?? "");
  for (const link of document.querySelectorAll(':is(header, .yours, .view:not([hidden])) a[href^="#"]')) {
    link.dataset.target ??= link.hash.slice(1);
    link.href = linkTo(state, link.dataset.target);
  }
  document.title = `${title} · fpad_bench`;
}

function arrive() {
  const [before] = visited;
  lastChange = null;
  show();
  const [current] = visited;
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

async function copy(button) {
  const code = button.parentNode.querySelector("code");
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    // A page that is served without HTTPS has no clipboard.
    getSelection().selectAllChildren(code);
    button.textContent = "Press Ctrl+C";
  }
  setTimeout(() => { button.textContent = "Copy"; }, 3000);
}

document.addEventListener("click", ({ target }) => {
  const heading = target.closest("th[data-name]");
  const entry = target.closest(".who button")?.closest("tbody").dataset.entry;
  if (heading) {
    // A third press gives the table's own order back.
    const name = heading.dataset.name;
    const orders = heading.matches(".n") ? [`-${name}`, name] : [name, `-${name}`];
    const key = sortName(heading);
    change("sort", (state) => state.set(key, orders[orders.indexOf(state.get(key)) + 1] ?? ""));
  } else if (entry) {
    change("open", (state) => state[state.has("open", entry) ? "delete" : "append"]("open", entry));
  } else if (target.matches(".command button")) {
    copy(target);
  } else if (target === opener) {
    opener.ariaExpanded = menu.classList.toggle("open");
  }
});
form.addEventListener("input", ({ target }) => change(target.name, (state) => {
  const given = new FormData(form);
  for (const name of FILTERS) state.set(name, given.get(name) ?? "");
}));
form.addEventListener("submit", (event) => event.preventDefault());
document.getElementById("skip").addEventListener("click", focusResults);
window.addEventListener("hashchange", arrive);
arrive();
