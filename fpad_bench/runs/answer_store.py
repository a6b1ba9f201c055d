"""A method's answers, kept as they arrive, so that no episode is paid for twice."""

import hashlib
import struct
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec
import numpy as np
from filelock import FileLock

from fpad_bench.common.hashing import digest
from fpad_bench.methods.method import Answer
from fpad_bench.runs.job import Job
from fpad_bench.runs.testing import task_seeds

# Each record starts with its length and checksum, so that one cut off by a kill is told apart.
_HEAD = struct.Struct("<II")


class _Record(NamedTuple):
    key: str
    rows: bytes
    usage: Mapping[str, int]
    replies: list[str]


class AnswerStore:
    """`answers` go by the numbers of this run's episodes."""

    def __init__(self, keys: list[str], content: bytes, file: BinaryIO | None = None) -> None:
        self._keys, self._file = keys, file
        stored, self.whole_bytes = _read(content)
        self.answers = {number: stored[key] for number, key in enumerate(keys) if key in stored}

    def add(self, number: int, answer: Answer) -> None:
        rows = np.asarray(answer.rows, "<f8").tobytes()
        record = _Record(self._keys[number], rows, answer.usage, list(answer.replies))
        body = msgspec.msgpack.encode(record)
        if self._file:
            self._file.write(_HEAD.pack(len(body), zlib.crc32(body)) + body)
            self._file.flush()
        self.answers[number] = answer

    def clear(self) -> None:
        self.answers = {}
        if self._file:
            self._file.truncate(0)
            Path(self._file.name).with_suffix(".partial").unlink(missing_ok=True)


@contextmanager
def open_store(job: Job, reuse: bool) -> Iterator[AnswerStore | None]:
    """None for a run whose answers are not kept."""
    if not (path := job.answers_path):
        yield None
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    kept = [path, path.with_suffix(".partial")]
    with (
        FileLock(path.with_suffix(".lock")),
        job.sources.guarding(path.with_suffix(".json"), kept, reuse),
        path.open("ab") as file,
    ):
        store = AnswerStore(_keys(job), path.read_bytes(), file)
        file.truncate(store.whole_bytes)
        yield store


def stored_numbers(job: Job) -> set[int]:
    """The episodes that need not be asked again. Nothing is changed."""
    path = job.answers_path
    if path and path.is_file() and job.sources.holds(path.with_suffix(".json")):
        return set(AnswerStore(_keys(job), path.read_bytes()).answers)
    return set()


def _keys(job: Job) -> list[str]:
    """For each episode, a hash of all that the method is shown."""
    episodes, source = job.workload.episodes, job.workload.inputs.source
    content = {video: source.digest([video]) for video in episodes.videos}
    clips = [digest([content.get(video), *span]) for video, *span in episodes.clips]
    offered, supports = episodes.offered.tolist(), episodes.supports.tolist()
    shown = (
        (
            seed,
            query,
            content[query],
            [episodes.classes[index] for index in classes],
            [[clips[row] for row in rows] for rows in examples],
        )
        for seed, query, classes, examples in zip(
            task_seeds(episodes.spec), episodes.queries, offered, supports, strict=True
        )
    )
    # Several times as quick as `digest`, which a fast method would notice.
    return [hashlib.sha256(msgspec.msgpack.encode(one)).hexdigest()[:32] for one in shown]


def _read(content: bytes) -> tuple[dict[str, Answer], int]:
    answers, place = {}, 0
    while place + _HEAD.size <= len(content):
        length, checksum = _HEAD.unpack_from(content, place)
        body = content[place + _HEAD.size : place + _HEAD.size + length]
        if not length or zlib.crc32(body) != checksum:
            break
        key, rows, usage, replies = msgspec.msgpack.decode(body, type=_Record)
        answers[key] = Answer(np.frombuffer(rows, "<f8").reshape(-1, 4), usage, replies)
        place += _HEAD.size + length
    return answers, place
