const PAGE = 12;
// The episodes that fit the choices, in order, and each run's tally of all episodes.
let listed = [], tallies = [];

function listEpisodes() {
  const label = Number(byId("class").value), kind = byId("kind").value;
  const text = byId("find").value.trim().toLowerCase(), [order, run] = byId("order").value.split(" ");
  tallies = data.runs.map((_, one) => tally(one, label, kind));
  const own = tallies[run], other = tallies[1 - run];
  const key = {
    most: (episode) => -own[episode].count,
    ap: (episode) => own[episode].ap ?? 2,
    more: (episode) => other[episode].count - own[episode].count,
    number: (episode) => episode,
  }[order];
  const isSought = (episode) => text === String(episode);
  listed = [...data.video.keys()].filter((episode) =>
    (label < 0 || data.offers[data.offer[episode]].includes(label))
    && (!kind || tallies.some((one) => one[episode].count))
    && (isSought(episode) || data.videos[data.video[episode]].toLowerCase().includes(text)));
  listed.sort((a, b) => isSought(b) - isSought(a) || key(a) - key(b) || own[b].count - own[a].count);
  choose(0);
}

function choose(place) {
  const first = place - (place % PAGE), page = listed.slice(first, first + PAGE);
  byId("range").textContent = page.length
    ? `${grouped(first + 1)} to ${grouped(first + page.length)} of ${grouped(listed.length)}` : "No episode fits these choices.";
  for (const [id, target] of [["earlier", first - PAGE], ["later", first + PAGE]]) {
    byId(id).disabled = !(target in listed);
    byId(id).onclick = () => choose(target);
  }
  byId("list").replaceChildren(...page.map((episode, offset) => {
    const figures = tallies.flatMap((one) => [one[episode].count, one[episode].ap === null ? "–" : (100 * one[episode].ap).toFixed(1)]);
    const line = make(
      "tr", { "aria-current": first + offset === place },
      make("td", {}, make("button", {}, episode, make("small", {}, data.videos[data.video[episode]]))),
      ...figures.map((text) => make("td", { class: "number" }, text)),
    );
    line.addEventListener("click", () => {
      choose(first + offset);
      byId("list").querySelectorAll("button")[offset].focus({ preventScroll: true });
      byId("title").scrollIntoView({ block: "nearest" });
    });
    return line;
  }));
  byId("episode").hidden = !page.length;
  if (page.length) showEpisode(listed[place], Number(byId("class").value));
}

for (const id of ["class", "kind", "order"]) byId(id).addEventListener("change", listEpisodes);
byId("find").addEventListener("input", listEpisodes);
for (const link of document.querySelectorAll("[data-kind], [data-class]")) {
  link.addEventListener("click", () => {
    byId("kind").value = link.dataset.kind ?? "";
    byId("class").value = link.dataset.class ?? "-1";
    byId("find").value = "";
    listEpisodes();
  });
}
listEpisodes();
