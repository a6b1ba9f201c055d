"""JSON that other programs and people wrote."""

import json
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from fpad_bench.common.errors import UserError
from fpad_bench.common.files import read_text

T = TypeVar("T")
MAX_TEXT_BYTES = 1 << 30
MAX_SETTINGS_BYTES = 1 << 20


def parse(path: object, text: str) -> Any:
    """Untyped and slow, but takes the NaN that Python writes and gives the line of a fault."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        cut_short = text.lstrip().startswith("{") and not text.rstrip().endswith("}")
        mend = " The file looks cut short: get it again." if cut_short else ""
        place = f"line {error.lineno:,}, column {error.colno:,}"
        raise UserError(f"{path}, {place}: not valid JSON ({error.msg}).{mend}") from error
    except RecursionError as error:
        raise UserError(f"{path}: nested too deeply.") from error
    except ValueError as error:
        raise UserError(f"{path}: holds a number that is too long.") from error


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
    return path.suffix.lower() == ".json" or text[:100].lstrip().startswith("{")
