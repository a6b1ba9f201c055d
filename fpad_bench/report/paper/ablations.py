"""Entries of one method that differ in their settings."""

from collections.abc import Iterator, Sequence
from typing import Any

from fpad_bench.report.boards.board import Row
from fpad_bench.report.boards.entries import Entry, label_of
from fpad_bench.report.boards.experiments import Experiment
from fpad_bench.report.boards.metric import Metric
from fpad_bench.report.boards.tables import explained, over
from fpad_bench.report.grouping import grouped
from fpad_bench.report.paper.tables import spreads
from fpad_bench.report.tables import ReportTable, Rows
from fpad_bench.report.words import slug, splits_name, without_folders

_PAPERS_ABLATIONS = {"adaptation_weight": "figure3_", "proposal_threshold": "figure4_"}
_COLUMNS = ("method", "splits", "shots", "difference from full", "significant", "over")


def variants_table(experiment: Experiment) -> ReportTable:
    """Each main entry that has variants, and then each variant on the runs that both have."""
    rows: Rows = []
    settings: dict[str, None] = {}
    for full in experiment.main_entries:
        variants = [one for one in experiment.entries if one.varies([full])]
        names = sorted({name for one in variants for name in _differences(one, full)})
        settings |= dict.fromkeys(map(_heading, names))
        rows += _variant_rows(experiment, full, variants, names)
    ranking = experiment.ranking
    order = [*_COLUMNS[:3], *settings, *(one.column for one in experiment.metrics), *_COLUMNS[3:]]
    return ReportTable(
        "ablations",
        f"{experiment.title}: ablations",
        f"{explained(experiment.metrics)} ± is the sample standard deviation. Each variant's "
        f"difference from the full method is in {ranking.heading}, on the same episodes, with "
        "its 95% interval.",
        [{column: row.get(column) for column in order} for row in rows],
    )


def _variant_rows(
    experiment: Experiment, full: Entry, variants: list[Entry], names: list[str]
) -> Iterator[dict[str, Any]]:
    shared = [
        (tuple(keys), variant)
        for variant in variants
        for keys in grouped(
            sorted(variant.runs.keys() & full.runs.keys()),
            lambda key: (experiment.on_split[key.split].family, key.shots),
        ).values()
    ]
    for keys, members in sorted(grouped(shared, lambda pair: pair[0]).items()):
        entries = [full, *(variant for _, variant in members)]
        rows = [Row(entry, set(keys)) for entry in entries]
        place = {"splits": splits_name(key.split for key in keys), "shots": keys[0].shots}
        for row in rows:
            behind = row.minus(rows[0], experiment.ranking) if row is not rows[0] else None
            yield (
                {"method": full.label if behind else f"{full.label} (full)", **place}
                | {_heading(name): _cell(row.entry.method.settings.get(name)) for name in names}
                | {one.column: one.spread(row.results) for one in experiment.metrics}
                | {"difference from full": behind, "over": over(row.results)}
                | {"significant": behind and ("yes" if behind.significant else "no")}
            )


def _differences(variant: Entry, full: Entry) -> set[str]:
    return variant.method.varied_settings.keys() - full.method.varied_settings.keys()


def _heading(setting: str) -> str:
    return f"setting {setting}" if setting in _COLUMNS else setting


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "✓" if value else "✗"
    text = ", ".join(map(str, value)) or "–" if isinstance(value, list) else str(value)
    return without_folders(text)


def ablation_tables(experiment: Experiment) -> Iterator[ReportTable]:
    """One for each setting in which alone some entries differ, on the runs that they share."""
    methods = {entry.method.name for entry in experiment.main_entries}
    entries = [entry for entry in experiment.entries if entry.method.name in methods]
    for name in sorted({name for entry in entries for name in entry.method.varied_settings}):
        rest = {e: e.method.identity(but=name) for e in entries if name in e.method.settings}
        kin = grouped(rest, rest.get).values()
        yield ReportTable(
            _PAPERS_ABLATIONS.get(name, "ablation_") + slug(name),
            f"{experiment.title}: the setting {name}",
            f"{explained(experiment.metrics)} Means and sample standard deviations over seeds.",
            [row for own in kin for row in _ablation_rows(name, own, experiment.all_metrics)],
        )


def _ablation_rows(name: str, entries: list[Entry], metrics: Sequence[Metric]) -> Rows:
    def value(entry: Entry) -> Any:
        own = entry.method.settings[name]
        return own if type(own) in (int, float) else without_folders(str(own))

    entries = sorted(entries, key=lambda entry: (isinstance(value(entry), str), value(entry)))
    unchanged = (entry.label for entry in entries if name not in entry.method.varied_settings)
    method, rows = next(unchanged, label_of(entries[0].method, name)), []
    for split, shots in sorted({key[:2] for entry in entries for key in entry.runs}):
        held = {e: {key for key in e.runs if key[:2] == (split, shots)} for e in entries}
        held = {entry: keys for entry, keys in held.items() if keys}
        if len(held) > 1 and (shared := set.intersection(*held.values())):
            naming = {"method": method, "split": split, "shots": shots, "setting": name}
            for entry in held:
                scores = spreads(metrics, entry.results(shared))
                rows.append(naming | {"value": value(entry)} | scores)
    return rows
