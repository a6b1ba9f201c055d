"""The leaderboard: one HTML file that needs no network."""

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

import jinja2

from fpad_bench.common.errors import examples
from fpad_bench.report.collection import leakage_status
from fpad_bench.report.contents import Contents
from fpad_bench.report.tables import shown
from fpad_bench.results.result import Result

_MOST_CLASSES_NAMED = 25


def page(contents: Contents) -> bytes:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "shown": shown,
        "sort_value": _sort_value,
        "base64": lambda content: b64encode(content).decode(),
        "provenance": _provenance,
        "leakage": _leakage,
    }
    boards = [board for section in contents.sections for board, _ in section.boards]
    filters = {
        "dataset": ("Data set", {board.track.setting.dataset for board in boards}),
        "shots": ("Shots", {board.shots for board in boards}),
        "features": ("Features", {board.track.features_name for board in boards}),
        "leakage": ("Leakage", {_leakage(row.results) for board in boards for row in board.rows}),
    }
    return templates.get_template("page.html").render(contents=contents, filters=filters).encode()


def _leakage(results: Sequence[Result]) -> str:
    return leakage_status(results).split()[0]


def _sort_value(cell: object) -> str:
    value = getattr(cell, "value", cell)
    return f"{value:.6f}" if isinstance(value, int | float) else shown(value)


def _provenance(results: Sequence[Result]) -> dict[str, str]:
    first = results[0]
    method, features = first.method, first.features
    facts = {
        "Origin": first.origin,
        "Code hash": (method.code_hash or "")[:12],
        "Settings": ", ".join(f"{name}={value}" for name, value in method.settings.items()),
        "Uses class names": "yes" * method.uses_text,
        "Backbone": features.backbone if features else "",
        "Pretrained on": (", ".join(features.pretrained_on) or "nothing") if features else "",
        "Features hash": (features.hash or "")[:12] if features else "",
        "Overlapping classes": examples(
            sorted({name for one in results for name in one.leakage.overlapping}),
            _MOST_CLASSES_NAMED,
        ),
        "Versions": ", ".join(sorted({f"{k} {v}" for r in results for k, v in r.versions.items()})),
        "Runs": "\n".join(
            f"{one.split.name}, seed {one.episodes.seed}: run {one.id[:12]}, "
            f"episodes {one.episodes.fingerprint[:12]}, {one.created[:10]}"
            for one in results
        ),
    }
    return {name: text for name, text in facts.items() if text}
