const HINT = "Point at a segment to read it. Click it to zoom in.";
// The episode on show, and the stretch of its video in view.
let shown = null;

function showEpisode(episode, label) {
  const video = data.video[episode];
  const runs = data.runs.map((_, run) => ({ truth: truthOf(run, episode), found: detectionsOf(run, episode) }));
  const ends = runs.flatMap(({ truth, found }) => data.durations[video] ? truth : [...truth, ...found]);
  const duration = ends.reduce((last, one) => Math.max(last, one.end), data.durations[video]) || 1;
  shown = { episode, label, runs, duration };

  byId("title").textContent = `Episode ${episode}: ${data.videos[video]}`;
  byId("detail").textContent = HINT;
  const frames = JSON.parse(byId(`frames-${video}`)?.textContent ?? "[]");
  byId("frames").replaceChildren(...frames.map(([time, jpeg]) => make(
    "figure", { "data-time": time },
    make("img", { src: `data:image/jpeg;base64,${jpeg}`, alt: "" }), make("figcaption", {}, `${time} s`),
  )));
  const remarks = data.runs.flatMap(({ held, detections }, run) => held[episode] < detections[episode]
    ? `The page holds ${grouped(held[episode])} of ${LETTERS[run] ? LETTERS[run] + "'s" : "the"} ${grouped(detections[episode])} detections.` : []);
  if (!runs[0].truth.length) remarks.unshift("The video holds none of this episode's classes.");
  if (!frames.length && document.querySelector("[id^=frames-]")) remarks.push("The page has no frames of this video; --frames sets how many videos get them.");
  byId("remarks").textContent = remarks.join(" ");
  view(0, duration);
}

function view(start, length) {
  shown.length = Math.min(Math.max(length, 0.5), shown.duration);
  shown.start = Math.max(0, Math.min(start, shown.duration - shown.length));
  drawTimeline();
}

function drawTimeline() {
  const depth = byId("depth").value, { episode, runs, start, length } = shown;
  const isWanted = (one) => one.top || (depth !== "top" && (one.kind === "correct" || one.rank < Number(depth)));
  const offered = shown.label < 0 ? data.offers[data.offer[episode]] : [shown.label];
  const classes = offered.map((label) => {
    const own = (one) => one.label === label;
    return { label, runs: runs.map(({ truth, found }) => [truth.filter(own), found.filter(own).filter(isWanted)]) };
  });
  const instances = (one) => one.runs[0][0].length, isEmpty = (one) => !one.runs.flat(2).length;
  const parts = classes.filter((one) => !isEmpty(one)).sort((a, b) => instances(b) - instances(a)).flatMap((one) => [
    make("h4", {}, data.classes[one.label], make("span", { class: "quiet" }, instances(one) ? ` ${instances(one)} in the video` : " not in the video")),
    ...one.runs.flatMap(([truth, found], run) => [
      ...(truth.length ? [row(`${LETTERS[run]} truth`, truth)] : []), row(LETTERS[run] || "method", found),
    ]),
  ]);
  const empty = classes.filter(isEmpty).map((one) => data.classes[one.label]);
  if (empty.length) parts.push(make("p", { class: "quiet" }, `Nothing to show for ${empty.length > 8 ? `${empty.length} more classes` : empty.join(", ")}.`));
  byId("timeline").replaceChildren(axis(), ...parts);

  for (const figure of byId("frames").children) figure.hidden = !isWithin(figure, start, start + length);
  byId("left").disabled = start <= 0;
  byId("right").disabled = start + length >= shown.duration;
  byId("out").disabled = length >= shown.duration;
}

const isWithin = (figure, start, end) => start <= figure.dataset.time && figure.dataset.time <= end;
const across = (seconds) => `${(100 * seconds) / shown.length}%`;

function axis() {
  const least = shown.length / Math.max(2, byId("timeline").clientWidth / 80), power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((times) => times * power >= least), ticks = [];
  for (let time = Math.ceil(shown.start / step) * step; time < shown.start + 0.95 * shown.length; time += step) {
    ticks.push(make("span", { style: `left:${across(time - shown.start)}` }, `${+time.toFixed(2)} s`));
  }
  return make("div", { class: "row" }, make("span"), make("div", { class: "axis" }, ...ticks));
}

// Each segment takes the first lane that is free, so the best detections lie on top.
function row(name, segments) {
  const lanes = [], first = shown.start, last = first + shown.length;
  const bars = segments.filter((one) => one.start < last && first < one.end).map((one) => {
    let lane = lanes.findIndex((taken) => taken.every((other) => other.end <= one.start || one.end <= other.start));
    if (lane < 0) lane = lanes.push([]) - 1;
    lanes[lane].push(one);
    const [start, end] = [Math.max(one.start, first), Math.min(one.end, last)];
    const bar = make("i", {
      class: `bar ${one.kind} ${"score" in one ? (one.top ? "" : "pale") : "truth"}`,
      style: `left:${across(start - first)};width:${across(end - start)};--lane:${lane}`,
    });
    bar.addEventListener("pointerenter", () => describe(one));
    bar.addEventListener("click", () => { describe(one); view(2 * one.start - one.end, 3 * (one.end - one.start)); });
    return bar;
  });
  return make("div", { class: "row" }, make("span", {}, name), make("div", { class: "lanes", style: `--lanes:${lanes.length || 1}` }, ...bars));
}

function describe(one) {
  const what = "score" in one ? `Detection ${one.rank + 1}, score ${+one.score.toPrecision(4)}` : "Instance";
  byId("detail").textContent = `${what}: ${data.classes[one.label]}, ${one.start.toFixed(2)} to ${one.end.toFixed(2)} s, ${spoken(one.kind)}`;
  for (const figure of byId("frames").children) figure.classList.toggle("inside", isWithin(figure, one.start, one.end));
}

for (const [id, shift, scale] of [["left", -0.5, 1], ["right", 0.5, 1], ["in", 0.25, 0.5], ["out", -1.5, 4]]) {
  byId(id).addEventListener("click", () => view(shown.start + shift * shown.length, scale * shown.length));
}
byId("depth").addEventListener("change", drawTimeline);
