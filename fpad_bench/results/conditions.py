"""What must be equal before two results are compared or averaged."""

from typing import NamedTuple

from fpad_bench.data.cards import CARDS
from fpad_bench.protocol.tracks import CUSTOM, Track, find_track

#: The sets of tIoU thresholds over which the field averages mAP.
AVERAGES = tuple(dict.fromkeys(card.tiou for card in CARDS.values()))
#: What two results must not contradict each other in, if they are of the same data.
Facts = dict[object, object]


def tiou_name(tiou: tuple[float, ...]) -> str:
    """`0.5`, or `0.3:0.7`."""
    return ":".join(f"{one:g}" for one in dict.fromkeys((tiou[0], tiou[-1])))


def contradictions(facts: Facts, known: Facts) -> set[object]:
    """The names of the `facts` that are known to have another value."""
    return {name for name, value in facts.items() if known.get(name, value) != value}


class RunKey(NamedTuple):
    """Under equal conditions, these decide the episodes."""

    split: str
    shots: int
    seed: int


class Conditions(NamedTuple):
    """The data and the kind of episode. Real test results sort first.

    `track` may be "custom", and `drawn_as` is always a declared one. The counts are 0 where the
    split decides them. `shortened` names a benchmark that has fewer episodes than its track.
    """

    synthetic: bool
    development: bool
    self_reported: bool
    track: str
    drawn_as: str
    dataset: str
    protocol_version: int
    ways: int
    episodes: int
    negatives: int
    shortened: str
    supports: str
    trained_on: str
    #: The data set's title. A report gives all results of a data set the same one.
    title: str = ""

    @property
    def rules(self) -> Track:
        """The track that says what ranks, and which seeds an entry should have."""
        return find_track(self.drawn_as)

    @property
    def dataset_name(self) -> str:
        name = self.title or (CARDS[self.dataset].title if self.dataset in CARDS else self.dataset)
        return f"{name.removesuffix(' (synthetic)')} (synthetic)" if self.synthetic else name

    @property
    def episodes_name(self) -> str:
        kind = "development" if self.development else "test"
        sizes = f"{self.episodes:,} {self.ways}-way {kind} episodes"
        name = sizes if self.ways else f"{self.drawn_as} on {kind} videos"
        if self.negatives:
            name += f" and {self.negatives:,} negatives"
        return ", ".join([name, *self.marks])

    @property
    def marks(self) -> list[str]:
        """What sets these runs apart from the usual ones of their episodes."""
        marks = {
            f"protocol {self.protocol_version}": self.protocol_version != 1,
            f"{self.supports} supports": self.supports,
            f"trained on {self.trained_on}": self.trained_on,
            "self-reported": self.self_reported,
        }
        return [mark for mark, applies in marks.items() if applies]

    @property
    def short_name(self) -> str:
        """What tells it from the others of its track and data set."""
        if self.track == CUSTOM:
            return self.episodes_name
        words = [self.shortened, *self.marks, "development" if self.development else ""]
        return " ".join(filter(None, words)) or "test"

    def describe(self, features: str) -> str:
        return f"{self.dataset_name}, {features}, {self.episodes_name}"
