"""Whether a run's backbone has seen its novel classes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec

from fpad_bench.common.errors import examples
from fpad_bench.common.progress import note
from fpad_bench.overlap.relations import RELATIONS, Level, Relation, overlaps
from fpad_bench.overlap.tables import FAMILIES, find_overlap
from fpad_bench.overlap.vocabularies import (
    Vocabulary,
    built_in_name,
    is_built_in,
    load_vocabulary,
    plain,
    vocabulary_hash,
)
from fpad_bench.splits.split import Split

_UNLISTED = ("unknown", "web")


class Leakage(msgspec.Struct, frozen=True):
    """`relations` gives each novel class its closest relation to anything in the lineage, and
    `base_relations` to the base classes. `doubts` say why the lineage is not wholly known.
    `unreviewed` names the vocabularies that only the matcher has judged, which can miss overlaps.
    """

    status: Literal["controlled", "overlapping", "unknown"]
    level: Literal["direct", "strict"] | None = None
    overlapping: list[str] = []
    relations: dict[str, str] = {}
    base_relations: dict[str, str] = {}
    doubts: list[str] = []
    unreviewed: list[str] = []

    @property
    def label(self) -> str:
        """The status as tables show it."""
        if self.status != "controlled":
            return self.status
        return f"controlled ({self.level}{', unreviewed' * bool(self.unreviewed)})"


def leakage_of(
    split: Split, pretrained_on: Sequence[str | Vocabulary], folder: Path | None = None
) -> Leakage:
    """`pretrained_on` is empty without a pretrained backbone; paths in it start at `folder`.

    A class that the lineage leaves in doubt has no entry in `relations`.
    """
    found: dict[str, list[Relation | None]] = {name: ["none"] for name in split.novel}
    doubts, unreviewed = [], []
    for entry in pretrained_on:
        vocabulary = _vocabulary(entry, split, folder)
        relations, reviewed = _relations(split, vocabulary) if vocabulary else ({}, True)
        if vocabulary and not reviewed:
            unreviewed.append(vocabulary.name)
        for name in split.novel:
            found[name].append(relations.get(name))
        if isinstance(entry, str) and plain(entry) in _UNLISTED:
            doubts.append(f"pretraining on {plain(entry)} data has no class list")
        elif unjudged := [name for name in split.novel if name not in relations]:
            doubts.append(
                f"WordNet cannot judge {examples(unjudged)} against {vocabulary.name}"
                if vocabulary
                else f"{entry!r} is neither a built-in vocabulary nor a class list's path"
            )
            note(f"Leakage cannot be ruled out: {doubts[-1]}.")
    closest = {name: _closest(list(filter(None, ones))) for name, ones in found.items()}
    overlapping = [name for name, relation in closest.items() if overlaps(relation, "direct")]
    known: dict[str, str] = {
        name: relation
        for name, relation in closest.items()
        if name in overlapping or None not in found[name]
    }
    base: dict[str, str] = {name: one.relation for name, one in split.closest_base.items()}
    if overlapping or doubts:
        status: Literal["overlapping", "unknown"] = "overlapping" if overlapping else "unknown"
        return Leakage(status, None, overlapping, known, base, doubts, unreviewed)
    level: Level = "direct" if "related" in known.values() else "strict"
    return Leakage("controlled", level, [], known, base, [], unreviewed)


def _vocabulary(entry: str | Vocabulary, split: Split, folder: Path | None) -> Vocabulary | None:
    if isinstance(entry, Vocabulary) or built_in_name(entry):
        return load_vocabulary(entry)
    if plain(entry) == plain(split.dataset):
        return Vocabulary(split.dataset, (*split.base, *split.novel))
    path = (folder or Path()) / entry
    return load_vocabulary(path) if plain(entry) not in _UNLISTED and path.is_file() else None


def _relations(split: Split, vocabulary: Vocabulary) -> tuple[dict[str, Relation], bool]:
    """The relations, and whether they rest on more than the matcher."""
    if set(split.novel) <= set(vocabulary.classes) and not vocabulary.synsets:
        return dict.fromkeys(split.novel, "same"), True
    reviewed = _reviewed_by_its_maker(split, vocabulary)
    if reviewed and not (split.dataset in FAMILIES and is_built_in(vocabulary)):
        return reviewed, True
    rows = find_overlap(split.novel, vocabulary, dataset=split.dataset).classes
    # A split's own review can add to a published table, but cannot clear what that shows.
    return {
        row.name: _closest([row.relation, reviewed.get(row.name, "none")])
        for row in rows
        if row.understood
    }, all(row.reviewed for row in rows)


def _reviewed_by_its_maker(split: Split, vocabulary: Vocabulary) -> dict[str, Relation]:
    """The relations stored in a split that was made with a review, against this very list."""
    for name, content in split.recipe.vocabularies.items():
        if split.recipe.review_hash and content == vocabulary_hash(vocabulary):
            stored = split.closest_pretraining.get(name, {})
            return {novel: closest.relation for novel, closest in stored.items()}
    return {}


def _closest(relations: list[Relation]) -> Relation:
    return min(relations, key=RELATIONS.index)
