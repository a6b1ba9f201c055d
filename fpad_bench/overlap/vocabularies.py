"""The class lists that backbones were trained on: built in, or a user's own."""

import re
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path

import msgspec

from fpad_bench.common.documents import read_document
from fpad_bench.common.errors import UserError
from fpad_bench.overlap.class_lists import read_class_list

#: What a lineage can name though no list of its classes exists.
WITHOUT_CLASS_LIST = ("unknown", "web", "imagenet21k")
_BUILT_IN = Path(__file__).with_name("built_in")
_SHORT_NAMES = {
    **{f"k{size}": f"kinetics{size}" for size in (400, 600, 700, 710)},
    "ssv2": "something_something_v2",
}


class Vocabulary(msgspec.Struct, frozen=True, dict=True):
    """`synsets`, for a list of objects such as ImageNet's, holds each class's WordNet offset."""

    name: str
    classes: tuple[str, ...]
    title: str = ""
    source: str = ""
    synsets: tuple[int, ...] = ()

    @cached_property
    def by_plain_name(self) -> dict[str, str]:
        return {plain(name): name for name in self.classes}


VocabularySource = str | Path | Vocabulary


def vocabulary_names() -> list[str]:
    return sorted(file.stem for file in _BUILT_IN.glob("*.json"))


def plain(name: str) -> str:
    """A name without letter case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def built_in_name(name: str) -> str | None:
    """The built-in vocabulary that is meant, however it is typed: "Kinetics-400", "K400"."""
    return ({plain(known): known for known in vocabulary_names()} | _SHORT_NAMES).get(plain(name))


def is_built_in(vocabulary: Vocabulary) -> bool:
    return vocabulary.name in vocabulary_names() and vocabulary == _built_in(vocabulary.name)


def built_in_with(classes: Sequence[str]) -> Vocabulary | None:
    """The built-in vocabulary that has exactly these classes."""
    known = (_built_in(name) for name in vocabulary_names())
    return next((one for one in known if set(one.classes) == set(classes)), None)


def load_vocabulary(source: VocabularySource) -> Vocabulary:
    """A built-in vocabulary by name, or a class list by path."""
    if isinstance(source, Vocabulary):
        return source
    if isinstance(source, str) and (name := built_in_name(source)):
        return _built_in(name)
    path = Path(source).expanduser()
    if not path.is_file():
        raise UserError(
            f"{source}: neither a file nor a built-in vocabulary ({', '.join(vocabulary_names())})."
        )
    classes = read_class_list(path)
    return built_in_with(classes) or Vocabulary(path.name, tuple(classes))


def load_vocabularies(sources: VocabularySource | Sequence[VocabularySource]) -> list[Vocabulary]:
    """Each once, under names that tell them apart."""
    several = [sources] if isinstance(sources, str | Path | Vocabulary) else sources
    loaded: dict[str, Vocabulary] = {}
    for vocabulary in dict.fromkeys(map(load_vocabulary, several)):
        name = vocabulary.name
        if name in loaded:
            name += f"-{len(loaded) + 1}"
        loaded[name] = msgspec.structs.replace(vocabulary, name=name)
    return list(loaded.values())


@cache
def _built_in(name: str) -> Vocabulary:
    return read_document(_BUILT_IN / f"{name}.json", Vocabulary, "fpad_bench/vocabulary", 1)


def vocabulary_hash(vocabulary: Vocabulary) -> str:
    from fpad_bench.common.hashing import digest  # Brings NumPy, which listing does without.

    return digest(sorted(vocabulary.classes))
