"""Deriving again all that a result states and that follows from the rest of it."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

import msgspec
import numpy as np
from msgspec.structs import asdict, replace

from fpad_bench.common.documents import schema_faults
from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.locations import bundled
from fpad_bench.metrics.kinds import METRICS, resolved
from fpad_bench.metrics.scores import THRESHOLDS, Scores
from fpad_bench.metrics.segments import Indices
from fpad_bench.protocol.episodes import EpisodeSpec, fingerprint_of
from fpad_bench.results.analysis import REPLICATE_STEP, REPLICATED, TIOU, assess
from fpad_bench.results.files import published_on_split
from fpad_bench.results.published_splits import published_under_its_name
from fpad_bench.results.record import load_record
from fpad_bench.results.result import Result, Run, id_of

_TOLERANCE = 1e-9
_FILE_NAME = re.compile(r".*-(\d+)shot-seed(\d+)-([0-9a-f]{12})")


def faults_of(runs: Sequence[Run]) -> list[str]:
    """What the JSON files alone show to be wrong, each with its file's path."""
    faults = [f"{run.path}: {fault}." for run in runs for fault in _own_faults(run)]
    first: dict[object, Run] = {}
    # The id of version 1 cannot be derived again, but published episodes show an edit too.
    older = {(r.dataset, r.split.name) for r, _ in runs if not r.inputs_hash}
    known = (run for place in sorted(older) for run in published_on_split(*place, "blind"))
    for run in [*known, *runs]:
        spec = run.result.episodes
        other = first.setdefault((run.result.dataset, spec.fingerprint), run)
        earlier = other.result.episodes
        # Zero-shot episodes are the same for every seed, and a few others can be so by chance.
        is_seeded = spec.shots and spec.count >= 10
        if spec.shots != earlier.shots or (is_seeded and spec.seed != earlier.seed):
            faults.append(f"{run.path}: has the episodes of {other.path}, of other shots or seed.")
    return [*faults, *_mixed_files(runs)]


def refuse_faulty(runs: Sequence[Run]) -> None:
    if faults := faults_of(runs):
        listed = "\n".join(faults[:10])
        raise UserError(
            f"{len(faults):,} fault(s) in the results, which were edited, damaged or made from "
            f"changing files. Run them again, or leave them out.\n{listed}"
        )


def submission_faults(run: Run) -> list[str]:
    """The slower checks: the published schema, and the predictions if they lie beside it."""
    faults = schema_faults(run.path, bundled("reports") / "result.schema.json")
    if run.path.with_suffix(".npz").exists():
        faults += _prediction_faults(run)
    return [f"{run.path}: {fault}." for fault in faults]


def _mixed_files(runs: Sequence[Run]) -> Iterator[str]:
    """Runs that would be averaged, though a file of their method changed between them."""
    newest: dict[object, Run] = {}
    counted = {
        (one.entry, one.key): Run(one, path)
        for one, path in sorted(runs, key=lambda run: run.result.created)
    }
    for run in sorted(counted.values(), key=lambda run: run.result.created, reverse=True):
        result = run.result
        for name, content in result.files_read.items() if result.method.revision is None else ():
            other = newest.setdefault((result.entry, name), run)
            if other.result.files_read[name] != content:
                yield (
                    f"{run.path}: its method read another {name} than that of {other.path}. "
                    "If that does not matter, give the method a `revision`."
                )


def _own_faults(run: Run) -> Iterator[str]:
    result, spec = run.result, run.result.episodes
    for name, scores in result.metrics.named.items():
        if fault := _score_fault(result, name, scores):
            yield f"metrics.{name} {fault}"
    if (ranks_by := result.rules.metrics[0]) not in result.metrics.named:
        yield f"it lacks the metric {ranks_by}, by which its track ranks"
    if (result.format_version > 1 or result.inputs_hash) and result.id != id_of(result):
        yield "its id does not follow from its method, split, episodes, features and leakage"
    named = _FILE_NAME.fullmatch(run.path.stem)
    if named and (int(named[1]), int(named[2])) != (spec.shots, spec.seed):
        yield "its shots or seed are not those in its file name"
    if not _has_its_examples(result):
        yield "its examples are not episodes of its seed, ways and novel classes"
    published = published_under_its_name(result)
    if published and (published.base, published.novel) != (result.split.base, result.split.novel):
        yield f"its classes are not those of the published split {result.split.name}"
    stated, derived = (
        (one.status, one.level, sorted(one.overlapping))
        for one in (result.leakage, result.derived_leakage())
    )
    if stated != derived:
        yield "its leakage status does not follow from its lineage and its classes' relations"


def _score_fault(result: Result, name: str, scores: Scores) -> str | None:
    rows = [scores.map, *scores.per_class.values()]
    if tuple(scores.tiou) != THRESHOLDS or {*map(len, rows)} != {len(THRESHOLDS)} or len(rows) < 2:
        return "is incomplete"
    values = np.array(rows)
    if not 0 <= values.min() <= values.max() <= 1 + _TOLERANCE:
        return "holds a score outside 0 to 100%"
    kind, split = METRICS.get(name), result.split
    side = (kind.side or "novel") if kind else "all"
    classes = {"novel": split.novel, "base": split.base, "all": split.novel + split.base}[side]
    if strays := scores.per_class.keys() - set(classes):
        return f"scores {examples(sorted(strays))}, which are not among its split's {side} classes"
    averaged = slice(THRESHOLDS.index(TIOU), None)
    mean = values[0, averaged].mean()
    if tuple(scores.average_over) != THRESHOLDS[averaged] or not _close(mean, scores.average_map):
        return "has an average_map that is not the mean of its thresholds"
    if kind and not kind.mean and not _close(values[1:].mean(axis=0), values[0]):
        return "has a map that is not the mean of its classes"
    stated = {name: scores.at(TIOU)} if name in REPLICATED else {}
    if name == result.rules.metrics[0] and result.analysis.ranked:
        stated["ranked"] = result.score
    for kept, score in stated.items():
        replicates = result.analysis.replicates(kept)
        slack = np.ptp(replicates) / 2 + 2 * REPLICATE_STEP
        if not replicates.min() - slack <= score <= replicates.max() + slack:
            return "lies far outside its own bootstrap replicates"
    return None


def _prediction_faults(run: Run) -> Iterator[str]:
    result, record = run.result, load_record(run.path)
    base = sorted(result.split.base) if result.rules.offers_base else []
    stated = result.episodes.fingerprint, base
    found = fingerprint_of(record.hashes, result.protocol_version), [*record.base]
    if (offered := _offered(result)) is None:
        fits = set(record.classes) <= set(_classes(result))
    else:
        fits = record.classes == _classes(result) and np.array_equal(offered, record.offered)
    if stated != found or not fits:
        yield "its predictions are of other episodes"
        return
    metrics, analysis = assess(record, result.ranking_tiou, result.rules.metrics[0])
    # Version 1 has no `positives`.
    expected = result.rules.metrics if result.format_version > 1 else ()
    for name in dict.fromkeys([*result.metrics.named, *expected]):
        if name not in METRICS:
            yield f"metrics.{name} cannot be checked, as no metric of that name is declared"
        elif not _close(metrics.named.get(name), result.metrics.named.get(name)):
            yield f"metrics.{name} is not what its predictions score"
    for name in REPLICATED:
        shifts = analysis.replicates(name) - result.analysis.replicates(name)
        if np.abs(shifts).max() > 1.5 * REPLICATE_STEP:
            yield f"analysis.{name} is not what its predictions give"
    for name in ("videos", "errors", "examples"):
        if getattr(analysis, name) != getattr(result.analysis, name):
            yield f"analysis.{name} is not what its predictions give"


def _classes(result: Result) -> list[str]:
    """All that its episodes may offer."""
    return sorted(result.split.novel + (result.split.base if result.rules.offers_base else []))


def _has_its_examples(result: Result) -> bool:
    classes, offered, shown = _classes(result), _offered(result), result.analysis.examples
    if offered is None:
        return all(set(one.classes) <= set(classes) for one in shown)
    return offered.shape[1] == result.episodes.ways and all(
        one.episode < len(offered) and one.classes == [classes[n] for n in offered[one.episode]]
        for one in shown
    )


def _offered(result: Result) -> Indices | None:
    """None if its track needs the annotations to tell."""
    offers, spec = result.rules.offers, replace(result.episodes, fingerprint="")
    return _drawn(offers, tuple(_classes(result)), spec) if offers else None


@cache
def _drawn(offers: str, classes: tuple[str, ...], spec: EpisodeSpec) -> Indices:
    return resolved(offers)(list(classes), spec)


def _close(first: object, second: object) -> bool:
    if isinstance(first, msgspec.Struct) and isinstance(second, msgspec.Struct):
        return _close(asdict(first), asdict(second))
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(_close(first[k], second[k]) for k in first)
    if first is None or second is None:
        return first is second
    one, other = np.asarray(first), np.asarray(second)
    return one.shape == other.shape and np.allclose(one, other, rtol=0, atol=_TOLERANCE)
