"""What the page says about a board and about an entry, beyond their scores."""

from collections.abc import Sequence

from msgspec.structs import replace

from fpad_bench.common.errors import examples
from fpad_bench.report.boards.board import Board, Row
from fpad_bench.report.grouping import by_split
from fpad_bench.report.page.commands import commands_for
from fpad_bench.report.words import counted, without_folders
from fpad_bench.results.published_splits import controlled_for
from fpad_bench.results.result import MethodInfo, Result

_MOST_CLASSES_NAMED = 8


def entry_facts(row: Row) -> dict[str, str]:
    method, results = row.entry.method, row.results
    hashes = sorted({one.method.code_hash[:12] for one in results if one.method.code_hash})
    revision = "none declared" if method.revision is None else str(method.revision)
    versions = sorted({f"{name} {one}" for r in results for name, one in r.versions.items()})
    facts = {
        "Name": "" if row.entry.label.startswith(method.name) else method.name,
        "Revision": f"{revision} (code {examples(hashes, 3)})" if hashes else revision,
        "Lacks": row.lacks,
        "Leakage": leakage_reason(results),
        "Settings": ", ".join(f"{name}={value}" for name, value in method.settings.items()),
        "Run with": ", ".join(versions),
    }
    return {name: without_folders(text) for name, text in facts.items() if text}


def board_facts(board: Board) -> dict[str, str]:
    row = next((row for row in board.rows if not row.entry.blind), board.rows[0])
    splits = [own[0] for own in by_split(row.results)]
    base, novel = (
        " or ".join(map(str, sorted({len(getattr(one.split, side)) for one in splits})))
        for side in ("base", "novel")
    )
    classes = f"{base} base and {novel} novel"
    if control := controlled_for(splits[0]):
        classes += f"; the novel ones were chosen not to overlap {control}"
    seeds = counted(len({key.seed for key in board.keys}), "seed")
    episodes = board.experiment.conditions.episodes_name
    facts = {
        "Episodes": f"{episodes}; {counted(len(board.splits), 'split')} × {seeds}",
        "Classes": classes,
    }
    if features := board.experiment.features:
        lineage = ", ".join(features.pretrained_on) or "nothing"
        facts["Features"] = f"{features.backbone}; pretraining: {lineage}"
    return {name: without_folders(text) for name, text in facts.items()}


def leakage_reason(results: Sequence[Result]) -> str:
    if seen := sorted({name for one in results for name in one.leakage.overlapping}):
        return f"The pretraining classes overlap {examples(seen, _MOST_CLASSES_NAMED)}."
    doubts = dict.fromkeys(doubt for one in results for doubt in one.leakage.doubts)
    return f"It cannot be ruled out: {examples(doubts, 3).rstrip('.')}." if doubts else ""


def blind_commands(board: Board) -> list[str]:
    """For a board that lacks `blind`."""
    blind = {"method": MethodInfo(name="blind"), "features": None, "origin": "harness"}
    return commands_for([replace(result, **blind) for result in board.rows[0].results])
