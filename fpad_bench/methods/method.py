"""The interface between the harness and a method."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import msgspec
from numpy.typing import ArrayLike, NDArray

from fpad_bench.protocol.views import Clip, Task, TrainingSet

State = Mapping[str, NDArray]


class MethodSettings(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """Subclass this as a method's `Settings`; each field can be set with `--set NAME=VALUE`."""


class Setup(NamedTuple):
    """What a method runs on: features of `feature_width`, or raw video through `backbone`.

    `checkpoint` is a path of its own where training may keep its progress.
    """

    device: str = "cpu"
    feature_width: int | None = None
    backbone: str | None = None
    checkpoint: Path | None = None


class Method:
    """Fill in `detect`, and `train` if there is something to learn from the base classes."""

    Settings: ClassVar[type[MethodSettings]] = MethodSettings
    #: Settings that training does not read: runs that differ only in these share a model.
    test_settings: ClassVar[tuple[str, ...]] = ()
    #: What clips may hold for this method: "features", "video", or neither.
    inputs: ClassVar[tuple[str, ...]] = ("features",)
    uses_text: ClassVar[bool] = False
    #: What any pretrained weights inside the method itself were trained on, as for features.
    pretrained_on: ClassVar[tuple[str, ...]] = ()

    def __init__(self, settings: Any, setup: Setup) -> None:
        self.settings = settings
        self.setup = setup

    def train(self, data: TrainingSet) -> None:
        """Learn from the base classes, with all randomness from `data.seed`."""

    def state(self) -> State | None:
        """All that `train` learned, as named arrays. Without it, every run trains anew."""
        return None

    def load_state(self, state: State) -> None:
        raise NotImplementedError

    def encode_query(self, clip: Clip) -> Any:
        """Work on a query that no episode affects; done once, however often the video recurs."""
        return clip

    def encode_support(self, clip: Clip) -> Any:
        """The same for a support."""
        return clip

    def detect(self, task: Task) -> ArrayLike:
        """Rows of (start, end, label, score), in seconds from the start of the query."""
        raise NotImplementedError
