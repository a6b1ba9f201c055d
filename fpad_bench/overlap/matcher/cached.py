"""The matcher's results, kept by their inputs and its code, so that WordNet seldom loads."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec

from fpad_bench.common.files import write_bytes
from fpad_bench.common.locations import cache_root
from fpad_bench.overlap.relations import ClassOverlap, Match
from fpad_bench.overlap.vocabularies import Vocabulary

T = TypeVar("T")


def matched(names: Sequence[str], vocabulary: Vocabulary) -> list[ClassOverlap]:
    def compute() -> list[ClassOverlap]:
        from fpad_bench.overlap.matcher.match import match_classes

        return match_classes(names, vocabulary)

    inputs = ("matched", names, vocabulary.classes, vocabulary.synsets)
    return _kept(inputs, list[ClassOverlap], compute)


def closest_classes(names: Sequence[str], others: Sequence[str]) -> list[Match]:
    """Each name's best match among the others or, with relation `none`, the least far."""

    def compute() -> list[Match]:
        from fpad_bench.overlap.matcher.match import closest_match, match_classes

        rows = match_classes(names, Vocabulary("", tuple(others)))
        return [closest_match(row, others) for row in rows]

    return _kept(("closest", names, others), list[Match], compute)


def _kept(inputs: object, shape: type[T], compute: Callable[[], T]) -> T:
    name = hashlib.sha256(_code() + msgspec.json.encode(inputs)).hexdigest()
    path = cache_root() / "overlap" / f"{name}.json"
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(path.read_bytes(), type=shape)
    result = compute()
    write_bytes(path, msgspec.json.encode(result))
    return result


@cache
def _code() -> bytes:
    return b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
