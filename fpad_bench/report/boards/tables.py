"""The tables of a board: its ranks, its classes and its paired tests."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from fpad_bench.metrics.kinds import METRICS
from fpad_bench.report.boards.board import Board, Row, runs_name
from fpad_bench.report.boards.entries import leakage_status
from fpad_bench.report.boards.metric import Metric
from fpad_bench.report.grouping import by_split, grouped
from fpad_bench.report.tables import Marked, ReportTable, Rows, Score, is_best, percent
from fpad_bench.report.words import counted, shots_name
from fpad_bench.results.published_splits import published_split
from fpad_bench.results.result import Result
from fpad_bench.results.summary import in_counts

DIFFERENCE, SIGNIFICANT = "difference from best", "significant"
ON_SHARED_RUNS = (
    "An incomplete entry is scored on the runs that it has, and compared with the best on the "
    "runs that both have."
)
OVERLAP = "overlap with"


def over(results: Sequence[Result]) -> str:
    """What a ± is over."""
    splits = len(by_split(results))
    return counted(splits, "split") if splits > 1 else counted(len(results), "seed")


def board_caption(board: Board, rows: Sequence[Row]) -> str:
    """For the page and for the files alike."""
    experiment, spread = board.experiment, over(rows[0].results)
    sentences = [
        explained([experiment.ranking, *experiment.metrics]),
        f"Methods are ranked by {experiment.ranking.heading}.",
        "" if spread.startswith("1 ") else f"± is the standard deviation over {spread}.",
        "Brackets are 95% intervals over query videos and seeds. The difference from the best "
        "method is on the same episodes, and is significant if its interval leaves out 0.",
        "" if all(row.comparable for row in rows) else ON_SHARED_RUNS,
    ]
    return " ".join(filter(None, sentences))


def explained(metrics: Sequence[Metric]) -> str:
    kinds = dict.fromkeys(metric.kind for metric in metrics)
    parts = [f"{kind.capitalize()} mAP {METRICS[kind].meaning}." for kind in kinds]
    if any(metric.column.endswith("avg") for metric in metrics):
        parts.append("Where a heading says only avg, it is the average over tIoU 0.5:0.95.")
    return " ".join(["Scores are mAP in %.", *parts])


def board_metrics(board: Board) -> list[Metric]:
    return list(dict.fromkeys([board.experiment.ranking, *board.experiment.all_metrics]))


def board_tables(board: Board) -> Iterator[tuple[list[Row], ReportTable]]:
    """One for each group that has rows."""
    experiment = board.experiment
    leading = [experiment.ranking, *experiment.metrics]
    extra = {metric.column for metric in board_metrics(board) if metric not in leading} | {"over"}
    kinds = ("", ""), ("_class_names", ", methods that read class names")
    for group, (suffix, words) in zip(board.groups(), kinds, strict=True):
        leader = next((row for row in group if row.rank), None)
        name, title = f"leaderboard_{board.file_name}{suffix}", f"{board.title}{words}"
        if rows := [_board_row(board, row, leader) for row in group]:
            # People get what the page shows at first.
            wide = [
                {(column,): value for column, value in values.items() if column not in extra}
                for row, values in zip(group, rows, strict=True)
                if not board.is_tucked_away(row)
            ]
            title, caption = f"{experiment.title}: {title}", board_caption(board, group)
            yield group, ReportTable(name, title, caption, rows, wide, compact=True)


def _board_row(board: Board, row: Row, leader: Row | None) -> dict[str, Any]:
    ranking = board.experiment.ranking
    behind = row.minus(leader, ranking) if leader and row is not leader else None
    return {
        "rank": row.rank,
        "method": row.entry.label,
        **{metric.column: board.score(row, metric) for metric in board_metrics(board)},
        "over": over(row.results),
        DIFFERENCE: behind,
        SIGNIFICANT: behind and ("yes" if behind.significant else "no"),
        "leakage": leakage_status(row.results),
        "note": "; ".join(tags_of(board, row)),
    }


def own_notes_on(board: Board, row: Row) -> Iterator[str]:
    """What is the user's in a row. It is for the user alone, so no table's file has it."""
    entry, ranking = row.entry, board.experiment.ranking
    if board.experiment.published and row.keys - entry.published:
        yield "yours"
    if keys := sorted(row.keys & entry.reruns.keys()):
        own, kept = (
            percent(fmean(ranking.of(runs[key].result) for key in keys))
            for runs in (entry.reruns, entry.runs)
        )
        yield f"your rerun of {runs_name(keys)}: {own}, published {kept}"


def tags_of(board: Board, row: Row) -> Iterator[str]:
    """What the page and the files say of a row."""
    if row.entry.method.reproduction and not row.variant:
        yield "reproduction"
    if newest := board.experiment.newer_revision(row.entry):
        yield f"earlier revision: {row.entry.method.revision}, and the newest is {newest}"
    yield from notes_on(board, row)


def notes_on(board: Board, row: Row) -> Iterator[str]:
    """What bears on a row's rank, and what its runs used."""
    if row.lacks:
        yield f"incomplete: lacks {row.lacks}"
    if row.variant:
        yield "variant"
    elif row.tuned:
        yield "not ranked: several settings were tested"
    elif board.is_reference(row):
        yield "run by the harness"
    if not row.entry.method.repeatable:
        yield "answers do not repeat"
    usage: Counter[str] = Counter()
    for result in row.results:
        usage.update(result.usage)
    if usage:
        yield f"used: {in_counts(usage)}"


def comparison_table(boards: Sequence[Board]) -> ReportTable:
    experiment, rows = boards[0].experiment, []
    chosen = experiment.metrics if experiment.chosen_metrics else []
    for board in boards:
        for first, second in board.pairs():
            found = {metric.column: first.minus(second, metric) for metric in board.tested}
            ranked = found[board.tested[0].column]
            rows.append(
                {"episodes": board.title, "method": first.entry.label, "minus": second.entry.label}
                | found
                | {m.column: _minus(m, first, second) for m in chosen if m not in board.tested}
                | {"significant": "yes" if ranked and ranked.significant else "no"}
            )
    caption = (
        "The first method's mAP minus the second's, in points, on the same episodes and with 95% "
        "intervals. "
        f"A difference is significant if its interval of {experiment.ranking.heading} leaves out 0."
    )
    return ReportTable("comparisons", f"{experiment.title}: paired tests", caption, rows)


def _minus(metric: Metric, first: Row, second: Row) -> Score | None:
    """Without an interval: a result keeps no replicates of this metric."""
    one, other = metric.spread(first.results), metric.spread(second.results)
    return Score(one.value - other.value) if one and other else None


def class_table(board: Board) -> ReportTable:
    """A row for each novel class, with its overlap, and a column for each method's AP."""
    metric = board.experiment.metrics[0]
    rows = [row for row in board.main_rows if all(map(metric.scores, row.results))]
    aps = {row.entry.label: _class_aps(metric, row) for row in rows}
    sighted = next((row for row in rows if not row.entry.blind), None)
    described = (sighted or board.rows[0]).results
    overlaps = _overlaps([own[0] for own in by_split(described)], has_features=bool(sighted))
    plain, wide = [], []
    for name, facts in sorted(overlaps.items()) if rows else ():
        scores = {label: own[name] for label, own in aps.items() if name in own}
        marked = {
            label: Marked(one, is_best(one, scores.values())) for label, one in scores.items()
        }
        leading = {key: facts[key] for key in ("splits", f"{OVERLAP} pretraining") if key in facts}
        plain.append({"class": name} | leading | {f"AP {k}": v for k, v in marked.items()} | facts)
        wide.append({("class",): name} | {(label,): one for label, one in marked.items()})
    return ReportTable(
        f"class_ap_{board.file_name}",
        f"{board.experiment.title}: AP of each novel class, {board.title}",
        f"The scores are {metric.kind} AP@{metric.thresholds} in %, as means over the runs in "
        "which the class is novel. The best is in bold.",
        plain,
        wide,
    )


def _class_aps(metric: Metric, row: Row) -> dict[str, Score]:
    pairs = (pair for result in row.results for pair in metric.by_class(result).items())
    by_class = grouped(pairs, lambda pair: pair[0])
    return {name: Score(fmean(ap for _, ap in own)) for name, own in by_class.items()}


def _overlaps(splits: Sequence[Result], has_features: bool) -> dict[str, dict[str, Any]]:
    """`splits` holds a result of each split."""
    found: dict[str, dict[str, Any]] = {}
    for result in splits:
        split = published_split(result)
        for name in result.split.novel:
            facts = found.setdefault(name, {})
            if len(splits) > 1:
                facts["splits"] = facts.get("splits", 0) + 1
            if has_features:
                facts[f"{OVERLAP} pretraining"] = result.leakage.relations.get(name, "unknown")
            for vocabulary, closest in split.closest_pretraining.items() if split else ():
                if one := closest.get(name):
                    words = f"{one.relation}: {one.name}" if one.name else one.relation
                    facts[f"{OVERLAP} {vocabulary}"] = words
            if len(splits) == 1:
                facts[f"{OVERLAP} base"] = result.leakage.base_relations.get(name, "unknown")
    return found


def blind_table(boards: Sequence[Board]) -> tuple[list[tuple[Board, Row]], ReportTable]:
    """One table for the boards that hold nothing but `blind`."""
    members = [(board, row) for board in boards for row in board.rows]
    rows: Rows = []
    shown: dict[Metric, None] = {}
    for board, row in members:
        experiment, conditions = board.experiment, board.experiment.conditions
        metrics = [experiment.ranking, *experiment.metrics]
        if not experiment.chosen_metrics and not board.shots:
            metrics = [experiment.ranking, Metric(experiment.ranking.kind)]
        shown |= dict.fromkeys(metrics)
        track = conditions.track if conditions.track == conditions.rules.name else ""
        rows.append(
            {"method": row.entry.label, "data set": conditions.dataset_name}
            | {"track": track or f"custom: {conditions.episodes_name}"}
            | {"splits": board.splits_name, "shots": shots_name(board.shots)}
            | {metric.column: metric.spread(row.results) for metric in metrics}
            | {"over": over(row.results), "note": "; ".join(tags_of(board, row))}
        )
    scores = [metric.column for metric in shown]
    order = ["method", "data set", "track", "splits", "shots", *scores, "over", "note"]
    return members, ReportTable(
        "blind",
        "What blind scores where no other method has been run",
        f"{explained(list(shown))} ± is the sample standard deviation.",
        [{column: row.get(column) for column in order} for row in rows],
    )
