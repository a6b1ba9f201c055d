"""What a report says about leakage: of one experiment, and in studies of several."""

from collections.abc import Sequence

from fpad_bench.report import leakage, leakage_figures
from fpad_bench.report.experiments import Experiment
from fpad_bench.report.sections import Section


def leakage_section(experiment: Experiment) -> Section:
    """The page shows it beside the experiment's boards, unless it is empty."""
    section = Section("Leakage")
    section.add(leakage.gap_table(experiment), leakage_figures.split_gap, show=True)
    for study in leakage.studies_of([experiment]):
        _add_study(section, study)
    return section


def study_sections(experiments: Sequence[Experiment]) -> list[Section]:
    sections = []
    for study in leakage.studies_of(experiments):
        if len(study.experiments) > 1:
            conditions = study.experiments[0].conditions
            section = Section(
                study.title,
                name=f"{conditions.dataset_name}: backbones",
                folder=f"{conditions.dataset}-backbones",
                replaces=list(filter(leakage.is_repeat, study.experiments)),
            )
            _add_study(section, study)
            sections.append(section)
    return sections


def _add_study(section: Section, study: leakage.Study) -> None:
    section.add(leakage.backbone_table(study), leakage_figures.paired_backbones, show=True)
    section.add(leakage.class_table(study), leakage_figures.class_ap)
    section.add(leakage.share_table(study), leakage_figures.against_overlap)
