"""Leaderboards: an experiment's entries on one number of shots and one set of splits, ranked."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

from fpad_bench.common.errors import examples
from fpad_bench.common.hashing import digest
from fpad_bench.metrics.intervals import Estimate, Sample, estimate
from fpad_bench.protocol.benchmarks import Benchmark
from fpad_bench.protocol.tracks import CUSTOM
from fpad_bench.report.boards.entries import Entry
from fpad_bench.report.boards.experiments import Experiment
from fpad_bench.report.boards.metric import EPISODE, POOLED, Metric
from fpad_bench.report.grouping import by_split, grouped
from fpad_bench.report.tables import Score
from fpad_bench.report.words import in_natural_order, shots_name, slug, splits_name
from fpad_bench.results.conditions import RunKey
from fpad_bench.results.result import Result, Run
from fpad_bench.splits.families import published_members

# The splits of a larger family get no boards of their own.
_MOST_SINGLE_BOARDS = 3


@dataclass(eq=False)
class Row:
    """An entry's runs on `keys`. It is `comparable` if those are the board's.

    A `variant` changes settings of another row's method. A `tuned` one is among several
    configurations that were tested, and not the default. `lacks` makes a row incomplete.
    """

    entry: Entry
    keys: set[RunKey]
    comparable: bool = True
    variant: bool = False
    tuned: bool = False
    lacks: str = ""
    rank: int | None = None
    _samples: dict[Metric, list[Sample]] = field(default_factory=dict)

    @cached_property
    def results(self) -> list[Result]:
        return self.entry.results(self.keys)

    @property
    def runs(self) -> list[Run]:
        return [self.entry.runs[key] for key in sorted(self.keys)]

    def samples(self, metric: Metric, keys: set[RunKey]) -> list[Sample]:
        """One for each split."""
        if keys != self.keys:
            return list(map(metric.sample, by_split(self.entry.results(keys))))
        if metric not in self._samples:
            self._samples[metric] = list(map(metric.sample, by_split(self.results)))
        return self._samples[metric]

    def minus(self, other: "Row", metric: Metric) -> Estimate | None:
        """The paired difference, on the runs that both have."""
        if not (keys := self.keys & other.keys):
            return None
        pairs = self.samples(metric, keys), other.samples(metric, keys)
        return estimate(list(map(Sample.minus, *pairs)))


@dataclass(eq=False)
class Board:
    """Comparable rows are scored on exactly `keys`, which may lack some of the `wanted` splits.

    A board `is_part` if a wider one holds it. It has a `benchmark` if `keys` are all of its runs.
    """

    experiment: Experiment
    shots: int
    wanted: list[str]
    keys: set[RunKey]
    rows: list[Row]
    benchmark: Benchmark | None = None
    is_part: bool = False

    @property
    def splits(self) -> list[str]:
        return in_natural_order(key.split for key in self.keys)

    @property
    def splits_name(self) -> str:
        return splits_name(self.splits)

    @property
    def title(self) -> str:
        return f"{self.splits_name}, {shots_name(self.shots)}"

    @property
    def file_name(self) -> str:
        is_long = len(self.wanted) > _MOST_SINGLE_BOARDS
        name = splits_name(self.wanted).replace("..", "-") if is_long else "-".join(self.wanted)
        # Two odd names could have one slug.
        unique = name if slug(name) == name else f"{slug(name)}-{digest(name)[:6]}"
        return f"{self.shots}shot_{unique}"

    @property
    def tested(self) -> list[Metric]:
        """The metrics that have intervals. The first ranks."""
        ranking = self.experiment.ranking
        return [POOLED, EPISODE] if ranking == POOLED else [ranking]

    @property
    def main_rows(self) -> list[Row]:
        """The comparable rows of the experiment's main entries: as chosen, or the best first."""
        entries = self.experiment.main_entries
        rows = [row for row in self.rows if row.comparable and row.entry in entries]
        is_chosen = self.experiment.chosen_entries is not None
        return sorted(rows, key=lambda row: entries.index(row.entry)) if is_chosen else rows

    def reads_names(self, row: Row) -> bool:
        """Whether it reads class names where not all methods do."""
        return row.entry.method.uses_text and self.shots > 0

    def is_reference(self, row: Row) -> bool:
        """Whether the harness ran it, on a board of self-reported entries."""
        return self.experiment.conditions.self_reported and row.results[0].origin == "harness"

    def holds_own_runs(self, row: Row) -> bool:
        """Whether the user has made some of its runs, in a report with the published results."""
        only_published = row.entry.published - row.entry.reruns.keys()
        return bool(self.experiment.published and row.keys - only_published)

    def is_tucked_away(self, row: Row) -> bool:
        """Whether it is a published variant, which people see only if they ask for it."""
        return row.variant and bool(row.entry.published) and not self.holds_own_runs(row)

    def groups(self) -> list[list[Row]]:
        """The rows that are ranked together: those that do not read class names, and the rest."""
        return [[row for row in self.rows if self.reads_names(row) == r] for r in (False, True)]

    def score(self, row: Row, metric: Metric) -> Score | None:
        score = metric.spread(row.results)
        if score is None or metric not in self.tested:
            return score
        found = estimate(row.samples(metric, row.keys))
        return Score(score.value, score.sd, max(found.low, 0.0), min(found.high, 1.0))

    def pairs(self) -> Iterator[tuple[Row, Row]]:
        """The rows that are tested against each other. A variant meets only its own method."""
        for group in self.groups():
            for first, second in combinations([row for row in group if row.comparable], 2):
                is_kin = first.entry.method.name == second.entry.method.name
                if first.variant + second.variant <= is_kin:
                    yield first, second


def split_families(experiment: Experiment) -> dict[str, list[str]]:
    """The splits at hand by family, in the track's order."""
    declared, results = experiment.conditions.rules.splits, experiment.on_split
    families = grouped(in_natural_order(results), lambda name: results[name].family)
    order = [name for name in declared if name in families] + sorted(families.keys() - {*declared})
    return {name: families[name] for name in order}


def boards_of(experiment: Experiment) -> list[Board]:
    """For each family and number of shots, a board of all its splits and then one of each."""
    held = {key[:2] for entry in experiment.entries for key in entry.runs}
    boards = []
    for family, names in split_families(experiment).items():
        whole = {*names, *published_members(experiment.conditions.dataset, family)}
        for shots in sorted({shots for split, shots in held if split in names}):
            own = [name for name in names if (name, shots) in held]
            has_singles = len(whole) <= _MOST_SINGLE_BOARDS
            wide = board_of(experiment, shots, whole)
            has_whole = len(wide.splits) > 1 or not has_singles
            if has_whole:
                boards.append(wide)
            for name in own if has_singles else ():
                boards.append(board_of(experiment, shots, [name]))
                boards[-1].is_part = has_whole
    return boards


def board_of(experiment: Experiment, shots: int, splits: Collection[str]) -> Board:
    benchmark = _benchmark_of(experiment, shots, splits)
    seeds = (benchmark or experiment.conditions.rules).seeds
    wanted = {RunKey(split, shots, seed) for split in splits for seed in seeds}
    held = {
        entry: keys
        for entry in experiment.entries
        if (keys := {key for key in entry.runs if key.shots == shots and key.split in splits})
    }
    is_filled = any(wanted <= keys for entry, keys in held.items() if not entry.blind)
    shared = wanted if benchmark and is_filled else _shared_keys(held, wanted)
    rows = []
    for entry, keys in held.items():
        variant, comparable = entry.varies(held), shared <= keys
        is_own = experiment.published and not entry.published
        if comparable or not variant or len(splits) == 1 or is_own:
            lacks = runs_name((wanted | shared) - keys, seeds)
            shown = shared if comparable else keys
            rows.append(Row(entry, shown, comparable, variant, entry.is_tuned(held), lacks))
    value = {row: score.value for row in rows if (score := experiment.ranking.spread(row.results))}
    rows.sort(key=lambda row: (not row.comparable, -value[row]))
    board = Board(experiment, shots, in_natural_order(splits), shared, rows)
    if benchmark and shared == wanted and set(splits) == set(benchmark.splits):
        board.benchmark = benchmark
    for group in board.groups():
        ranked = [row for row in group if row.comparable and not row.tuned]
        ranked = [row for row in ranked if not board.is_reference(row)]
        for row in ranked:
            row.rank = 1 + sum(value[other] > value[row] for other in ranked)
    return board


def _benchmark_of(experiment: Experiment, shots: int, splits: Collection[str]) -> Benchmark | None:
    """The one that the runs on these splits belong to."""
    results = (run.result for run in experiment.runs)
    own = (one for one in results if one.split.name in splits and one.episodes.shots == shots)
    return next(own).benchmark_at_any_seed if experiment.conditions.track != CUSTOM else None


def _shared_keys(held: dict[Entry, set[RunKey]], wanted: set[RunKey]) -> set[RunKey]:
    """As much of the track as any entry has, and then what most entries have."""
    sighted = [entry for entry in held if not entry.blind and not entry.varies(held)]
    offers = [held[entry] for entry in sighted] or list(held.values())
    # What the user adds never changes a published figure.
    published = [held[entry] & entry.published for entry in sighted or held]
    offers = list(filter(None, published)) or offers
    return max(
        offers + [keys & wanted for keys in offers if keys & wanted],
        key=lambda keys: (len(keys & wanted), sum(keys <= one for one in offers), len(keys)),
    )


def runs_name(keys: Collection[RunKey], seeds: tuple[int, ...] = ()) -> str:
    """As in `randomSplit1..3 seed 0`. Where a split has just these `seeds`, they go unsaid."""
    on_split = grouped(sorted(keys), lambda key: key.split)
    parts = []
    for own, splits in grouped(on_split, lambda s: tuple(key.seed for key in on_split[s])).items():
        noun = "seeds" if len(own) > 1 else "seed"
        parts.append(splits_name(splits) + ("" if own == seeds else f" {noun} {examples(own)}"))
    return "; ".join(parts)
