"""What the project found about leakage: the retrieval study, and all studies side by side."""

from collections.abc import Iterator, Sequence
from typing import Any

from fpad_bench.metrics.intervals import Estimate
from fpad_bench.report.grouping import grouped
from fpad_bench.report.leakage.own_studies import OWN_STUDIES
from fpad_bench.report.leakage.paired import full_leaks_and_controls
from fpad_bench.report.leakage.study import Study
from fpad_bench.report.sections import Exhibit, Section
from fpad_bench.report.tables import ReportTable, percent
from fpad_bench.results.retrieval import LeakageMeasurement, load_leakage, published_folder

# The folders of the retrieval study's analyses. The first is the main one.
_ANALYSES = {
    "stills": "Retrieval",
    "stills-matcher": "Retrieval, seen classes by our matcher",
    "clips": "Retrieval, with motion",
}
_QUESTION = (
    "Leakage means that a backbone was pretrained on the very classes that a test calls new. To "
    "see if that lifts scores, we compared backbones at one-shot retrieval: each picture has to "
    "find others of its class. X-CLIP was trained on Kinetics-400, which holds most of UCF101's "
    "classes, by the labels of TruZe (Gowda et al., 2021)."
)
_FIGURE = (
    "Left: each backbone's score on the classes that X-CLIP has seen, and on the others. Right: "
    "the extra gain, which is how much further the first backbone is ahead on the seen classes "
    "than on the others. A control compares two backbones that were not trained on Kinetics-400, "
    "so its interval should hold 0. The study uses still pictures, and measures retrieval and not "
    "detection."
)
_SIDE_BY_SIDE = (
    "Effects on mAP in points, with 95% intervals. For retrieval, the effect is X-CLIP's extra "
    "gain over another backbone. For detection, it is the score of backbones that saw all the "
    "novel classes, minus that of backbones that saw none. An effect is significant if its "
    "interval lies above 0. A control should show no difference."
)


def headline() -> str:
    """The main result in two sentences, for the top of the page."""
    found = load_leakage(published_folder())
    effects, controls = _contrasts(found)
    values = [one.value for one in effects]
    return (
        f"In retrieval on {found.title}, {found.contrasts[0].seen_by} gains {percent(min(values))} "
        f"to {percent(max(values))} points more on the classes that it was pretrained on than on "
        f"others. But {_differing(controls)} controls differs too."
    )


def overview(studies: Sequence[Section]) -> Section:
    """`studies` are those of the report."""
    main = load_leakage(published_folder())
    rows = [
        _row(name, found.title, len(found.items), *_contrasts(found))
        for analysis, name in _ANALYSES.items()
        for found in [load_leakage(published_folder(analysis))]
    ]
    held = [(own, one) for own in OWN_STUDIES for one in studies if one.own_study == own]
    for own, section in held:
        rows += _detection_rows(own.name, own.data, Study("", list(section.replaces)))
    caption = _SIDE_BY_SIDE
    if {own for own, _ in held} != {*OWN_STUDIES}:
        caption += " A report made with --all has the studies of detection too."
    figure = ReportTable("retrieval", main.title, " ".join([_FIGURE, *main.notes]), [])
    return Section(
        "Does pretraining on the novel classes lift scores?",
        [_QUESTION, main.summary],
        name="What we found",
        folder="leakage",
        exhibits=[
            Exhibit(figure, shown=False, drawn=published_folder() / "figures" / "leakage"),
            Exhibit(
                ReportTable("studies", "Our studies side by side", caption, rows, compact=True)
            ),
        ],
    )


def _contrasts(found: LeakageMeasurement) -> tuple[list[Estimate], list[Estimate]]:
    """The extra gains, and the controls."""
    effects, controls = (
        [one.extra for one in found.contrasts if one.extra and one.is_control == is_control]
        for is_control in (False, True)
    )
    return effects, controls


def _detection_rows(name: str, data: str, study: Study) -> Iterator[dict[str, Any]]:
    found = full_leaks_and_controls(study)
    for own in grouped(found, lambda pair: pair[0].method_key).values():
        method, classes = own[0][0].entry.method, len(own[0][0].first.split.novel)
        effects = [difference for first, difference in own if first.seen]
        controls = [difference for first, difference in own if not first.seen]
        if effects:
            words = f"{name}, detection by {method.name} (revision {method.revision})"
            yield _row(words, data, classes, effects, controls)


def _row(
    study: str, data: str, classes: int, effects: Sequence[Estimate], controls: Sequence[Estimate]
) -> dict[str, Any]:
    ordered = sorted(effects, key=lambda one: one.value)
    return {
        "study": study,
        "data": data,
        "classes": classes,
        "smallest effect": ordered[0],
        "largest effect": ordered[-1],
        "significant effects": f"{sum(one.low > 0 for one in effects)} of {len(effects)}",
        "controls that differ": _differing(controls) if controls else "no control",
    }


def _differing(controls: Sequence[Estimate]) -> str:
    return f"{sum(one.significant for one in controls)} of {len(controls)}"
