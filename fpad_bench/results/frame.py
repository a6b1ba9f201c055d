"""Results as a pandas DataFrame."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import pandas as pd

from fpad_bench.results.analysis import TIOU
from fpad_bench.results.checks import refuse_faulty
from fpad_bench.results.conditions import AVERAGES, Facts, contradictions, tiou_name
from fpad_bench.results.files import Places, find_runs, published_runs
from fpad_bench.results.result import Result, Run


def load_results(
    paths: Places = (), *, published: bool = False, per_class: bool = False
) -> pd.DataFrame:
    """A tidy table of results, with one row a run; of a repeated run, your newest.

    Args:
        paths: Result files, or folders that hold them.
        published: Add the published results.
        per_class: One row for each novel class of each run, with that class's AP.

    Returns:
        Columns that say what was run; `score`, which the run's track ranks by; and for each
        metric, such as `pooled` or `episode`, its mAP at tIoU 0.5 under that name, at
        the other thresholds as in `pooled@0.7`, and its means `pooled@0.3:0.7` and
        `pooled@0.5:0.95`. Scores are fractions. Average only rows with the same `entry`: they
        share the method, its settings, the data and the kind of episode. A board's figure is the
        mean of one entry's rows with the same `benchmark` and `shots`.
    """
    runs = find_runs(paths) if paths or not published else []
    refuse_faulty(runs)
    shipped = published_runs() if published else []
    ordered = [*shipped, *sorted(runs, key=lambda run: (run.result.created, run.result.id))]
    newest = {
        (entry, run.result.key): run
        for entry, run in zip(_entries([run.result for run in ordered]), ordered, strict=True)
    }
    rows = (_rows(newest[key], key[0], per_class) for key in sorted(newest))
    return pd.DataFrame(chain.from_iterable(rows))


def _entries(results: Sequence[Result]) -> Iterator[str]:
    """A run whose annotations or classes contradict an earlier run's goes to another entry."""
    versions: dict[str, list[Facts]] = {}
    for result in results:
        known, facts = versions.setdefault(result.entry, []), result.data_facts
        fitting = (number for number, one in enumerate(known) if not contradictions(facts, one))
        number = next(fitting, len(known))
        if number == len(known):
            known.append({})
        known[number] |= facts
        yield f"{result.entry[:12]} #{number + 1}" if number else result.entry[:12]


def _rows(run: Run, entry: str, per_class: bool) -> Iterator[dict[str, Any]]:
    result, spec = run.result, run.result.episodes
    facts = {
        "benchmark": benchmark.name if (benchmark := result.benchmark) else None,
        "dataset": result.dataset,
        "train_on": result.trained_on,
        "track": result.track,
        "features": result.features.name if result.features else None,
        "split": result.split.name,
        "family": result.family,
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
    result = run.result
    named = result.metrics.named
    if name is not None:
        named = {kind: one.of_class(name) for kind, one in named.items() if name in one.per_class}
    ranking = named.get(result.rules.metrics[0])
    columns = {"score": ranking.mean_over(result.ranking_tiou) if ranking else None}
    for kind, scores in named.items():
        columns[kind] = scores.at(TIOU)
        columns |= {f"{kind}@{tiou_name(tiou)}": scores.mean_over(tiou) for tiou in AVERAGES}
        columns |= {f"{kind}@{t}": scores.at(t) for t in scores.tiou if t != TIOU}
    return columns
