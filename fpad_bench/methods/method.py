"""The interface between the harness and a method."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from time import time
from typing import Any, ClassVar, NamedTuple

import msgspec
from numpy.typing import ArrayLike, NDArray

from fpad_bench.protocol.views import Clip, Task, TrainingSet

State = Mapping[str, NDArray]


class MethodSettings(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """Subclass this as a method's `Settings`; each field can be set with `--set NAME=VALUE`."""


class Setup(NamedTuple):
    """What a method runs on: features of `feature_width`, or raw video through `backbone`.

    Training may keep its progress at `checkpoint`. What it writes to `log`, a CSV file, is copied
    beside the result.
    """

    wanted_device: str = "cpu"
    feature_width: int | None = None
    backbone: str | None = None
    checkpoint: Path | None = None
    log: Path | None = None

    @property
    def device(self) -> str:
        """A name that torch accepts. For "auto", a GPU if there is one."""
        from fpad_bench.backbones.devices import pick_device

        return str(pick_device(self.wanted_device))


class Method:
    """Fill in `detect`, and `train` if there is something to learn from the base classes."""

    Settings: ClassVar[type[MethodSettings]] = MethodSettings
    #: Settings that training does not read: runs that differ only in these share a model.
    test_settings: ClassVar[tuple[str, ...]] = ()
    #: What clips may hold for this method: "features", "video", or neither.
    inputs: ClassVar[tuple[str, ...]] = ("features",)
    #: Whether it gets `class_names` on every track.
    uses_text: ClassVar[bool] = False
    #: Whether it can work from `class_vectors` alone, as the zero-shot track asks.
    zero_shot: ClassVar[bool] = False
    #: What any weights inside the method were trained on, as for features. For a method that gets
    #: class names, None means "unknown".
    pretrained_on: ClassVar[tuple[str, ...] | None] = None
    #: How many episodes `detect_batch` gets at once.
    episodes_per_batch: ClassVar[int] = 32

    # A subclass is another method, so it inherits none of the following.
    #: Raise it when the behaviour changes. Without it, any edit to the code makes a new entry.
    revision: ClassVar[int | None] = None
    description: ClassVar[str] = ""
    citation: ClassVar[str] = ""
    #: Whether it is the cited paper's method, and not only modelled on it.
    reproduction: ClassVar[bool] = False
    #: Every file or folder that training reads, or () for none. Only then are models reused.
    training_files: ClassVar[Sequence[str | Path] | None] = None

    _defined_at: ClassVar[float] = time()

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls._defined_at = time()
        for name in ("revision", "description", "citation", "reproduction", "training_files"):
            if name not in vars(cls):
                setattr(cls, name, getattr(Method, name))
        # ("a") is a string, whose letters would pass for names.
        for name in ("test_settings", "inputs", "pretrained_on", "training_files"):
            if isinstance(value := getattr(cls, name), str | Path):
                setattr(cls, name, (str(value),))

    def __init__(self, settings: Any, setup: Setup) -> None:
        self.settings = settings
        self.setup = setup

    def train(self, data: TrainingSet) -> None:
        """Learn from the base classes, with all randomness from `data.seed`."""

    def state(self) -> State | None:
        """All that `train` learned, as named arrays. Without it, every run trains anew."""
        return None

    def load_state(self, state: State) -> None:
        """Take over what `state` gave."""
        raise NotImplementedError

    def encode_query(self, clip: Clip) -> Any:
        """Work on a query that no episode affects; done once, however often the video recurs."""
        return clip

    def encode_support(self, clip: Clip) -> Any:
        """The same for a support."""
        return clip

    def encode_queries(self, clips: Sequence[Clip]) -> Iterator[Any]:
        """`encode_query` of each clip in turn. Override it to read ahead."""
        return map(self.encode_query, clips)

    def encode_supports(self, clips: Sequence[Clip]) -> Iterator[Any]:
        """The same for `encode_support`."""
        return map(self.encode_support, clips)

    def detect(self, task: Task) -> ArrayLike:
        """Rows of (start, end, label, score), in seconds from the start of the query."""
        if type(self).detect_batch is Method.detect_batch:
            raise NotImplementedError
        return self.detect_batch([task])[0]

    def detect_batch(self, tasks: Sequence[Task]) -> Sequence[ArrayLike]:
        """In place of `detect`: one answer for each task, which no other task may affect."""
        return [self.detect(task) for task in tasks]
