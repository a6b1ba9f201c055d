"""The stored outcome of `leakage`: each class's retrieval score, and the extra gains."""

from pathlib import Path
from statistics import fmean
from typing import Literal

import msgspec

from fpad_bench.common.documents import read_document
from fpad_bench.common.locations import bundled
from fpad_bench.metrics.intervals import Estimate

FORMAT = "fpad_bench/leakage"
FORMAT_VERSION = 1
FILE = "leakage.json"

Finding = Literal[
    "extra gain found", "no extra gain found", "too few classes to tell", "no difference", "differs"
]


class BackboneScores(msgspec.Struct, frozen=True, kw_only=True):
    """One backbone's AP on each class, as a fraction.

    `seen` lists the classes that it is known to have seen, and is None if its pretraining is
    unknown. `seen_by` says who judged that. `hash` is that of the weights, or of the feature set.
    """

    name: str
    model: str
    hash: str
    precision: str | None = None
    pretrained_on: list[str]
    seen: list[str] | None
    seen_by: str
    ap: dict[str, float]

    def mean_ap(self, classes: list[str] | None = None) -> float:
        return fmean(self.ap[name] for name in classes or self.ap)


class Contrast(msgspec.Struct, frozen=True, kw_only=True):
    """`first`'s gain over `second` on the classes `seen`, minus its gain on the `others`.

    `seen` are classes that the backbone `seen_by` has seen. In a control, that is a third backbone.
    `extra` is None if either group has too few classes. `false_alarms` is the share of intervals
    that left out 0 when the two groups were drawn at random, if that was asked for.
    """

    first: str
    second: str
    seen_by: str
    seen: list[str]
    others: list[str]
    extra: Estimate | None
    finding: Finding
    false_alarms: float | None = None

    @property
    def is_control(self) -> bool:
        return self.seen_by != self.first


class LeakageMeasurement(msgspec.Struct, frozen=True, kw_only=True):
    """`summary` is the answer in one sentence, and `notes` say what limits it.

    `items` counts the clips, pictures or instances of each scored class, and `sources` the videos
    that they come from.
    """

    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    title: str
    summary: str
    notes: list[str]
    items: dict[str, int]
    sources: int
    items_hash: str
    backbones: list[BackboneScores]
    contrasts: list[Contrast]

    def backbone(self, name: str) -> BackboneScores:
        return {one.name: one for one in self.backbones}[name]


def load_leakage(path: str | Path) -> LeakageMeasurement:
    """Read what `leakage` or `measure_leakage` stored.

    Args:
        path: A `leakage.json`, or the folder that holds it.
    """
    file = Path(path).expanduser()
    return read_document(
        file / FILE if file.is_dir() else file, LeakageMeasurement, FORMAT, FORMAT_VERSION
    )


def published_folder(analysis: str = "stills") -> Path:
    """Of the published study: `stills`, `stills-matcher` or `clips`. It holds the figure too."""
    return bundled("reports") / "studies" / "retrieval" / analysis
