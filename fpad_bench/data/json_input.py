"""JSON that other programs and people wrote."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from fpad_bench.common.errors import UserError
from fpad_bench.common.files import read_text

T = TypeVar("T")
MAX_TEXT_BYTES = 1 << 30
MAX_SETTINGS_BYTES = 1 << 20


def parse(path: object, text: str, **options: Any) -> Any:
    """Untyped and slow, but takes the NaN that Python writes and gives the line of a fault."""
    try:
        return json.loads(text, **options)
    except json.JSONDecodeError as error:
        cut_short = text.lstrip().startswith("{") and not text.rstrip().endswith("}")
        mend = " The file looks cut short: get it again." if cut_short else ""
        place = f"line {error.lineno:,}, column {error.colno:,}"
        raise UserError(f"{path}, {place}: not valid JSON ({error.msg}).{mend}") from error
    except RecursionError as error:
        raise UserError(f"{path}: nested too deeply.") from error
    except UserError:
        raise
    except ValueError as error:
        raise UserError(f"{path}: holds a number that is too long.") from error


def parse_rows(path: Path, text: str) -> Any:
    """As `parse`, or a list of a .jsonl file's lines. A repeated name would lose rows."""

    def fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            name = Counter(name for name, _ in pairs).most_common(1)[0][0]
            raise UserError(f"{path}: {name!r} is given twice. Join its two entries into one.")
        return found

    if path.suffix.lower() != ".jsonl":
        return parse(path, text, object_pairs_hook=fields)
    lines = enumerate(text.split("\n"), 1)
    return [
        parse(f"{path}, entry {n:,}", line, object_pairs_hook=fields)
        for n, line in lines
        if line.strip()
    ]


def convert(place: object, content: Any, shape: type[T]) -> T:
    """Check parsed content against a type; numbers may be written as strings."""
    try:
        return msgspec.convert(content, shape, strict=False)
    except msgspec.ValidationError as error:
        raise UserError(f"{place}: {error}.") from error


def decode_quickly(text: str | msgspec.Raw, shape: type[T]) -> T | None:
    """None where the text is not plainly of that type; `parse` and `convert` then say why."""
    try:
        return msgspec.json.decode(text, type=shape, strict=False)
    except (msgspec.DecodeError, RecursionError):
        return None


def read_settings(path: Path, shape: type[msgspec.Struct]) -> dict[str, Any]:
    """The fields that a small hand-written file sets, checked against `shape`."""
    content = parse(path, read_text(path, MAX_SETTINGS_BYTES))
    checked = convert(path, content, shape)
    return {name: getattr(checked, name) for name in shape.__struct_fields__ if name in content}


def is_json(path: Path, text: str) -> bool:
    return path.suffix.lower() in (".json", ".jsonl") or bool(re.match(r"\s*(\[\s*)?\{", text))
