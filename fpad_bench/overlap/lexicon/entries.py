"""The lexicon's files, read into activities and word lists."""

from functools import cache, cached_property
from pathlib import Path
from typing import Literal

import msgspec

FOLDER = Path(__file__).parent


class Activity(msgspec.Struct, frozen=True, eq=False, dict=True, forbid_unknown_fields=True):
    """One entry; docs/matcher.md explains the fields."""

    name: str = ""
    theme: str = ""
    scope: Literal["activity", "family", "verb"] = "activity"
    kind_of: tuple[str, ...] = ()
    move_of: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    alone: tuple[str, ...] = ()
    gear: tuple[str, ...] = ()
    related: tuple[str, ...] = ()

    @cached_property
    def parents(self) -> list["Activity"]:
        return [activities()[name] for name in self.move_of + self.kind_of]

    @cached_property
    def ancestors(self) -> dict["Activity", int]:
        """All that it is a kind or a move of, with the number of steps up to each."""
        found = dict.fromkeys(self.parents, 1)
        for parent in self.parents:
            for ancestor, steps in parent.ancestors.items():
                found.setdefault(ancestor, steps + 1)
        return found

    def is_kind_of(self, name: str) -> bool:
        """Futsal is a kind of soccer, but a penalty is not."""
        return any(up == name or activities()[up].is_kind_of(name) for up in self.kind_of)


class WordLists(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    upkeep: list[str]
    handling: list[str]
    informal: dict[str, str]
    stand_ins: dict[str, list[str]]
    categories: dict[str, str]


@cache
def activities() -> dict[str, Activity]:
    found: dict[str, Activity] = {}
    for file in sorted((FOLDER / "activities").glob("*.toml")):
        for name, entry in msgspec.toml.decode(file.read_bytes(), type=dict[str, Activity]).items():
            if name in found:
                raise ValueError(f"{file.name}: {name!r} is also in {found[name].theme}.toml.")
            found[name] = msgspec.structs.replace(entry, name=name, theme=file.stem)
    return found


@cache
def word_lists() -> WordLists:
    return msgspec.toml.decode((FOLDER / "words.toml").read_bytes(), type=WordLists)
