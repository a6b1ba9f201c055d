"""A method's settings: its config in baselines/, then the user's overrides."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec

from fpad_bench.common.errors import UserError
from fpad_bench.common.files import read_text
from fpad_bench.common.locations import bundled
from fpad_bench.methods.method import Method, MethodSettings
from fpad_bench.methods.registry import BUILT_IN, WRAPPERS

Count = Annotated[int, msgspec.Meta(ge=1)]
Whole = Annotated[int, msgspec.Meta(ge=0)]
Positive = Annotated[float, msgspec.Meta(gt=0)]
Weight = Annotated[float, msgspec.Meta(ge=0)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Lengths = Annotated[tuple[Positive, ...], msgspec.Meta(min_length=1)]


def settings_for(
    method: type[Method], dataset: str, overrides: Mapping[str, Any], *, video: bool = False
) -> MethodSettings:
    """A subclass of a built-in method starts from that method's config."""
    ancestors = {f"{one.__module__}:{one.__qualname__}" for one in method.__mro__}
    values: dict[str, Any] = {}
    for name in (name for name, address in (BUILT_IN | WRAPPERS).items() if address in ancestors):
        values |= _read_config(bundled("baselines") / f"{name}.toml", dataset)
        if video and name in BUILT_IN:
            values |= _read_config(bundled("baselines") / "video" / f"{name}.toml", dataset)
    try:
        return msgspec.convert(values | dict(overrides), method.Settings)
    except msgspec.ValidationError as error:
        names = ", ".join(method.Settings.__struct_fields__) or "none"
        raise UserError(f"Settings of {method.__name__}: {error}. It has: {names}.") from error


def _read_config(path: Path, dataset: str) -> dict[str, Any]:
    values = tomllib.loads(read_text(path))
    for_dataset = values.pop("datasets", {}).get(dataset, {})
    return values | for_dataset
