"""Which results a report holds: the user's, and the published ones on the same boards."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from fpad_bench.common.errors import UserError
from fpad_bench.protocol.benchmarks import BENCHMARKS, Benchmark, find_benchmark
from fpad_bench.report.paper.selection import Selection
from fpad_bench.report.words import splits_name
from fpad_bench.results.files import Places, find_runs, is_of_a_study, published_runs
from fpad_bench.results.result import Run
from fpad_bench.splits.families import family_of


class Sources(NamedTuple):
    """`newest` is each method's newest published revision, on any board."""

    own: list[Run]
    published: list[Run]
    newest: Mapping[str, int] = {}


def gather(results: Places, published: bool) -> Sources:
    """A copy of a published result is that result, and not a rerun of it."""
    places = [results] if isinstance(results, str | Path) else list(results)
    if not published:
        if not places:
            raise UserError("Give result files or folders, or --published.")
        return Sources(find_runs(places), [])
    places = [one for one in places if not _is_empty(Path(one).expanduser())]
    given = find_runs(places) if places else []
    theirs = {(run.result.id, run.result.created): run for run in published_runs()}
    own = []
    for run in given:
        original = theirs.get((run.result.id, run.result.created))
        if not original or original.result != run.result:
            own.append(run)
    methods = (run.result.method for run in theirs.values())
    revisions = sorted((one.name, one.revision) for one in methods if one.revision is not None)
    return Sources(own, list(theirs.values()), dict(revisions))


def _is_empty(place: Path) -> bool:
    return place.is_dir() and not any(place.rglob("*.json"))


def in_scope(sources: Sources, selection: Selection) -> Sources:
    """Without results of the user's, and without a benchmark, all that is published."""
    if selection.benchmarks:
        return _of_benchmarks(sources, list(map(find_benchmark, selection.benchmarks)))
    if selection.everything or not sources.own:
        return sources
    boards = _touched(sources.own, selection)
    # A method's published ablations matter only to whoever names them or has variants of it.
    varied = {one.method.name for one, _ in sources.own if one.method.varied_settings}

    def is_wanted(run: Run) -> bool:
        benchmark, method = run.result.benchmark, run.result.method
        is_named = any(text.startswith(f"{method.name} (") for text in selection.methods)
        return (
            bool(benchmark and (benchmark.name, run.result.episodes.shots) in boards)
            and (not method.varied_settings or method.name in varied or is_named)
            and not is_of_a_study(run)
        )

    return sources._replace(published=list(filter(is_wanted, sources.published)))


def _of_benchmarks(sources: Sources, named: Sequence[Benchmark]) -> Sources:
    own, published = (
        [run for run in runs if run.result.benchmark in named]
        for runs in (sources.own, sources.published)
    )
    if not (own or published):
        raise UserError(f"No result is of {' or '.join(one.name for one in named)}.")
    return Sources(own, [run for run in published if not is_of_a_study(run)], sources.newest)


def _touched(own: Sequence[Run], selection: Selection) -> set[tuple[str, int]]:
    """Benchmarks and shots: those of the runs, and those that a paper's tables ask for."""
    asked = {name.casefold() for name in selection.splits}
    tracks = {(result.dataset, result.episodes.track) for result, _ in own}
    boards = {
        (benchmark.name, shots)
        for result, _ in own
        if (benchmark := result.benchmark_at_any_seed)
        for shots in (result.episodes.shots, *selection.shots)
    }
    for one in BENCHMARKS.values():
        names = {*one.splits, *map(family_of, one.splits), splits_name(one.splits)}
        is_asked = asked & {name.casefold() for name in names} and not one.episodes
        if is_asked and (one.dataset, one.track) in tracks:
            boards |= {(one.name, shots) for shots in selection.shots or one.shots}
    return boards
