"""Results as a pandas DataFrame."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import pandas as pd
from msgspec.structs import asdict, replace

from fpad_bench.metrics.scores import THUMOS14_TIOU
from fpad_bench.results.checks import refuse_faulty
from fpad_bench.results.files import Places, find_runs, published_runs
from fpad_bench.results.result import Result, Run, contradictions
from fpad_bench.splits.families import family_of


def load_results(
    paths: Places = (), *, published: bool = False, per_class: bool = False
) -> pd.DataFrame:
    """A tidy table of results, with one row a run; of a repeated run, your newest.

    Args:
        paths: Result files, or folders that hold them.
        published: Add the published results.
        per_class: One row for each novel class of each run, with that class's AP.

    Returns:
        Columns that say what was run; `score`, which the run's track ranks by; and for each of
        the metrics `pooled`, `episode` and `positives`, its mAP at tIoU 0.5 under that name, at
        the other thresholds as in `pooled@0.7`, and its means `pooled@0.3:0.7` and
        `pooled@0.5:0.95`. Scores are fractions. Average only rows with the same `entry`: they
        share the method, its settings, the data and the kind of episode.
    """
    runs = find_runs(paths) if paths or not published else []
    refuse_faulty(runs)
    shipped = published_runs() if published else []
    ordered = [*shipped, *sorted(runs, key=lambda run: (run.result.created, run.result.id))]
    newest = {
        (entry, run.result.split.name, run.result.episodes.shots, run.result.episodes.seed): run
        for entry, run in zip(_entries([run.result for run in ordered]), ordered, strict=True)
    }
    rows = (_rows(newest[key], key[0], per_class) for key in sorted(newest))
    return pd.DataFrame(chain.from_iterable(rows))


def _entries(results: Sequence[Result]) -> Iterator[str]:
    """A run whose annotations or classes contradict an earlier run's goes to another entry."""
    editions: dict[str, list[dict[object, object]]] = {}
    for result in results:
        known, facts = editions.setdefault(result.entry, []), result.data_facts
        fitting = (number for number, one in enumerate(known) if not contradictions(facts, one))
        number = next(fitting, len(known))
        if number == len(known):
            known.append({})
        known[number] |= facts
        yield f"{result.entry[:12]} #{number + 1}" if number else result.entry[:12]


def _rows(run: Run, entry: str, per_class: bool) -> Iterator[dict[str, Any]]:
    result, spec = run.result, run.result.episodes
    facts = {
        "dataset": result.dataset,
        "track": result.track,
        "features": result.features.name if result.features else None,
        "split": result.split.name,
        "family": family_of(result.split.name),
        "method": result.method.name,
        "shots": spec.shots,
        "seed": spec.seed,
    }
    provenance = {
        "leakage": result.leakage.status,
        "entry": entry,
        "revision": result.method.revision,
        "changed_settings": ", ".join(
            f"{k}={v}" for k, v in result.method.changed_settings.items()
        ),
        "uses_text": result.method.uses_text,
        "ways": spec.ways,
        "episodes": spec.count,
        "negatives": spec.negatives,
        "queries": spec.queries,
        "origin": result.origin,
        "synthetic": result.synthetic,
        "fingerprint": spec.fingerprint,
        "path": str(run.path),
    }
    for name in result.metrics.pooled.per_class if per_class else [None]:
        scores = _scores(run, name)
        if name is not None:
            scores = {"class": name, "relation": result.leakage.relations.get(name)} | scores
        yield facts | scores | provenance


def _scores(run: Run, name: str | None) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for metric, scores in asdict(run.result.metrics).items():
        if scores is None:
            continue
        if name is not None:
            scores = replace(scores, map=scores.per_class[name])
        columns.setdefault("score", scores.mean_over(run.result.ranking_tiou))
        columns[metric] = scores.at(0.5)
        columns[f"{metric}@0.3:0.7"] = scores.mean_over(THUMOS14_TIOU)
        columns[f"{metric}@0.5:0.95"] = scores.mean_over(scores.average_over)
        columns |= {f"{metric}@{t}": scores.at(t) for t in scores.tiou if t != 0.5}
    return columns
