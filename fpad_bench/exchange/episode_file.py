"""Episodes without their labels, for methods in another language or code base."""

import math
from pathlib import Path

import msgspec

from fpad_bench.common.documents import read_document
from fpad_bench.common.errors import UserError
from fpad_bench.common.files import read_bytes, write_json
from fpad_bench.common.hashing import key, mix
from fpad_bench.common.locations import data_root, named_root
from fpad_bench.protocol.episodes import PROTOCOL_VERSION, Episodes, EpisodeSpec
from fpad_bench.runs.inputs import InputChoice
from fpad_bench.runs.spec import EpisodeChoice, Queries
from fpad_bench.runs.workload import Workload, open_workload

FORMAT = "fpad_bench/episodes"
FORMAT_VERSION = 3


class Span(msgspec.Struct):
    video: str
    start: float
    end: float


class BaseInstance(msgspec.Struct):
    start: float
    end: float
    label: int


class TrainingPiece(msgspec.Struct):
    """Times count from the start of the video. `end` is null at the video's own end."""

    video: str
    start: float
    end: float | None
    instances: list[BaseInstance]


class Episode(msgspec.Struct):
    """`supports[label]` lists that label's clips."""

    id: str
    query: str
    supports: list[list[Span]]


class Origin(msgspec.Struct):
    """Where the episodes were drawn from, so that `score` can draw them again."""

    data: str | None
    split: str
    features: str | None


class EpisodeFile(msgspec.Struct, kw_only=True):
    """Only the zero-shot track has `classes` and `base_classes`: the name of each label."""

    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    protocol_version: int
    dataset: str
    synthetic: bool
    split_hash: str
    spec: EpisodeSpec
    fingerprint: str
    origin: Origin
    classes: list[str] | None = None
    base_classes: list[str] | None = None
    training: list[TrainingPiece]
    episodes: list[Episode]


def write_episodes(
    dataset: str,
    out: str | Path,
    *,
    track: str = EpisodeChoice.track,
    split: str | Path | None = None,
    shots: int | None = None,
    seed: int = EpisodeChoice.seed,
    ways: int | None = None,
    episodes: int | None = None,
    negatives: int | None = None,
    queries: Queries = EpisodeChoice.queries,
    features: str | Path | None = None,
    data: str | Path | None = None,
) -> EpisodeFile:
    """Write episodes without their truth, and the base-class data that may be trained on.

    Args:
        dataset: "thumos14", "toy", or a folder's name in the data root.
        out: The JSON file to write.
        track, split, shots, seed, ways, episodes, negatives, queries, data: As for `run`.
        features: Only videos that have these features are used, as in a run on them.
    """
    return write_chosen(EpisodeChoice.from_arguments(locals()), Path(out))


def write_chosen(choice: EpisodeChoice, out: Path) -> EpisodeFile:
    out = out.expanduser()
    if out.is_file() and out.stat().st_size and f'"{FORMAT}"'.encode() not in read_bytes(out):
        raise UserError(f"{out}: exists, and is not an episode file. Give another name.")
    workload = open_workload(choice, InputChoice((), choice.features))
    workload.note_missing()
    is_shipped = workload.dataset.shipped and not named_root(choice.data)
    origin = Origin(
        data=None if is_shipped else str(data_root(choice.data).resolve()),
        split=_from_anywhere(choice.splits[0]),
        features=_from_anywhere(choice.features) if choice.features else None,
    )
    document = describe(workload, origin)
    write_json(out, document)
    return document


def read_episodes(path: Path) -> EpisodeFile:
    return read_document(path, EpisodeFile, FORMAT, FORMAT_VERSION)


def episode_ids(episodes: Episodes, version: int = FORMAT_VERSION) -> list[str]:
    """By episode number. The fingerprint in each keeps predictions from meeting other episodes.

    The negatives have the last numbers, so since version 3 an id does not show its number.
    """
    numbers, fingerprint = range(len(episodes)), episodes.fingerprint
    if version < 3:
        return [f"ep{number}_{fingerprint[:12]}" for number in numbers]
    return [f"ep_{one:016x}" for one in mix(key("episode id", fingerprint), numbers).tolist()]


def describe(workload: Workload, origin: Origin, version: int = FORMAT_VERSION) -> EpisodeFile:
    episodes, ids = workload.episodes, episode_ids(workload.episodes, version)
    label_of = {name: label for label, name in enumerate(workload.split.base)}
    training = [
        TrainingPiece(
            piece.video,
            piece.start,
            piece.end if piece.end < math.inf else None,
            [BaseInstance(start, end, label_of[name]) for start, end, name in piece.instances],
        )
        for piece in workload.pieces
    ]
    spans = [Span(*clip) for clip in episodes.clips]
    listed = [
        Episode(name, query, [[spans[row] for row in rows] for rows in supports])
        for name, query, supports in zip(
            ids, episodes.queries, episodes.supports.tolist(), strict=True
        )
    ]
    return EpisodeFile(
        format_version=version,
        protocol_version=PROTOCOL_VERSION,
        dataset=workload.dataset.name,
        synthetic=workload.dataset.card.synthetic,
        split_hash=workload.split.hash,
        spec=episodes.spec,
        fingerprint=episodes.fingerprint,
        origin=origin,
        classes=episodes.classes if workload.track.is_zero_shot else None,
        base_classes=workload.split.base if workload.track.is_zero_shot else None,
        training=training,
        episodes=listed if version < 3 else sorted(listed, key=lambda episode: episode.id),
    )


def _from_anywhere(name_or_path: str | Path) -> str:
    path = Path(name_or_path).expanduser()
    return str(path.resolve()) if path.exists() else str(name_or_path)
