"""Verdicts in an editable file, which override the matcher."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec

from fpad_bench.common.errors import UserError
from fpad_bench.common.files import read_text
from fpad_bench.overlap.relations import RELATIONS, ClassOverlap, Match, best_first
from fpad_bench.overlap.vocabularies import Vocabulary, built_in_name, plain


class Verdict(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One class's relation to each of the pretraining classes listed."""

    reason: Annotated[str, msgspec.Meta(pattern=r"\S")]
    same: list[str] = []
    narrower: list[str] = []
    broader: list[str] = []
    related: list[str] = []
    none: list[str] = []

    def pairs(self) -> list[Match]:
        return [Match(name, how, self.reason) for how in RELATIONS for name in getattr(self, how)]


class Review(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Against a vocabulary in `complete_for`, a listed class has no matches but those listed."""

    classes: dict[str, Verdict]
    complete_for: list[str] = []
    labelled_by: str = ""
    format: Literal["fpad_bench/review"] = "fpad_bench/review"
    format_version: Literal[1] = 1

    def settles(self, name: str, vocabulary: Vocabulary) -> bool:
        listed = (built_in_name(one) or one for one in self.complete_for)
        return name in self.classes and vocabulary.name in listed

    def applied(self, row: ClassOverlap, vocabulary: Vocabulary) -> ClassOverlap:
        if row.name not in self.classes:
            return row
        verdict, settled = self.classes[row.name], self.settles(row.name, vocabulary)
        spelt = vocabulary.by_plain_name
        listed = {spelt.get(plain(pair.name)): pair for pair in verdict.pairs()}
        pairs = [msgspec.structs.replace(pair, name=name) for name, pair in listed.items() if name]
        if not (pairs or settled):
            return row
        decided = {pair.name for pair in pairs}
        kept = [] if settled else [match for match in row.matches if match.name not in decided]
        matches = tuple(best_first([pair for pair in pairs if pair.relation != "none"] + kept))
        relation = matches[0].relation if matches else "none"
        return ClassOverlap(row.name, relation, matches, reviewed=True, reason=verdict.reason)


def read_review(path: Path) -> Review:
    try:
        review = msgspec.toml.decode(read_text(path), type=Review)
    except msgspec.DecodeError as error:
        raise UserError(f"{path}: {error}. docs/overlap.md shows a review file.") from error
    for name, verdict in review.classes.items():
        pairs = {(plain(pair.name), pair.relation) for pair in verdict.pairs()}
        if len(dict(pairs)) < len(pairs):
            raise UserError(f"{path}: {name} has two relations to one class. Keep one.")
    return review
