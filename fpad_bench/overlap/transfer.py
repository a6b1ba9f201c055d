"""Which classes of another data set would teach a method the novel classes of this one."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from fpad_bench.overlap.own_reviews import kept_review_files, own_reviews
from fpad_bench.overlap.published import FAMILIES, published_review
from fpad_bench.overlap.relations import overlaps
from fpad_bench.overlap.tables import reviewed_as, reviewed_rows
from fpad_bench.overlap.vocabularies import Vocabulary, built_in_with, load_vocabulary


class ClassesOf(NamedTuple):
    """A data set's name, and all its classes."""

    dataset: str
    names: Sequence[str]


class SharedClasses(NamedTuple):
    """`overlapping` gives each such class of the other data set the novel classes it overlaps.

    `reviewed` says that a review has judged every pair. Otherwise the matcher may have missed some.
    """

    overlapping: dict[str, list[str]]
    reviewed: bool


class _Verdicts(NamedTuple):
    """The pairs that overlap at level `direct`, and the classes that a review has settled."""

    pairs: set[tuple[str, str]]
    reviewed: set[str]


def shared_classes(
    novel: Collection[str], tested: ClassesOf, other: ClassesOf, root: str | Path | None = None
) -> SharedClasses:
    """The classes of `other` that overlap a novel class of `tested` at level `direct`.

    A review of either data set against the other's classes serves: a published one, or one that
    the user keeps. As in a leakage status, the user's can add to a published one but not clear it.
    """
    forward = _verdicts(tested, other, root)
    findings = [(forward.pairs, forward.reviewed.issuperset(novel))]
    if kept_review_files(other.dataset, root):
        backward = _verdicts(other, tested, root)
        turned = {(own, theirs) for theirs, own in backward.pairs}
        findings.append((turned, backward.reviewed.issuperset(other.names)))
    complete = [pairs for pairs, is_complete in findings if is_complete]
    overlapping: dict[str, list[str]] = {}
    for own, theirs in sorted(set().union(*complete or (pairs for pairs, _ in findings))):
        if own in novel and theirs in other.names:
            overlapping.setdefault(theirs, []).append(own)
    return SharedClasses(dict(sorted(overlapping.items())), bool(complete))


def _verdicts(classes: ClassesOf, against: ClassesOf, root: str | Path | None) -> _Verdicts:
    """From the reviews, since a published table keeps only a class's best few matches."""
    vocabulary = _vocabulary(against)
    published = published_review(reviewed_as(*classes), vocabulary)
    own = own_reviews(classes.names, [vocabulary], None, classes.dataset, root)
    rows = reviewed_rows(classes.names, vocabulary, published, own)
    if own and published and published.covers(vocabulary):
        rows += reviewed_rows(classes.names, vocabulary, published)
    pairs = {
        (row.name, match.name)
        for row in rows
        for match in row.matches
        if overlaps(match.relation, "direct")
    }
    return _Verdicts(pairs, {row.name for row in rows if row.reviewed})


def _vocabulary(classes: ClassesOf) -> Vocabulary:
    """A copy of a built-in data set may lack some classes, or bear another name."""
    if classes.dataset in FAMILIES:
        whole = load_vocabulary(classes.dataset)
        if set(classes.names) <= set(whole.classes):
            return whole
    return built_in_with(classes.names) or Vocabulary(classes.dataset, tuple(classes.names))
