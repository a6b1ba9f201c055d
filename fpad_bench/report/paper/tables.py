"""An experiment's tables for a paper. They hold its main entries, on the boards that are given."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import msgspec
import numpy as np

from fpad_bench.report.boards.board import Board, Row
from fpad_bench.report.boards.entries import Entry, leakage_status
from fpad_bench.report.boards.metric import Metric
from fpad_bench.report.boards.tables import explained, over
from fpad_bench.report.grouping import by_split, grouped
from fpad_bench.report.tables import Marked, ReportTable, Score, is_best
from fpad_bench.report.words import shots_name
from fpad_bench.results.result import Result

ERROR_KINDS = ("correct", "duplicate", "wrong class", "bad boundary", "background")
_MOST_COLUMNS = 8
# Of ActivityNet's ten, papers show these with the average.
_USUAL_THRESHOLDS = (0.5, 0.75, 0.95)
_SD = "± is the sample standard deviation"
_SIGNS = {
    "†": "† lacks some of the column's runs, so is not comparable.",
    "‡": "‡ reads class names.",
    "§": "§ was run by the harness, and is not self-reported.",
    "¶": "¶ is one of several settings that were tested, so is not ranked.",
    "*": "* is significantly below the best, by a paired 95% interval.",
}


def spreads(metrics: Sequence[Metric], results: Sequence[Result]) -> dict[str, Any]:
    return {metric.column: metric.spread(results) for metric in metrics} | {"over": over(results)}


def main_tables(boards: Sequence[Board]) -> list[ReportTable]:
    """One, unless the track's metrics would make it too wide to read: then one for each kind."""
    experiment = boards[0].experiment
    metrics = experiment.metrics
    if len(metrics) > _MOST_COLUMNS and not experiment.chosen_metrics:
        metrics = [one for one in metrics if one == metrics[0] or one.tiou[0] in _USUAL_THRESHOLDS]
    if experiment.chosen_metrics or len(boards) * len(metrics) <= _MOST_COLUMNS:
        return [_main_table(boards, "table1", metrics)]
    return [
        _main_table(boards, "table1" if own[0] == metrics[0] else f"table1_{kind}", own)
        for kind, own in grouped(metrics, lambda metric: metric.kind).items()
    ]


def _main_table(boards: Sequence[Board], name: str, metrics: Sequence[Metric]) -> ReportTable:
    """A row for each method, and columns by splits, shots and metric."""
    experiment, entries = boards[0].experiment, _in_order(boards)
    wide: dict[Entry, dict[tuple[str, ...], Any]] = {entry: {} for entry in entries}
    rows = []
    for board in boards:
        held = {row.entry: row for row in board.rows if row.entry in entries}
        for entry in filter(held.__contains__, entries):
            results = held[entry].results
            rows.append(
                {"method": entry.label, "split": board.splits_name, "shots": board.shots}
                | spreads(experiment.all_metrics, results)
                | {"leakage": leakage_status(results), "lacks": held[entry].lacks}
            )
        for metric in metrics:
            levels = [board.splits_name]
            if board.shots:
                levels.append(shots_name(board.shots))
            if len(metrics) > 1:
                levels.append(_short_heading(metric, metrics))
            marked = _marked(board, list(held.values()), metric)
            for entry in entries:
                wide[entry][tuple(levels)] = marked.get(entry)
    first = (*[""] * (len(levels) - 1), "method")
    scores = [one for row in wide.values() for one in row.values() if one]
    sources = grouped(boards, lambda board: over(board.rows[0].results))
    spread = "; ".join(
        f"{source} for {', '.join(dict.fromkeys(board.splits_name for board in own))}"
        for source, own in sources.items()
        if not source.startswith("1 ")
    )
    caption = [
        explained(metrics) if metrics[1:] else f"The scores are {metrics[0].heading} in %.",
        f"{_SD} over {spread}." if spread else "",
        "The best is in bold." if any(one.bold for one in scores) else "",
        _leakage(boards, entries),
        _reproductions(entries),
        *experiment.earlier_revisions(entries),
        _tested(boards[0], metrics),
        *(words for sign, words in _SIGNS.items() if any(sign in one.sign for one in scores)),
    ]
    return ReportTable(
        name,
        experiment.title,
        " ".join(filter(None, caption)),
        rows,
        [{first: entry.label} | row for entry, row in wide.items()],
    )


def _reproductions(entries: Sequence[Entry]) -> str:
    names = ", ".join(entry.label for entry in entries if entry.method.reproduction)
    return f"A reproduction, and not the paper's own figure: {names}." if names else ""


def _tested(board: Board, metrics: Sequence[Metric]) -> str:
    """So that a column without marks is not read as one without differences."""
    untested = [one.heading for one in metrics if one not in board.tested]
    is_needed = board.experiment.marks_significance and untested
    return f"Significance is not tested for {', '.join(untested)}." if is_needed else ""


def _leakage(boards: Sequence[Board], entries: Sequence[Entry]) -> str:
    """`blind` has no backbone, so its status says nothing about the features."""
    results: dict[str, list[Result]] = {}
    for board in boards:
        for row in board.rows:
            if row.entry in entries and not row.entry.blind:
                results.setdefault(board.splits_name, []).extend(row.results)
    by_status = grouped(results, lambda name: leakage_status(results[name]))
    parts = [
        f"{one} on {', '.join(own)}" if len(by_status) > 1 else one
        for one, own in by_status.items()
    ]
    return f"Pretraining leakage: {'; '.join(parts)}." if parts else ""


def _in_order(boards: Sequence[Board]) -> list[Entry]:
    """As the user chose, or else as papers do: the best of the first board last."""
    experiment = boards[0].experiment
    held = dict.fromkeys(row.entry for board in boards for row in board.rows)
    if experiment.chosen_entries is not None:
        return [entry for entry in experiment.chosen_entries if entry in held]
    ranked = [row.entry for row in reversed(boards[0].main_rows)]
    return ranked + [one for one in experiment.main_entries if one in held and one not in ranked]


def _short_heading(metric: Metric, metrics: Sequence[Metric]) -> str:
    if len({one.kind for one in metrics}) == 1:
        return f"@{metric.thresholds}"
    return f"{metric.kind} @{metric.thresholds}"


def _marked(board: Board, rows: Sequence[Row], metric: Metric) -> dict[Entry, Marked]:
    scores = {row: score for row in rows if (score := metric.spread(row.results))}
    apart = {
        row: [
            not row.comparable,
            board.reads_names(row),
            board.is_reference(row),
            row.tuned and not row.variant,
        ]
        for row in scores
    }
    rivals = {row: score for row, score in scores.items() if not any(apart[row])}

    def is_below_best(row: Row) -> bool:
        if not (board.experiment.marks_significance and metric in board.tested and row in rivals):
            return False
        behind = row.minus(max(rivals, key=lambda one: rivals[one].value), metric)
        return bool(behind and behind.significant)

    return {
        row.entry: Marked(
            score,
            row in rivals and is_best(score, rivals.values()),
            "".join(compress(_SIGNS, [*apart[row], is_below_best(row)])),
        )
        for row, score in scores.items()
    }


def spread_table(boards: Sequence[Board]) -> ReportTable:
    """The first split over its seeds, and then each board."""
    experiment, rows = boards[0].experiment, {}
    for board in boards:
        for row in board.main_rows:
            first, *others = by_split(row.results)
            groups = {board.splits_name: row.results}
            if others and len(first) > 1 and board.splits == boards[0].splits:
                groups = {first[0].split.name: first} | groups
            for name, results in groups.items():
                naming = {"method": row.entry.label, "shots": board.shots, "splits": name}
                rows[row.entry, board.shots, name] = naming | spreads(
                    experiment.all_metrics, results
                )
    return ReportTable(
        "figure6_spread",
        f"{experiment.title}: each method, by splits and shots",
        f"{explained(experiment.metrics[:1])} Means and sample standard deviations, over the "
        "splits of a family or the seeds of one split.",
        list(rows.values()),
    )


def tiou_table(board: Board, name: str) -> ReportTable:
    rows = []
    for kind in dict.fromkeys(metric.kind for metric in board.experiment.metrics):
        for row in board.main_rows:
            tious = row.results[0].metrics.pooled.tiou
            scores = {f"{one:g}": Metric(kind, (one,)).spread(row.results) for one in tious}
            means = {tiou: Score(score.value) for tiou, score in scores.items() if score}
            rows.append({"method": row.entry.label, "metric": kind} | means)
    title = f"{board.experiment.title}: mAP against the tIoU threshold, {board.title}"
    return ReportTable(name, title, "Means over splits and seeds.", rows)


def error_table(board: Board, name: str) -> ReportTable:
    rows = []
    for row in board.main_rows:
        counts = [msgspec.structs.astuple(result.analysis.errors) for result in row.results]
        *kinds, missed, instances = np.sum(counts, axis=0).tolist()
        shares = {k: Score(n / max(sum(kinds), 1)) for k, n in zip(ERROR_KINDS, kinds, strict=True)}
        rows.append(
            {"method": row.entry.label, **shares, "missed": Score(missed / max(instances, 1))}
        )
    return ReportTable(
        name,
        f"{board.experiment.title}: where the errors come from, {board.title}",
        "Shares of each class's best detections, as many as it has instances, at tIoU 0.5. "
        "Missed is the share of instances that no detection hits, whatever its score.",
        rows,
    )
