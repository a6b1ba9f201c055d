"""The fields of a result, and what follows from them."""

from typing import Any, Literal

import msgspec

from fpad_bench.common.hashing import digest
from fpad_bench.data.tally import Tally
from fpad_bench.metrics.episodes import Metrics
from fpad_bench.protocol.benchmarks import BENCHMARKS, Benchmark
from fpad_bench.protocol.episodes import PROTOCOL_VERSION, EpisodeSpec
from fpad_bench.protocol.leakage import Leakage, derived_leakage
from fpad_bench.protocol.tracks import Track, find_track
from fpad_bench.results.analysis import Analysis
from fpad_bench.results.conditions import Conditions, Facts, RunKey
from fpad_bench.splits.families import split_family

FORMAT = "fpad_bench/result"
FORMAT_VERSION = 3


class MethodInfo(msgspec.Struct, frozen=True, kw_only=True):
    """`changed_settings` are those of `settings` that differ from the method's config.

    `address` is what `run --model` takes to run it again. `pretrained_on` is the lineage of its own
    weights and of any text encoder. Unless it is `repeatable`, another run gives other answers.
    """

    name: str
    revision: int | None = None
    address: str = ""
    description: str = ""
    citation: str = ""
    reproduction: bool = False
    settings: dict[str, Any] = {}
    changed_settings: dict[str, Any] = {}
    code_hash: str | None = None
    uses_text: bool = False
    pretrained_on: list[str] = []
    repeatable: bool = True
    #: The names of private settings that were given, such as a server's address.
    unstored_settings: list[str] = []
    #: The settings that its name stands for, such as which model a server runs.
    naming_settings: list[str] = []

    @property
    def varied_settings(self) -> dict[str, Any]:
        """What sets it apart from the default configuration of the method that it is named as."""
        return {k: v for k, v in self.changed_settings.items() if k not in self.naming_settings}

    def identity(self, but: str = "") -> str:
        """Equal for one configuration of one revision, apart from the setting `but`."""
        version = self.code_hash if self.revision is None else self.revision
        changed = {name: value for name, value in self.changed_settings.items() if name != but}
        # `train_shots` may follow the shots, so only a change to it counts.
        kept = {name: v for name, v in self.settings.items() if name not in (but, "train_shots")}
        return digest([self.name, version, self.uses_text, kept, changed])


class SplitInfo(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    hash: str
    base: list[str]
    novel: list[str]


class EpisodeInfo(EpisodeSpec, frozen=True, kw_only=True):
    """`changed_episodes` differ from those of the full set, because of the `missing_videos`."""

    fingerprint: str
    missing_videos: int = 0
    changed_episodes: int = 0
    supports: Literal["ucf101"] | msgspec.UnsetType = msgspec.UNSET


class Features(msgspec.Struct, frozen=True, kw_only=True):
    """What the method saw. `hash` covers the content, and `pretrained_on` is the lineage."""

    name: str
    backbone: str
    pretrained_on: list[str]
    width: int | None = None
    hash: str | None = None

    @property
    def content(self) -> tuple[object, ...]:
        """Equal for two copies of the same features, whatever their folders are called."""
        return self.hash or self.name, self.backbone, *self.pretrained_on


#: For a method that reads the frames itself, and so has no lineage but its own.
FRAMES = Features(name="video frames", backbone="no backbone", pretrained_on=[])


class TrainingInfo(msgspec.Struct, frozen=True, kw_only=True):
    """The base-class annotations that could be trained on.

    `lost` counts, by class, the instances that went with the time of other classes. Under transfer,
    they are those of another `dataset`, whose classes `left_out` overlap the novel ones named.
    """

    hash: str
    instances: int
    lost: dict[str, int] = {}
    dataset: str | None = None
    left_out: dict[str, list[str]] = {}


class Times(msgspec.Struct, frozen=True, kw_only=True):
    """Wall-clock seconds. With `model_reused`, `training` is the time to load the model."""

    training: float
    testing: float
    model_reused: bool
    device: str


class Document(msgspec.Struct, frozen=True, kw_only=True):
    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    protocol_version: int
    id: str
    #: A hash of all that was known before the run. By it, a sweep finds what it has done.
    plan_id: str | None = None
    #: A hash of the data, code and predictions. `id` follows from it and from the fields below.
    inputs_hash: str | None = None
    origin: Literal["harness", "self-reported"]
    created: str
    dataset: str
    dataset_title: str = ""
    #: What became of the rows of the annotations. Other copies of the same ones may differ in it.
    tally: Tally | None = None
    synthetic: bool
    method: MethodInfo
    split: SplitInfo
    episodes: EpisodeInfo
    features: Features | None
    leakage: Leakage
    #: What a file of an earlier release says, where today's rules give a stricter `leakage`.
    stored_leakage: Leakage | None = None
    training: TrainingInfo | None = None
    #: For a user's method: a hash of each file that it imported or opened, and the version of each
    #: library that it imported.
    files_read: dict[str, str] = {}
    libraries: dict[str, str] = {}
    #: Totals of what the method counted in its answers, such as tokens.
    usage: dict[str, int] = {}
    versions: dict[str, str]
    times: Times | None
    metrics: Metrics
    analysis: Analysis

    @property
    def track(self) -> str:
        """The name of its track, or "custom" if its episodes are not as that declares them."""
        return self.episodes.board_track

    @property
    def rules(self) -> Track:
        return find_track(self.episodes.track)

    @property
    def trained_on(self) -> str | None:
        """The other data set whose classes it was trained on, if any."""
        return self.training.dataset if self.training else None

    @property
    def family(self) -> str:
        """The family of splits over which its score is averaged."""
        return split_family(self.dataset, self.split.name, self.split.hash)

    @property
    def benchmark(self) -> Benchmark | None:
        """The benchmark that it is one of the runs of."""
        found = self.benchmark_at_any_seed
        return found if found and self.episodes.seed in found.seeds else None

    @property
    def benchmark_at_any_seed(self) -> Benchmark | None:
        if self.trained_on or self.protocol_version != PROTOCOL_VERSION:
            return None
        ran = self.dataset, self.split.name, self.split.hash, self.episodes
        return next((one for one in BENCHMARKS.values() if one.asks(*ran)), None)

    @property
    def conditions(self) -> Conditions:
        spec, benchmark = self.episodes, self.benchmark
        shortened = benchmark.name if benchmark and benchmark.episodes else ""
        return Conditions(
            synthetic=self.synthetic,
            development=spec.queries == "training",
            self_reported=self.origin != "harness",
            track=spec.track if shortened else self.track,
            drawn_as=spec.track,
            dataset=self.dataset,
            protocol_version=self.protocol_version,
            ways=spec.ways if self.rules.ways else 0,
            episodes=spec.count if self.rules.episodes else 0,
            negatives=spec.negatives,
            shortened=shortened,
            supports=spec.supports or "",
            trained_on=self.trained_on or "",
        )

    @property
    def entry(self) -> str:
        """What an entry is: one configuration of a method, on one input, under equal conditions.

        Its runs differ in their `key`, and are averaged unless their `data_facts` contradict.
        """
        content = self.features and self.features.content
        return digest([self.method.identity(), content, self.conditions])

    @property
    def key(self) -> RunKey:
        return RunKey(self.split.name, self.episodes.shots, self.episodes.seed)

    @property
    def data_facts(self) -> Facts:
        split = self.split
        facts: Facts = {
            "missing": self.episodes.missing_videos,
            ("classes", split.name): (sorted(split.base), sorted(split.novel)),
            ("family", split.name): self.family,
            self.key: self.episodes.fingerprint,
        }
        if self.training:
            facts["base data", split.name] = self.training.hash
        return facts

    @property
    def lineage(self) -> list[str]:
        """All that anything in the run was pretrained on."""
        return lineage_of(self.method, self.features)

    def derived_leakage(self) -> Leakage:
        return derived_leakage(self.leakage, self.dataset, self.split.novel, self.lineage)

    @property
    def ranking_tiou(self) -> tuple[float, ...]:
        return self.rules.ranking_tiou(self.dataset)

    @property
    def score(self) -> float:
        """The figure that its track ranks by."""
        return self.metrics[self.rules.metrics[0]].mean_over(self.ranking_tiou)


def lineage_of(method: MethodInfo, features: Features | None) -> list[str]:
    return list(
        dict.fromkeys([*(features.pretrained_on if features else ()), *method.pretrained_on])
    )


def result_id(
    inputs_hash: str,
    dataset: str,
    method: MethodInfo,
    split: SplitInfo,
    episodes: EpisodeInfo,
    features: Features | None,
    leakage: Leakage,
    training: TrainingInfo | None,
    origin: str,
    synthetic: bool,
) -> str:
    """Over named fields only, so that a later format with more of them can still check it."""
    covered = [
        (split, "name hash base novel"),
        (episodes, "track ways shots seed count negatives queries fingerprint"),
        (features, "name backbone pretrained_on hash"),
        (leakage, "status level overlapping relations"),
        (training, "hash"),
    ]
    parts = [part and [getattr(part, name) for name in names.split()] for part, names in covered]
    if episodes.missing_videos or episodes.changed_episodes:
        parts.append([episodes.missing_videos, episodes.changed_episodes])
    if training and training.dataset:
        parts.append([training.dataset, training.left_out])
    return digest([inputs_hash, dataset, origin, synthetic, method.identity(), parts])


def id_of(result: Document) -> str:
    """The id that a result of format 2 or later must have."""
    parts = result.method, result.split, result.episodes, result.features
    leakage = result.stored_leakage or result.leakage
    kind = result.origin, result.synthetic
    return result_id(
        result.inputs_hash or "", result.dataset, *parts, leakage, result.training, *kind
    )
