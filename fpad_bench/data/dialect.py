"""How to read a file that has its own headings, time unit or class numbers."""

import json
import shlex
from collections.abc import Mapping
from typing import Annotated, Literal

from msgspec import Meta, Struct, structs

from fpad_bench.common.errors import UserError
from fpad_bench.data import json_input
from fpad_bench.data.tally import Fault

Role = Literal[
    "video", "start", "end", "length", "range", "label", "score", "subset", "duration", "fps"
]
TimeUnit = Literal["seconds", "milliseconds", "minutes", "frames"]
#: In place of a column, this says that each file is named after its video, or its class.
FILE_NAME = "{file}"
_PER_SECOND = {"seconds": 1, "milliseconds": 1000, "minutes": 1 / 60}


class Dialect(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """`dataset.json`, `score` and the readers of known exports all say it this way.

    A column is a heading, or a number from 1. `class_names` is a file, a list, or names by id;
    `class_column` is the column of that file that holds the names. `accept_left_out` lets runs go
    on without the instances that have these faults, however many they are.
    """

    columns: dict[Role, str | int] = {}
    time_unit: TimeUnit | None = None
    fps: Annotated[float, Meta(gt=0, lt=1e6)] | None = None
    class_names: str | list[str] | dict[str, str] | None = None
    class_column: str | int | None = None
    accept_left_out: tuple[Fault, ...] = ()


PLAIN = Dialect()


def with_options(base: Dialect, **options: object) -> Dialect:
    """`base` with those of a caller's options that are not None; columns add to its own."""
    fields = {name: value for name, value in options.items() if value is not None}
    checked = json_input.convert("The options", fields, Dialect)
    changes = {name: getattr(checked, name) for name in fields}
    return structs.replace(base, **changes | {"columns": base.columns | checked.columns})


def per_second(unit: str, fps: float | None, place: object) -> float:
    """How many of the unit make a second."""
    if unit != "frames":
        return _PER_SECOND[unit]
    if not fps:
        raise UserError(
            f"{place}: the times count frames, and the frame rate is not known. Give the rate that "
            f"they were counted at, such as:{lines_to_write({'fps': 25})}"
        )
    return fps


def lines_to_write(fields: Mapping[str, object], predictions: bool = False) -> str:
    """The end of a message: these fields of a Dialect, as the user gives them."""
    words = []
    for name, value in fields.items():
        own = "prediction-" if predictions and name != "fps" else ""
        given = [f"{k}={v}" for k, v in value.items()] if isinstance(value, dict) else value
        values = list(map(str, given)) if isinstance(given, list) else [str(given)]
        words += [f"--{own}{name.replace('_', '-')}", *values]
    option = f"\n  to `score`:       {shlex.join(words)}"
    if predictions:
        return option
    return f"\n  in dataset.json:  {json.dumps(fields, ensure_ascii=False)}{option}"
