"""The project's own studies of leakage that are made of runs."""

from collections.abc import Sequence
from typing import NamedTuple

from fpad_bench.common.locations import bundled
from fpad_bench.results.result import Run


class OwnStudy(NamedTuple):
    """Its published runs are in `reports/studies/FOLDER`.

    A study with a `split_hash` has a split of its own, by which anyone's rerun is known too.
    """

    name: str
    folder: str
    data: str
    text: str
    split_hash: str = ""

    def holds(self, run: Run) -> bool:
        folder = bundled("reports") / "studies" / self.folder
        return run.result.split.hash == self.split_hash or run.path.is_relative_to(folder)


OWN_STUDIES = (
    OwnStudy(
        "Paired adapters",
        "paired_adapters",
        "THUMOS14",
        "Small supervised adapters over THUMOS14's reference features were each pretrained on 8 "
        "classes, of which 0 to 8 are novel. They learned from half of the training videos, and "
        "the supports come from the other half. The reference features are embedded captions whose "
        "own pretraining is unknown, so this measures only the leak that the adapters add.",
        "4018b682bac4d64e670664cf49f9f1157a7709afe6092dbbeb97c36574ecc972",
    ),
    OwnStudy(
        "Planted leak",
        "planted_leak",
        "toy (synthetic)",
        "Here the truth is known, so this study checks the measures themselves. The data is "
        "synthetic. Small C3Ds were pretrained on all the novel classes (seen), on half of them "
        "(half-seen) or on none (unseen-a and unseen-b). The last two groups are the control: "
        "they differ only by chance.",
    ),
)


def own_study_of(runs: Sequence[Run]) -> OwnStudy | None:
    """The study that all the runs with features were made for."""
    sighted = [run for run in runs if run.result.features]
    return next((one for one in OWN_STUDIES if sighted and all(map(one.holds, sighted))), None)
