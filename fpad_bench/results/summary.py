"""One result in a few lines and a small table, for the terminal and for notebooks."""

from html import escape

from fpad_bench.common.errors import examples
from fpad_bench.metrics.scores import THUMOS14_TIOU, Scores
from fpad_bench.protocol.tracks import CUSTOM
from fpad_bench.results.result import Result

_SHOWN = (0.3, 0.5, 0.75)


def heading_lines(result: Result) -> list[str]:
    spec, features, leakage = result.episodes, result.features, result.leakage
    dataset = f"{result.dataset} (synthetic)" if result.synthetic else result.dataset
    kind = "development" if spec.queries == "training" else "test"
    facts = [
        f"{spec.ways}-way {spec.shots}-shot" if spec.shots else f"zero-shot, {spec.ways} classes",
        f"seed {spec.seed}",
        f"{spec.count + spec.negatives:,} {kind} episodes ({spec.fingerprint[:12]})",
    ]
    if result.track == CUSTOM:
        facts.append("a custom track")
    if result.origin == "self-reported":
        facts.append("self-reported")
    reason = examples(leakage.overlapping) or "; ".join(leakage.doubts)
    lines = [
        f"{result.method.name} on {dataset}, {result.split.name}: {', '.join(facts)}",
        f"Features: {features.name} ({features.backbone})" if features else "Features: none",
        f"Leakage: {leakage.label} ({reason})" if reason else f"Leakage: {leakage.label}",
    ]
    if (training := result.training) and (lost := sum(training.lost.values())):
        worst = sorted(training.lost, key=training.lost.__getitem__, reverse=True)
        lines.append(
            f"Training: {lost:,} of {lost + training.instances:,} base instances were lost with "
            f"the time of other classes ({examples((f'{n} {training.lost[n]}' for n in worst), 3)})"
        )
    if result.usage:
        lines.append(f"Used: {', '.join(f'{n:,} {name}' for name, n in result.usage.items())}")
    if not result.method.repeatable:
        lines.append("The method's answers do not repeat: another run can score differently.")
    return lines


def score_columns(scores: Scores) -> dict[str, float]:
    averages = {"0.3:0.7": scores.mean_over(THUMOS14_TIOU), "0.5:0.95": scores.average_map}
    return {f"@{threshold}": scores.at(threshold) for threshold in _SHOWN} | averages


def score_rows(result: Result) -> dict[str, dict[str, float]]:
    """Fractions, by metric and column."""
    metrics = result.metrics
    named = {"pooled": metrics.pooled, "positives": metrics.positives, "episode": metrics.episode}
    return {name: score_columns(scores) for name, scores in named.items() if scores}


def summary_html(result: Result) -> str:
    import pandas as pd

    table = (100 * pd.DataFrame(score_rows(result)).T).rename_axis(columns="mAP in %")
    heading = "<br>".join(map(escape, heading_lines(result)))
    return f"<p>{heading}</p>{table.to_html(float_format='{:.1f}'.format)}"
