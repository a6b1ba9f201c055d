"""The matcher's results, kept by their inputs, its code and the lexicon."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec

from fpad_bench.common.files import write_bytes
from fpad_bench.common.locations import cache_root
from fpad_bench.overlap.lexicon.entries import FOLDER
from fpad_bench.overlap.relations import ClassOverlap, Match, Nearest
from fpad_bench.overlap.vocabularies import Vocabulary

T = TypeVar("T")


def matched(names: Sequence[str], vocabulary: Vocabulary) -> list[ClassOverlap]:
    def compute() -> list[ClassOverlap]:
        from fpad_bench.overlap.matcher.match import match_classes

        return match_classes(names, vocabulary)

    inputs = ("matched", names, vocabulary.classes, vocabulary.synsets)
    return _kept(inputs, list[ClassOverlap], compute)


def nearest_classes(names: Sequence[str], vocabulary: Vocabulary, count: int = 5) -> list[Nearest]:
    """For each name, the `count` nearest classes of the vocabulary, and the verdict's doubt."""

    def compute() -> list[Nearest]:
        from fpad_bench.overlap.matcher.nearest import find_nearest

        return find_nearest(names, vocabulary, count)

    inputs = ("nearest", names, vocabulary.classes, vocabulary.synsets, count)
    return _kept(inputs, list[Nearest], compute)


def closest_classes(names: Sequence[str], others: Sequence[str]) -> list[Match]:
    """Each name's best match among the others or, with relation `none`, the most alike."""
    return [row.classes[0] for row in nearest_classes(names, Vocabulary("", tuple(others)), 1)]


def _kept(inputs: object, shape: type[T], compute: Callable[[], T]) -> T:
    name = hashlib.sha256(_matcher_hash() + msgspec.json.encode(inputs)).hexdigest()
    path = cache_root() / "overlap" / f"{name}.json"
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(path.read_bytes(), type=shape)
    result = compute()
    write_bytes(path, msgspec.json.encode(result))
    return result


@cache
def _matcher_hash() -> bytes:
    files = [*Path(__file__).parent.glob("*.py"), *FOLDER.glob("*.py"), *FOLDER.rglob("*.toml")]
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).digest()
