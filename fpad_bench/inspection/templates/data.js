const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const LETTERS = data.runs.length > 1 ? ["A", "B"] : [""];
const spoken = (kind) => kind.replace("_", " ");
const grouped = (number) => number.toLocaleString("en");

// Children that are strings become text, never markup.
function make(tag, attributes = {}, ...children) {
  const element = ["svg", "line", "polyline", "text"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// Best first. The layout is that of _DETECTION in page.py.
function detectionsOf(run, episode) {
  const SIZE = 15, TOP = 128;
  const block = Math.floor(episode / data.blockEpisodes), held = data.runs[run].held;
  const before = held.slice(block * data.blockEpisodes, episode).reduce((a, b) => a + b, 0);
  const text = atob(byId(`block-${run}-${block}`).textContent).substr(before * SIZE, held[episode] * SIZE);
  const view = new DataView(Uint8Array.from(text, (one) => one.charCodeAt(0)).buffer);
  return Array.from({ length: held[episode] }, (_, rank) => {
    const at = rank * SIZE, kind = view.getUint8(at + 14);
    const [start, end, score] = [0, 4, 8].map((offset) => view.getFloat32(at + offset, true));
    const label = view.getUint16(at + 12, true);
    return { start, end, score, label, rank, kind: data.counted[kind % TOP], top: kind >= TOP };
  });
}

function truthOf(run, episode) {
  const [episodes, label, start, end] = data.truth, outcome = data.runs[run].outcome;
  return episodes.flatMap((one, row) => one === episode
    ? { start: start[row], end: end[row], label: label[row], kind: data.outcomes[outcome[row]] }
    : []);
}

// Each episode's count of `kind` (or of all errors) and its AP, for `label` (or all classes, -1).
function tally(run, label, kind) {
  const [episodes, labels, ap, ...counts] = data.runs[run].cells;
  const columns = kind ? [counts[data.counted.indexOf(kind)]] : counts.slice(1);
  const sums = data.video.map(() => ({ count: 0, area: 0, classes: 0 }));
  episodes.forEach((episode, cell) => {
    if (label >= 0 && labels[cell] !== label) return;
    const sum = sums[episode];
    for (const column of columns) sum.count += column[cell];
    if (ap[cell] >= 0) { sum.area += ap[cell]; sum.classes += 1; }
  });
  return sums.map(({ count, area, classes }) => ({ count, ap: classes ? area / classes : null }));
}
