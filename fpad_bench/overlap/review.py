"""Verdicts in an editable file, which override the matcher."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from fpad_bench.common.errors import UserError
from fpad_bench.common.files import read_text
from fpad_bench.overlap.relations import RELATIONS, ClassOverlap, Match, best_first
from fpad_bench.overlap.vocabularies import (
    Vocabulary,
    built_in_name,
    is_built_in,
    load_vocabulary,
    plain,
)

_MAX_BYTES = 32 << 20


class Verdict(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One class's relation to each of the pretraining classes listed.

    It counts for nothing until it is `confirmed`. `nearest` is only there to be read, and marks a
    row of a draft, which is not confirmed by default.
    """

    reason: Annotated[str, msgspec.Meta(pattern=r"\S")]
    same: list[str] = []
    narrower: list[str] = []
    broader: list[str] = []
    related: list[str] = []
    none: list[str] = []
    nearest: list[str] = []
    confirmed: bool | None = None

    @property
    def is_confirmed(self) -> bool:
        return not self.nearest if self.confirmed is None else self.confirmed

    def pairs(self) -> list[Match]:
        return [Match(name, how, self.reason) for how in RELATIONS for name in getattr(self, how)]


class Review(msgspec.Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    """Against a vocabulary in `complete_for`, a confirmed class has no matches but those listed.

    `lists` spells out those vocabularies that are not built in, since a file's name does not say
    what the file held when it was reviewed.
    """

    classes: dict[str, Verdict] = {}
    complete_for: list[str] = []
    lists: dict[str, list[str]] = {}
    labelled_by: str = ""
    format: Literal["fpad_bench/review"] = "fpad_bench/review"
    format_version: Literal[1] = 1

    @cached_property
    def vocabularies(self) -> list[Vocabulary]:
        """Those in `complete_for` whose classes are known."""
        return [
            Vocabulary(name, tuple(self.lists[name]))
            if name in self.lists
            else load_vocabulary(name)
            for name in self.complete_for
            if name in self.lists or built_in_name(name)
        ]

    def verdict(self, name: str) -> Verdict | None:
        """A class's confirmed verdict, whatever the letter case and spacing of its name."""
        found = self.classes.get(name) or self._by_plain_name.get(plain(name))
        return found if found and found.is_confirmed else None

    def covers(self, vocabulary: Vocabulary) -> bool:
        if is_built_in(vocabulary) and vocabulary in self.vocabularies:
            return True
        listed = {plain(one) for name in self.complete_for for one in self.lists.get(name, ())}
        return vocabulary.by_plain_name.keys() <= listed

    def settled(self, names: Iterable[str], vocabulary: Vocabulary) -> set[str]:
        """The classes whose whole relation to the vocabulary the review decides.

        A verdict that names an unknown class settles nothing: the name may be a misspelt overlap.
        Nor does one that is silent on a pretraining class of the very same name.
        """
        if not self.covers(vocabulary):
            return set()
        known = {name for one in self.vocabularies for name in one.by_plain_name}
        same_names = () if vocabulary.synsets else vocabulary.by_plain_name

        def settles(name: str, pairs: list[Match]) -> bool:
            if plain(name) in same_names and plain(name) not in {plain(p.name) for p in pairs}:
                return False
            return all(plain(p.name) in known or p.relation == "none" for p in pairs)

        return {n for n in names if (verdict := self.verdict(n)) and settles(n, verdict.pairs())}

    def applied(self, row: ClassOverlap, vocabulary: Vocabulary, settles: bool) -> ClassOverlap:
        """The row with this review's pairs and, if it `settles` the class, with no others."""
        verdict = self.verdict(row.name)
        if not verdict:
            return row
        spelt = vocabulary.by_plain_name
        listed = {spelt.get(plain(pair.name)): pair for pair in verdict.pairs()}
        pairs = [replace(pair, name=name) for name, pair in listed.items() if name]
        if not (pairs or settles):
            return row
        kept = [] if settles else [match for match in row.matches if match.name not in listed]
        matches = tuple(best_first([pair for pair in pairs if pair.relation != "none"] + kept))
        relation = matches[0].relation if matches else "none"
        reviewed = settles or row.reviewed
        return ClassOverlap(row.name, relation, matches, reviewed=reviewed, reason=verdict.reason)

    @cached_property
    def _by_plain_name(self) -> dict[str, Verdict]:
        return {plain(name): verdict for name, verdict in self.classes.items()}


def read_review(path: Path) -> Review:
    try:
        review = msgspec.toml.decode(read_text(path, _MAX_BYTES), type=Review)
    except msgspec.DecodeError as error:
        raise UserError(f"{path}: {error}. docs/overlap.md shows a review file.") from error
    for name, verdict in review.classes.items():
        pairs = {(plain(pair.name), pair.relation) for pair in verdict.pairs()}
        if len(dict(pairs)) < len(pairs):
            raise UserError(f"{path}: {name} has two relations to one class. Keep one.")
    return review
