"""Whether a run's backbone has seen its novel classes."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import Literal, NamedTuple, cast

import msgspec
from msgspec.structs import replace

from fpad_bench.common.errors import examples
from fpad_bench.common.progress import note
from fpad_bench.overlap.own_reviews import kept_review_files, own_reviews, review_folders
from fpad_bench.overlap.published import published_rows
from fpad_bench.overlap.relations import RELATIONS, Relation, closest_relation, overlaps
from fpad_bench.overlap.review import Review
from fpad_bench.overlap.tables import overlap_rows, reviewed_as
from fpad_bench.overlap.vocabularies import (
    WITHOUT_CLASS_LIST,
    Vocabulary,
    built_in_name,
    load_vocabulary,
    plain,
    vocabulary_hash,
)
from fpad_bench.splits.describing import closest_base
from fpad_bench.splits.split import Closest, Split


class Leakage(msgspec.Struct, frozen=True):
    """A run's status, and its grounds.

    `relations` gives each novel class its closest relation to anything in the lineage; a class in
    doubt has none. `base_relations` does the same for the base classes. `doubts` say what cannot
    be judged. `reviewed` names the vocabularies against which every novel class has a verdict,
    and `unreviewed` the others.
    """

    status: Literal["controlled", "overlapping", "unknown"]
    level: Literal["direct", "strict"] | None = None
    overlapping: list[str] = []
    relations: dict[str, str] = {}
    base_relations: dict[str, str] = {}
    doubts: list[str] = []
    unreviewed: list[str] = []
    reviewed: list[str] = []

    @property
    def label(self) -> str:
        """The status as tables show it."""
        if self.status != "controlled":
            return self.status
        return "unknown" if self.unreviewed else f"controlled ({self.level})"


class _Evidence(NamedTuple):
    """What is known of one entry of a lineage. Only `reviewed` classes can be called clean."""

    relations: Mapping[str, Relation]
    reviewed: set[str]


def leakage_of(
    split: Split,
    pretrained_on: Sequence[str | Vocabulary],
    folder: Path | None = None,
    root: str | Path | None = None,
) -> Leakage:
    """The status of a run on this split.

    Args:
        split: The run's split.
        pretrained_on: The lineage of its features and its method; empty if nothing is pretrained.
        folder: Where the paths in the lineage start.
        root: The data root, under which the user may keep reviews.
    """
    lineage = [(entry, _vocabulary(entry, split, folder)) for entry in dict.fromkeys(pretrained_on)]
    listed = [vocabulary for _, vocabulary in lineage if vocabulary]
    own = own_reviews(split.classes, listed, None, split.dataset, root) if listed else []
    evidence, doubts, reviewed, unreviewed, to_review = [], [], [], [], []
    for entry, vocabulary in lineage:
        evidence.append(_evidence(split, vocabulary, own) if vocabulary else _Evidence({}, set()))
        unjudged = [name for name in split.novel if name not in evidence[-1].reviewed]
        if not vocabulary:
            doubts.append(_unlisted_doubt(str(entry)))
            # Likely a slip, to be mended before training.
            if not has_no_class_list(str(entry)):
                note(f"Leakage cannot be ruled out: {doubts[-1]}.")
        elif unjudged:
            unreviewed.append(_name(entry))
            doubts.append(_unreviewed_doubt(_name(entry), unjudged))
            if isinstance(entry, str):
                to_review.append(built_in_name(entry) or str((folder or Path()) / entry))
        else:
            reviewed.append(_name(entry))
    base: dict[str, str] = {name: one.relation for name, one in closest_base(split).items()}
    grounds = Leakage("unknown", None, [], {}, base, doubts, unreviewed, reviewed)
    leakage = _judged(grounds, split.novel, evidence)
    if leakage.status == "unknown" and to_review and len(listed) == len(lineage):
        note(_how_to_review(split.dataset, to_review, root))
    return leakage


def derived_leakage(
    stored: Leakage, dataset: str, novel: Sequence[str], lineage: Sequence[str]
) -> Leakage:
    """A result's status again, from its own grounds and the published tables alone.

    It equals what `leakage_of` gave, unless that was edited or claims more than its grounds show.

    Args:
        stored: The result's leakage.
        dataset: The name of its data set.
        novel: Its novel classes.
        lineage: What its features and its method were pretrained on.
    """
    claimed = {n: cast(Relation, r) for n, r in stored.relations.items() if r in RELATIONS}
    evidence = [_Evidence(claimed, set(claimed))]
    doubts, unreviewed = [], []
    for entry in dict.fromkeys([*lineage, *stored.unreviewed]):
        name, known = _name(entry), _published_evidence(entry, dataset, novel)
        unjudged = [one for one in novel if one not in known.reviewed]
        if has_no_class_list(entry):
            doubts.append(_unlisted_doubt(entry))
        elif stored.doubts or (name in stored.reviewed and name not in stored.unreviewed):
            known = known._replace(reviewed=set(claimed))
        elif unjudged and name not in unreviewed:
            unreviewed.append(name)
            doubts.append(_unreviewed_doubt(name, unjudged))
        evidence.append(known)
    if stored.doubts:
        return _judged(stored, novel, evidence)
    if not doubts and (lost := [name for name in novel if name not in claimed]):
        doubts.append(f"no relation is recorded for {examples(lost)}")
    return _judged(replace(stored, doubts=doubts, unreviewed=unreviewed), novel, evidence)


def has_no_class_list(entry: str) -> bool:
    """Whether this entry of a lineage is data such as `web`, which no review can cover."""
    return plain(entry) in WITHOUT_CLASS_LIST


def unlisted(leakage: Leakage, lineage: Sequence[str]) -> frozenset[str]:
    """The entries of a result's lineage for which no class list was found."""
    # Version 1 did not name the reviewed lists, but each doubt is about one entry.
    if len(leakage.doubts) == len(leakage.unreviewed):
        return frozenset()
    listed = {*leakage.reviewed, *leakage.unreviewed}
    found = (one for one in lineage if not built_in_name(one) and _name(one) not in listed)
    return frozenset(map(plain, found))


def _judged(grounds: Leakage, novel: Sequence[str], evidence: Sequence[_Evidence]) -> Leakage:
    """An overlap needs one piece of evidence, and anything less needs a verdict in every piece."""
    closest = {
        name: closest_relation(one.relations.get(name, "none") for one in evidence)
        for name in novel
    }
    overlapping = [name for name in novel if overlaps(closest[name], "direct")]
    relations: dict[str, str] = {
        name: closest[name]
        for name in novel
        if name in overlapping or all(name in one.reviewed for one in evidence)
    }
    leakage = replace(grounds, level=None, overlapping=overlapping, relations=relations)
    if overlapping or leakage.doubts:
        return replace(leakage, status="overlapping" if overlapping else "unknown")
    level = "direct" if "related" in relations.values() else "strict"
    return replace(leakage, status="controlled", level=level)


def _vocabulary(entry: str | Vocabulary, split: Split, folder: Path | None) -> Vocabulary | None:
    if isinstance(entry, Vocabulary) or built_in_name(entry):
        return load_vocabulary(entry)
    if plain(entry) == plain(split.dataset):
        return Vocabulary(split.dataset, tuple(split.classes))
    path = (folder or Path()) / entry
    return load_vocabulary(path) if not has_no_class_list(entry) and path.is_file() else None


def _evidence(split: Split, vocabulary: Vocabulary, own: Sequence[Review]) -> _Evidence:
    if _holds_all(vocabulary, split.novel):
        return _Evidence(dict.fromkeys(split.novel, "same"), set(split.novel))
    dataset = reviewed_as(split.dataset, split.classes)
    carried = _carried_verdicts(split, vocabulary)
    found = {}
    if own or not carried:
        rows = overlap_rows(split.classes, vocabulary, dataset, own)
        found = {row.name: Closest(row.relation, reviewed=row.reviewed) for row in rows}
    table = published_rows(dataset, vocabulary)
    relations, reviewed = {}, set()
    for name in split.novel:
        opinions = [one[name] for one in (carried, found) if name in one]
        verdicts = [one for one in opinions if one.reviewed]
        # A user's review can add to a published table, but cannot clear what that shows.
        published = [table[name]] if name in table else []
        relations[name] = closest_relation(
            [one.relation for one in verdicts or opinions] + [row.relation for row in published]
        )
        if verdicts or any(row.reviewed for row in published):
            reviewed.add(name)
    return _Evidence(relations, reviewed)


def _published_evidence(entry: str, dataset: str, novel: Sequence[str]) -> _Evidence:
    vocabulary = load_vocabulary(entry) if built_in_name(entry) else None
    if _holds_all(vocabulary, novel) if vocabulary else plain(entry) == plain(dataset):
        return _Evidence(dict.fromkeys(novel, "same"), set(novel))
    table = published_rows(dataset, vocabulary) if vocabulary else {}
    # The matcher's rows change with its releases, which must not turn a stored result false.
    rows = [table[name] for name in novel if name in table and table[name].reviewed]
    return _Evidence({row.name: row.relation for row in rows}, {row.name for row in rows})


def _holds_all(vocabulary: Vocabulary, novel: Sequence[str]) -> bool:
    return set(novel) <= set(vocabulary.classes) and not vocabulary.synsets


def _carried_verdicts(split: Split, vocabulary: Vocabulary) -> dict[str, Closest]:
    """The relations stored in a split that was made with a review, against this very list."""
    for name, content in split.recipe.vocabularies.items():
        if split.recipe.review_hash and content == vocabulary_hash(vocabulary):
            return split.closest_pretraining.get(name, {})
    return {}


def _name(entry: str | Vocabulary) -> str:
    if isinstance(entry, Vocabulary):
        return entry.name
    return built_in_name(entry) or PureWindowsPath(entry).name  # Which knows both separators.


def _unlisted_doubt(entry: str) -> str:
    if has_no_class_list(entry):
        return f"pretraining on {plain(entry)} data has no class list"
    return f"{entry!r} is neither a built-in vocabulary nor a class list's path"


def _unreviewed_doubt(vocabulary: str, classes: Sequence[str]) -> str:
    return (
        f"no reviewed verdict against {vocabulary} for {examples(classes, 3)}, and the matcher "
        "alone can miss an overlap: start a review with `fpad-bench overlap --write-review`"
    )


def _how_to_review(dataset: str, vocabularies: Sequence[str], root: str | Path | None) -> str:
    kept = kept_review_files(dataset, root)
    name = f"review-{len(kept) + 1}.toml" if kept else "review.toml"
    words = ["fpad-bench", "overlap", "--dataset", dataset, "--vocabulary", *vocabularies]
    words += ["--write-review", str(review_folders(dataset, root)[0] / name)]
    if root:
        words += ["--data", str(root)]
    finish = f"complete {examples(kept)}, or " if kept else ""
    return (
        f"Leakage is unknown until every novel class is reviewed. For `controlled`, {finish}"
        f"write a review and confirm its rows: {shlex.join(words)}"
    )
