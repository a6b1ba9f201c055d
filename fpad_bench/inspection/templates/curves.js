function curveOf(run, threshold, label) {
  const chosen = data.curves[run][threshold].filter((_, row) =>
    label < 0 ? data.scored[data.curveClasses[row]] : data.curveClasses[row] === label);
  return (chosen[0] ?? []).map((_, step) => chosen.reduce((sum, one) => sum + one[step], 0) / chosen.length);
}

function drawCurves() {
  const label = Number(byId("curve-class").value);
  const lines = data.curveTiou.map((_, threshold) => data.runs.map((_, run) => curveOf(run, threshold, label)));
  // One scale for all three, on which low curves can still be told apart.
  const most = [0.04, 0.1, 0.2, 0.4, 0.6, 0.8].find((top) => lines.flat(2).every((one) => one <= top)) ?? 1;
  const x = (share) => 40 + 250 * share, y = (share) => 195 - 170 * share;
  byId("curves").replaceChildren(...data.curveTiou.map((tiou, threshold) => make(
    "svg", { viewBox: "0 0 300 230", role: "img", "aria-label": `Precision against recall at tIoU ${tiou}` },
    make("text", { x: x(0), y: 14, class: "heading" }, `tIoU ${tiou}`),
    make("text", { x: x(0.5), y: 225, "text-anchor": "middle" }, "recall in %"),
    make("text", { transform: `translate(10 ${y(0.5)}) rotate(-90)`, "text-anchor": "middle" }, "precision in %"),
    ...[0, 0.25, 0.5, 0.75, 1].flatMap((share) => [
      make("line", { x1: x(0), x2: x(1), y1: y(share), y2: y(share) }),
      make("text", { x: x(0) - 4, y: y(share) + 3, "text-anchor": "end" }, +(100 * share * most).toFixed(1)),
      make("text", { x: x(share), y: y(0) + 14, "text-anchor": "middle" }, 100 * share),
    ]),
    ...lines[threshold].map((line, run) => make("polyline", {
      class: `run${run}`,
      points: line.map((one, step) => `${x((step + 1) / line.length)},${y(one / most)}`).join(" "),
    })),
  )));
}

byId("curve-class").addEventListener("change", drawCurves);
drawCurves();
