"""The interface between the harness and a method."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import msgspec
from numpy.typing import ArrayLike, NDArray

from fpad_bench.methods.training_table import TrainingTable, as_numbers
from fpad_bench.protocol.views import Clip, Task, TrainingSet

State = Mapping[str, NDArray]
LogListener = Callable[[int, Mapping[str, float]], None]


class MethodSettings(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """Subclass this as a method's `Settings`; each field can be set with `--set NAME=VALUE`."""


class Setup(NamedTuple):
    """What a method runs on: features of `feature_width`, or raw video through `backbone`.

    Training may keep its progress at `checkpoint`. `Method.log` writes to `log`, a CSV file that is
    saved with the result, and tells `on_log`. At `partial`, `detect` may keep the parts of an
    unfinished answer.
    """

    wanted_device: str = "cpu"
    feature_width: int | None = None
    backbone: str | None = None
    checkpoint: Path | None = None
    log: Path | None = None
    partial: Path | None = None
    on_log: LogListener | None = None

    @property
    def device(self) -> str:
        """A name that torch accepts. For "auto", a GPU if there is one."""
        from fpad_bench.backbones.devices import pick_device

        return str(pick_device(self.wanted_device))


class Answer(NamedTuple):
    """What `detect` may return in place of bare rows.

    The result sums each count in `usage`, such as tokens. `replies` are kept in a file beside it.
    """

    rows: Any
    usage: Mapping[str, int] = {}
    replies: Sequence[str] = ()


class Cost(NamedTuple):
    """What one episode takes: `calls` to a model or server, and the `frames` sent with them."""

    calls: int = 1
    frames: int | None = None


class ProposalFile(NamedTuple):
    """In `path`, {split} and {seed} stand for the run's. A `trained` detector suits one split."""

    path: str
    trained: bool = True


class Declaration(NamedTuple):
    """What a result says of a method with given settings. See `Method` for the first two.

    A class with `uses_text` gets the names on a track without supports, whatever this says.
    A method that wraps the user's own model gives its `name` and `revision`, which the entry then
    takes. `proposals` is a file from outside the harness, which makes the result self-reported.
    """

    uses_text: bool
    pretrained_on: Sequence[str] | None
    name: str | None = None
    revision: int | None = None
    proposals: ProposalFile | None = None


class Method:
    """Fill in `detect`, and `train` if there is something to learn from the base classes."""

    Settings: ClassVar[type[MethodSettings]] = MethodSettings
    #: Settings that training does not read: runs that differ only in these share a model.
    test_settings: ClassVar[tuple[str, ...]] = ()
    #: Settings that change no answer, such as a server's address. No file or message holds them.
    private_settings: ClassVar[tuple[str, ...]] = ()
    #: Settings that are part of the name from `declare`. A board does not count them as changed.
    naming_settings: ClassVar[tuple[str, ...]] = ()
    #: What clips may hold for this method: "features", "video", both or neither.
    inputs: ClassVar[tuple[str, ...]] = ("features",)
    #: Whether it gets `class_names` on every track.
    uses_text: ClassVar[bool] = False
    #: Whether it can work from `class_vectors` alone, as the zero-shot track asks.
    zero_shot: ClassVar[bool] = False
    #: What any weights that the method brings or calls were trained on, as for features. () says
    #: that it has none, and None means "unknown".
    pretrained_on: ClassVar[tuple[str, ...] | None] = None
    #: How many episodes `detect_batch` gets at once.
    episodes_per_batch: ClassVar[int] = 32
    #: How many threads call `detect` at once, for a method that waits on a server.
    episodes_at_once: int = 1
    #: False if the same episode can get another answer, as from a hosted model.
    repeatable: ClassVar[bool] = True

    # A subclass is another method, so it inherits none of the following.
    #: Raise it when the behaviour changes. Without it, any edit to a file makes a new entry.
    revision: ClassVar[int | None] = None
    description: ClassVar[str] = ""
    citation: ClassVar[str] = ""
    #: Whether it is the cited paper's method, and not only modelled on it.
    reproduction: ClassVar[bool] = False
    #: Every file or folder that training reads, or () for none. Only then are models reused.
    training_files: ClassVar[Sequence[str | Path] | None] = None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for name in ("revision", "description", "citation", "reproduction", "training_files"):
            if name not in vars(cls):
                setattr(cls, name, getattr(Method, name))
        # ("a") is a string, whose letters would pass for names.
        for name in (
            "test_settings",
            "private_settings",
            "naming_settings",
            "inputs",
            "pretrained_on",
            "training_files",
        ):
            if isinstance(value := getattr(cls, name), str | Path):
                setattr(cls, name, (str(value),))

    def __init__(self, settings: Any, setup: Setup) -> None:
        self.settings = settings
        self.setup = setup

    @classmethod
    def declare(cls, settings: Any) -> Declaration:
        """Override it if a setting decides whether names are used, or which weights.

        It is called before any data is read, so it may also refuse the settings.
        """
        return Declaration(cls.uses_text, cls.pretrained_on)

    def train(self, data: TrainingSet) -> None:
        """Learn from the base classes, with all randomness from `data.seed`."""

    def log(self, step: int, **values: Any) -> None:
        """Record named numbers of a training step, as in `self.log(step, loss=loss)`."""
        step, numbers = as_numbers(step, values)
        if self._training_table:
            self._training_table.add(step, numbers)
        if self.setup.on_log:
            self.setup.on_log(step, numbers)

    @cached_property
    def _training_table(self) -> TrainingTable | None:
        return TrainingTable(self.setup.log) if self.setup.log else None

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

    def cost(self, task: Task) -> Cost:
        """For --dry-run and --max-calls. Here the query and the supports are plain Clips."""
        return Cost()

    def detect(self, task: Task) -> ArrayLike | Answer:
        """Rows of (start, end, label, score), in seconds from the start of the query."""
        if type(self).detect_batch is Method.detect_batch:
            raise NotImplementedError
        return self.detect_batch([task])[0]

    def interrupt(self) -> None:
        """The user has stopped a test with `episodes_at_once`: let running `detect`s end soon."""

    def detect_batch(self, tasks: Sequence[Task]) -> Sequence[ArrayLike | Answer]:
        """In place of `detect`: one answer for each task, which no other task may affect."""
        return [self.detect(task) for task in tasks]
