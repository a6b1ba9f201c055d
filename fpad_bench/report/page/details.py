"""What the page says about a board and about an entry, beyond their scores."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from fpad_bench.common.errors import examples
from fpad_bench.report.boards.board import Board, Row
from fpad_bench.report.boards.entries import leakage_status
from fpad_bench.report.page.commands import commands_for
from fpad_bench.report.page.splits import list_title
from fpad_bench.report.words import counted, without_folders
from fpad_bench.results.result import FRAMES, MethodInfo, Result


class Grounds(NamedTuple):
    """Why rows have their leakage status. `classes` are the novel ones, by what is known."""

    status: str
    reason: str
    classes: tuple[tuple[str, str], ...]


def entry_facts(row: Row) -> dict[str, str]:
    method, results = row.entry.method, row.results
    hashes = sorted({one.method.code_hash[:12] for one in results if one.method.code_hash})
    revision = "none declared" if method.revision is None else str(method.revision)
    versions = sorted({f"{name} {one}" for r in results for name, one in r.versions.items()})
    facts = {
        "Name": "" if row.entry.label.startswith(method.name) else method.name,
        "Revision": f"{revision} (code {examples(hashes, 3)})" if hashes else revision,
        "Lacks": row.lacks,
        "Settings": ", ".join(f"{name}={value}" for name, value in method.settings.items()),
        "Run with": ", ".join(versions),
    }
    return {name: without_folders(text) for name, text in facts.items() if text}


def board_facts(board: Board) -> dict[str, str]:
    seeds = counted(len({key.seed for key in board.keys}), "seed")
    episodes = board.experiment.conditions.episodes_name
    facts = {"Episodes": f"{episodes}; {counted(len(board.splits), 'split')} × {seeds}"}
    if (features := board.experiment.features) and features != FRAMES:
        lineage = ", ".join(map(list_title, features.pretrained_on)) or "nothing"
        facts["Features"] = f"{features.backbone}; pretraining: {lineage}"
    training = (one.training for row in board.rows for one in row.results if one.training)
    if left_out := sorted({name for one in training for name in one.left_out}):
        facts["Not trained on"] = f"{', '.join(left_out)}, as they overlap novel classes"
    return {name: without_folders(text) for name, text in facts.items()}


def leakage_grounds(board: Board) -> dict[Grounds, list[str]]:
    """The methods that have each status for the same reason. A variant goes with its method."""
    found: dict[Grounds, list[str]] = {}
    for row in sorted(board.rows, key=lambda row: row.variant):
        if not row.entry.blind and not ((own := _grounds(row.results)) in found and row.variant):
            found.setdefault(own, []).append(row.entry.label)
    return found


def _grounds(results: Sequence[Result]) -> Grounds:
    seen = {name for one in results for name in one.leakage.overlapping}
    judged = [
        (name, one.leakage.relations.get(name)) for one in results for name in one.split.novel
    ]
    in_doubt = {name for name, relation in judged if not relation} - seen
    doubts = dict.fromkeys(doubt for one in results for doubt in one.leakage.doubts)
    if seen:
        reason = "The pretraining classes include novel ones, which can lift these scores."
    elif doubts:
        reason = f"An overlap cannot be ruled out: {examples(doubts, 3).rstrip('.')}."
    elif lineage := sorted({name for one in results for name in one.lineage}):
        lists = ", ".join(map(list_title, lineage))
        reason = f"Each novel class was reviewed against {lists}, and none overlaps."
    else:
        reason = "Nothing was pretrained."
    kinds = {
        "Seen in pretraining": seen,
        "May have been seen": in_doubt,
        "Not seen": {name for name, _ in judged} - seen - in_doubt,
    }
    classes = tuple((kind, ", ".join(sorted(own))) for kind, own in kinds.items() if own)
    return Grounds(leakage_status(results), without_folders(reason), classes)


def blind_commands(board: Board) -> list[str]:
    """For a board that lacks `blind`."""
    blind = {"method": MethodInfo(name="blind"), "features": None, "origin": "harness"}
    return commands_for([replace(result, **blind) for result in board.rows[0].results])
