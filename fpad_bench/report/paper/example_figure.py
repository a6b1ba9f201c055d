"""The truth of two episodes, above each method's best detections."""

from fpad_bench.report.boards.board import Board
from fpad_bench.report.canvas import TEXT_WIDTH, Canvas, short
from fpad_bench.report.timeline import CORRECT, TRUTH, WRONG, Bar, draw_timeline
from fpad_bench.results.analysis import ExampleEpisode

_WRONG_CLASS = "#CC79A7"
_NARROWEST_SCORED = 0.06


def timelines(board: Board, canvas: Canvas) -> None:
    """Of the board's first run. As in the paper, F-PAD without its adaptation loss is shown too."""
    key, rows = min(board.keys), board.main_rows
    entries = [row.entry for row in rows]
    if board.experiment.chosen_entries is None:
        entries += (
            entry
            for entry in board.experiment.entries
            if entry.method.changed_settings == {"adaptation_weight": 0}
            and key in entry.runs
            and entry not in entries
        )
        order = [row.entry.method.name for row in rows]
        entries = [entry for entry in entries if entry.method.name in order]
        entries.sort(key=lambda entry: order.index(entry.method.name))
    by_entry = [entry.runs[key].result.analysis.examples for entry in entries]
    episodes = list(zip(*by_entry, strict=False))
    canvas.set_size_inches(TEXT_WIDTH, 0.1 + len(episodes) * (0.75 + 0.22 * len(entries)))
    for place, examples in enumerate(episodes, 1):
        first, axes = examples[0], canvas.add_subplot(len(episodes), 1, place)
        lines = [("truth", [Bar(start, end, TRUTH) for start, end, _ in first.truth])]
        end = 1.02 * max(row[1] for one in examples for row in (*one.truth, *one.found))
        lines += (
            (short(entry.label), _bars(one, end))
            for entry, one in zip(entries, examples, strict=True)
        )
        axes.grid(False)
        draw_timeline(axes, lines, end)
        held = ", ".join(sorted({first.classes[slot] for *_, slot in first.truth}))
        axes.set_xlabel(f"seconds of {short(first.video)} ({short(held)})")
    kinds = {"hit at tIoU 0.5": CORRECT, "no hit": WRONG, "a class that is absent": _WRONG_CLASS}
    canvas.colour_legend({"truth": TRUTH} | kinds)


def _bars(example: ExampleEpisode, duration: float) -> list[Bar]:
    """Scores are written where they fit."""
    held, found = {slot for *_, slot in example.truth}, example.found
    crowded = any(sum(other[0] <= one[0] < other[1] for other in found) > 1 for one in found)
    return [
        Bar(
            start,
            end,
            CORRECT if hit else WRONG if slot in held else _WRONG_CLASS,
            "" if crowded or end - start < _NARROWEST_SCORED * duration else f"{score:.2f}",
        )
        for start, end, slot, score, hit in found
    ]
