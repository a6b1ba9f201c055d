"""Versioned JSON documents: the msgspec types that read them also give their JSON Schemas."""

from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from fpad_bench.common.errors import UserError
from fpad_bench.common.files import read_text

T = TypeVar("T")


class _Header(msgspec.Struct):
    format: str = ""
    format_version: int = 0


def read_json(path: Path, shape: type[T]) -> T:
    return _decode(path, read_text(path), shape)


def read_document(path: Path, shape: type[T], kind: str, version: int) -> T:
    """Read a file whose `format` is `kind`, refusing one that a later release wrote."""
    text = read_text(path)
    header = _decode(path, text, _Header)
    if header.format != kind:
        raise UserError(f'{path}: not an {kind} file (its "format" is {header.format!r}).')
    refuse_newer(path, header.format_version, version)
    return _decode(path, text, shape)


def schema_faults(path: Path, schema: Path) -> list[str]:
    """Where the JSON file at `path` departs from a published JSON Schema."""
    errors = _validator(schema).iter_errors(read_json(path, object))
    return [f"{error.json_path} breaks {schema.name}: {error.message[:200]}" for error in errors]


@cache
def _validator(schema: Path) -> Any:
    from jsonschema import Draft202012Validator

    return Draft202012Validator(read_json(schema, dict))


def refuse_newer(path: Path, found: int, known: int) -> None:
    if found > known:
        raise UserError(
            f"{path}: written by a later release: format version {found} is newer than this "
            f"release reads ({known}). Upgrade fpad_bench."
        )


def _decode(path: Path, text: str, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(text, type=shape)
    except msgspec.DecodeError as error:
        raise UserError(f"{path}: {error}.") from error
    except RecursionError as error:
        raise UserError(f"{path}: nested too deeply.") from error
