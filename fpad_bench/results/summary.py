"""One result in a few lines and a small table, for the terminal and for notebooks."""

from collections.abc import Iterator, Mapping
from html import escape
from statistics import fmean

from fpad_bench.common.errors import examples
from fpad_bench.methods.registry import WRAPPERS
from fpad_bench.metrics.scores import Scores
from fpad_bench.protocol.benchmarks import BENCHMARKS
from fpad_bench.protocol.leakage import has_no_class_list
from fpad_bench.protocol.tracks import CUSTOM
from fpad_bench.results.conditions import AVERAGES, tiou_name
from fpad_bench.results.document import Document

_SHOWN = (0.3, 0.5, 0.75)


def heading_lines(result: Document) -> list[str]:
    spec, features, leakage = result.episodes, result.features, result.leakage
    conditions = result.conditions
    dataset = f"{result.dataset} (synthetic)" if result.synthetic else result.dataset
    kind = "development" if spec.queries == "training" else "test"
    facts = [
        f"{spec.ways}-way {spec.shots}-shot"
        if spec.shots
        else f"{spec.track}, {spec.ways} classes",
        f"seed {spec.seed}",
        f"{spec.count + spec.negatives:,} {kind} episodes ({spec.fingerprint[:12]})",
    ]
    if conditions.track == CUSTOM:
        facts.append("a custom track, not comparable with the boards")
    if conditions.shortened:
        facts.append(f"comparable only within {conditions.shortened}")
    facts += conditions.marks
    reason = examples(leakage.overlapping) or "; ".join(leakage.doubts)
    lines = [
        f"{result.method.name} on {dataset}, {result.split.name}: {', '.join(facts)}",
        f"Features: {features.name} ({features.backbone})" if features else "Features: none",
        f"Leakage: {leakage.label} ({reason})" if reason else f"Leakage: {leakage.label}",
        *(f"  {line}" for line in leakage_lines(result)),
    ]
    if result.training and result.training.dataset:
        left_out = examples(result.training.left_out) or "none"
        lines.append(
            f"Trained on {result.training.dataset}. Classes left out, as they overlap the novel "
            f"ones: {left_out}"
        )
    if (training := result.training) and (lost := sum(training.lost.values())):
        worst = sorted(training.lost, key=training.lost.__getitem__, reverse=True)
        lines.append(
            f"Training: {lost:,} of {lost + training.instances:,} base instances were cut out with "
            f"the time of other classes ({examples((f'{n} {training.lost[n]}' for n in worst), 3)})"
        )
    if result.usage:
        lines.append(f"Used: {in_counts(result.usage)}")
    if not result.method.repeatable:
        lines.append("The method's answers do not repeat: another run can score differently.")
    return lines


def in_counts(usage: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in usage.items())


def leakage_lines(result: Document) -> list[str]:
    """What an overlap is worth in this run, or what would settle a status of unknown."""
    if result.leakage.status == "overlapping":
        return [_seen_and_unseen(result)]
    return list(_what_would_settle(result)) if result.leakage.label == "unknown" else []


def _seen_and_unseen(result: Document) -> str:
    leakage, kind, tiou = result.leakage, result.rules.metrics[0], result.ranking_tiou
    scores = result.metrics[kind]
    aps = {name: scores.of_class(name).mean_over(tiou) for name in scores.per_class}
    seen = [ap for name, ap in aps.items() if name in leakage.overlapping]
    others = [ap for name, ap in aps.items() if name not in leakage.overlapping]
    if not (seen and others):
        return f"{'Every' if seen else 'No'} scored class was seen in pretraining."
    unseen = "unseen" if leakage.relations.keys() >= aps.keys() else "not known to be seen"
    return (
        f"{kind} mAP@{tiou_name(tiou)}: {100 * fmean(seen):.1f} on the {len(seen)} seen in "
        f"pretraining, {100 * fmean(others):.1f} on the {len(others)} {unseen}. Classes also "
        "differ in difficulty; `fpad-bench leakage` tells the two apart."
    )


def _what_would_settle(result: Document) -> Iterator[str]:
    features = result.features.pretrained_on if result.features else []
    undeclared = "unknown" in result.method.pretrained_on
    if undeclared and result.method.address in WRAPPERS:
        yield (
            "To settle it, say what the model was trained on: add --set pretrained_on=NAME, or "
            "--set 'pretrained_on=[]' if it has no pretrained weights."
        )
    elif undeclared:
        yield (
            "To settle it, declare what the method's own weights were trained on, as in "
            '`pretrained_on = ("kinetics400",)`, or `pretrained_on = ()` if it brings none.'
        )
    if result.origin != "harness" and not result.method.address and "unknown" in features:
        yield "To settle it, give `score` the method's --features and its --pretrained-on."
    elif any(map(has_no_class_list, features)):
        yield (
            "Nothing can be ruled out on these features, as their pretraining has no class list. "
            "If you know that list, set `pretrained_on` in their features.json. If not, use "
            "features whose classes are known, on a split that is controlled for them."
        )
    elif not undeclared and any(map(has_no_class_list, result.method.pretrained_on)):
        yield "Nothing can settle it for a model that was trained on data without a class list."
    if unreviewed := result.leakage.unreviewed:
        yield (
            f"To settle it, review the novel classes against {examples(unreviewed)}: "
            "`fpad-bench overlap --write-review` writes a draft to confirm."
        )


def shortness_warning(result: Document) -> str:
    """For a test run with fewer episodes than its track has, unless a benchmark asks for those."""
    spec, full = result.episodes, result.rules.episodes or 0
    if spec.count >= full or spec.queries != "test" or result.benchmark:
        return ""
    short = [one for one in BENCHMARKS.values() if one.episodes]
    lite = max(short, key=lambda one: (one.dataset == result.dataset, one.track == spec.track))
    return (
        f"A score on {spec.count:,} episodes is not comparable with one on {full:,}: pooled mAP "
        f"rises as episodes get fewer. For a short run with a board, use --benchmark {lite.name}."
    )


def score_columns(scores: Scores) -> dict[str, float]:
    averages = {tiou_name(tiou): scores.mean_over(tiou) for tiou in AVERAGES}
    return {f"@{threshold}": scores.at(threshold) for threshold in _SHOWN} | averages


def score_rows(result: Document) -> dict[str, dict[str, float]]:
    """Fractions, by metric and column: the track's metrics, and then any that add to them."""
    named = result.metrics.named
    shown = {name: named[name] for name in result.rules.metrics if name in named}
    shown |= {name: one for name, one in named.items() if one not in shown.values()}
    return {name: score_columns(scores) for name, scores in shown.items()}


def summary_html(result: Document) -> str:
    import pandas as pd

    table = (100 * pd.DataFrame(score_rows(result)).T).rename_axis(columns="mAP in %")
    heading = "<br>".join(map(escape, heading_lines(result)))
    return f"<p>{heading}</p>{table.to_html(float_format='{:.1f}'.format)}"
