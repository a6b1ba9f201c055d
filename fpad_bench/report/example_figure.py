"""Figure 5: the truth of two episodes, above each method's best detections."""

from matplotlib.figure import Figure

from fpad_bench.report.boards import Board, Row
from fpad_bench.report.canvas import legend, short
from fpad_bench.report.timeline import CORRECT, TRUTH, WRONG, Bar, draw_timeline
from fpad_bench.results.analysis import ExampleEpisode

_WRONG_CLASS = "#CC79A7"
_NARROWEST_SCORED = 0.06


def timelines(board: Board, figure: Figure) -> None:
    """`board` is of one split. F-PAD without its adaptation loss is shown too, as in the paper."""

    def shown(row: Row) -> bool:
        return not row.variant or row.entry.method.changed_settings == {"adaptation_weight": 0}

    rows = [row for row in board.rows if row.comparable and shown(row)]
    episodes = list(zip(*(row.results[0].analysis.examples for row in rows), strict=False))
    figure.set_figheight(1 + len(episodes) * (1.2 + 0.4 * len(rows)))
    for place, examples in enumerate(episodes, 1):
        first, axes = examples[0], figure.add_subplot(len(episodes), 1, place)
        lines = [("truth", [Bar(start, end, TRUTH) for start, end, _ in first.truth])]
        end = 1.02 * max(row[1] for one in examples for row in (*one.truth, *one.found))
        lines += (
            (short(r.entry.label), _bars(e, end)) for r, e in zip(rows, examples, strict=True)
        )
        axes.grid(False)
        draw_timeline(axes, lines, end)
        held = ", ".join(sorted({first.classes[slot] for *_, slot in first.truth}))
        seed = rows[0].results[0].episodes.seed
        axes.set_title(
            f"seed {seed}, episode {first.episode}: {short(first.video)} ({short(held)})"
        )
    kinds = {"hit at tIoU 0.5": CORRECT, "no hit": WRONG, "a class that is absent": _WRONG_CLASS}
    legend(figure, {"truth": TRUTH} | kinds)


def _bars(example: ExampleEpisode, duration: float) -> list[Bar]:
    """Scores are written where they fit."""
    held, found = {slot for *_, slot in example.truth}, example.found
    crowded = any(sum(other[0] <= one[0] < other[1] for other in found) > 2 for one in found)
    return [
        Bar(
            start,
            end,
            CORRECT if hit else WRONG if slot in held else _WRONG_CLASS,
            f"{score:.2f}" * (not crowded and end - start > _NARROWEST_SCORED * duration),
        )
        for start, end, slot, score, hit in found
    ]
