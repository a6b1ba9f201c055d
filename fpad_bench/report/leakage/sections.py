"""What a report says about leakage: of one experiment, and in studies of several."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from statistics import fmean

from fpad_bench.report.boards.experiments import Experiment
from fpad_bench.report.grouping import grouped
from fpad_bench.report.leakage import by_overlap, figures, gains, paired
from fpad_bench.report.leakage.own_studies import own_study_of
from fpad_bench.report.leakage.split_gap import gap_table
from fpad_bench.report.leakage.study import Study, is_repeat, metrics_of, studies_of
from fpad_bench.report.sections import Exhibit, Section
from fpad_bench.report.tables import percent
from fpad_bench.report.words import shots_name

_PAIRED = (
    "Backbones named NAME-seedN repeat one pretraining with several seeds. They are compared on "
    "the same episodes, by how many of the novel classes they saw."
)
_MOST_ROWS_SHOWN = 12


def leakage_section(experiment: Experiment) -> Section:
    """The page shows it with the experiment's boards, unless it is empty."""
    section = Section("scores by overlap with pretraining")
    section.add(
        gap_table(experiment), partial(figures.split_gap, metrics_of(experiment)), show=True
    )
    alone = Study(experiment.title, [experiment])
    section.add(by_overlap.class_table(alone), figures.class_ap)
    section.add(by_overlap.overlap_table(alone), figures.against_overlap)
    return section


def study_sections(experiments: Sequence[Experiment]) -> list[Section]:
    """Those in which some method ran the same episodes on two backbones, or that replace boards."""
    every = map(_study_section, studies_of(experiments))
    sections = [section for section in every if section.exhibits]
    names = Counter(section.name for section in sections)
    for section in sections:
        if names[section.name] > 1:
            section.name = section.title
    return sections


def _study_section(study: Study) -> Section:
    conditions = study.experiments[0].conditions
    about = own_study_of([run for one in study.experiments for run in one.runs])
    if about:
        study = study._replace(title=f"{about.name} on {about.data}, {conditions.episodes_name}")
    replaces = [one for one in study.experiments if about or is_repeat(one)]
    kind = "paired backbones" if replaces else "backbones"
    section = Section(
        study.title,
        text=[about.text if about else _PAIRED, *_blind_scores(study)] if replaces else [],
        name=about.name if about else f"{conditions.dataset_name}: {kind}",
        folder=f"{conditions.dataset}-backbones",
        replaces=replaces,
        own_study=about,
    )
    revisions = (text for one in study.experiments for text in one.earlier_revisions(one.entries))
    section.text = [*section.text, *dict.fromkeys(revisions)]
    metrics, pairs = study.metrics, list(gains.pairs_of(study))
    section.add(
        paired.share_table(study), partial(figures.against_share_seen, metrics[0]), show=True
    )
    section.add(paired.paired_table(study), partial(figures.paired_backbones, metrics), show=True)
    section.add(gains.extra_gain_table(study, pairs))
    section.add(gains.class_gain_table(study, pairs), figures.class_gains)
    if section.exhibits or replaces:
        scores, classes = by_overlap.overlap_table(study), by_overlap.class_table(study)
        if all(row["overlap pretraining"] for row in scores.rows):
            section.add(scores, figures.against_overlap)
            section.add(classes, figures.class_ap)
        else:
            is_short = len(scores.rows) <= _MOST_ROWS_SHOWN
            section.exhibits += Exhibit(scores, shown=is_short), Exhibit(classes, shown=False)
    return section


def _blind_scores(study: Study) -> Iterator[str]:
    """A study has no boards, on which `blind` would show what its scores are worth."""
    metric = study.metrics[0]
    entries = (entry for one in study.experiments for entry in one.main_entries if entry.blind)
    runs = {(entry.label, *key): run.result for entry in entries for key, run in entry.runs.items()}
    for (label, split, shots), keys in grouped(sorted(runs), lambda key: key[:3]).items():
        score = percent(fmean(metric.of(runs[key]) for key in keys))
        yield f"On {split}, {shots_name(shots)}, {label} scores {score} ({metric.heading})."
