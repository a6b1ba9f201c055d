"""Which of the classes a backbone has seen: as the user declares, or from its lineage."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fpad_bench.common.errors import UserError, examples
from fpad_bench.overlap.class_lists import read_class_list
from fpad_bench.overlap.tables import find_overlap
from fpad_bench.overlap.vocabularies import WITHOUT_CLASS_LIST, Vocabulary, built_in_name, plain

ClassList = str | Path | Sequence[str]
MATCHER = "the matcher"


class Seen(NamedTuple):
    """`classes` is None if the pretraining is unknown. `by` says who judged."""

    classes: list[str] | None
    by: str


def declared_seen(declared: ClassList, classes: Sequence[str]) -> Seen:
    """From the names, the path of a list of them, or `none`."""
    if isinstance(declared, str | Path):
        is_none = str(declared).strip().lower() == "none"
        names = [] if is_none else read_class_list(Path(declared).expanduser())
        place = f"{declared}: "
    else:
        names, place = list(declared), ""
    known, listed = set(map(plain, classes)), set(map(plain, names))
    if strays := [repr(name) for name in names if plain(name) not in known]:
        raise UserError(
            f"{place}no class is called {examples(strays)}. List those of the measured classes "
            f"({examples(classes, 3)}) that the backbone has seen."
        )
    return Seen([name for name in classes if plain(name) in listed], "a declared list")


def seen_in_lineage(
    lineage: Sequence[str | Vocabulary],
    classes: Sequence[str],
    *,
    review: bool | str | Path,
    dataset: str | None = None,
    folder: Path = Path(),
    root: str | Path | None = None,
) -> Seen:
    """A class is seen if it overlaps at level `direct`. Paths in the lineage start at `folder`."""
    vocabularies: list[str | Path | Vocabulary] = []
    for entry in lineage:
        if isinstance(entry, Vocabulary) or built_in_name(entry):
            vocabularies.append(entry)
        elif dataset and plain(entry) == plain(dataset):
            return Seen(list(classes), "its lineage")
        elif plain(entry) not in WITHOUT_CLASS_LIST:
            vocabularies.append(folder / entry)
    if not vocabularies:
        is_unknown = {plain(str(entry)) for entry in lineage} == {"unknown"}
        return Seen(None if is_unknown else [], "its lineage")
    overlap = find_overlap(classes, vocabularies, dataset=dataset, review=review, root=root)
    seen = [row.name for row in overlap.classes if row.overlaps("direct")]
    by = f"a review ({', '.join(overlap.labelled_by)})" if overlap.is_reviewed else MATCHER
    return Seen(seen, by)
