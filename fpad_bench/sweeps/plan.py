"""A plan file: grids of runs, in TOML."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from fnmatch import fnmatchcase
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import msgspec

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.files import read_text
from fpad_bench.common.locations import bundled
from fpad_bench.methods.registry import find_method
from fpad_bench.protocol.benchmarks import BENCHMARKS, find_benchmark
from fpad_bench.runs.spec import RunSpec, options_of
from fpad_bench.sweeps.benchmark_runs import refuse_decided, runs_of

MOST_RUNS = 10_000
_MOST_BYTES = 1 << 20
_OPTIONS = {name: option["kind"] for name, option in options_of(RunSpec).items()}
# In the order that runs are made: the last varies fastest.
_AXES: dict[str, Any] = {"dataset": str, "features": str, "model": str} | _OPTIONS
_PLURALS = {"split": "splits", "seed": "seeds", "track": "tracks"}
_OTHERS = ("benchmarks", "settings", "grid")
_KEYS = ["methods", "datasets", *(_PLURALS.get(one, one) for one in _OPTIONS), *_OTHERS]
_FIELDS = {name.replace("_", "").rstrip("s"): name for name in (*_AXES, *_OTHERS)} | {
    "method": "model"
}

Toml = dict[str, Any]


def read_plan(plan: str | Path, data: str | Path | None = None) -> list[RunSpec]:
    """`plan` is a file, or the name of one in baselines/plans."""
    path = _find(plan)
    try:
        shared = _by_field(str(path), tomllib.loads(read_text(path, _MOST_BYTES)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UserError(f'{path}: {error}. Write TOML, as in methods = ["blind"].') from error
    specs: list[RunSpec] = []
    for number, own in enumerate(_listed(str(path), "grid", shared.pop("grid", {}), Toml), 1):
        place = f"{path}, grid {number}" if own else str(path)
        own = _by_field(place, own)
        if "grid" in own:
            raise UserError(f"{place}: holds another grid. Start each with [[grid]].")
        settings = _settings(place, shared) | _settings(place, own)
        expand = _expand_benchmarks if "benchmarks" in shared | own else _expand
        specs += expand(place, shared | own, settings, data, MOST_RUNS - len(specs))
    if len(specs) > MOST_RUNS:
        raise UserError(f"{path}: more than {MOST_RUNS:,} runs. Divide the plan.")
    return specs


def _find(plan: str | Path) -> Path:
    shipped = {file.stem: file for file in sorted((bundled("baselines") / "plans").glob("*.toml"))}
    if (path := Path(plan).expanduser()).is_file():
        return path
    if (name := str(plan).removesuffix(".toml")) in shipped:
        return shipped[name]
    raise UserError(f"{plan}: neither a file nor a built-in plan ({', '.join(shipped)}).")


def _by_field(place: str, table: Toml) -> Toml:
    """Keys in either number and any case, as the fields of RunSpec."""
    fields: Toml = {}
    for name, value in table.items():
        field = _FIELDS.get(re.sub(r"[-_ ]", "", name.lower()).rstrip("s"))
        if field is None:
            meant = "".join(f" Did you mean {key}?" for key in get_close_matches(name, _KEYS, 1))
            raise UserError(
                f"{place}: unknown key {name!r}.{meant} The keys are {', '.join(_KEYS)}; "
                "a method's own settings go under settings."
            )
        if field in fields:
            raise UserError(f"{place}: {name!r} is given twice, under two spellings. Keep one.")
        fields[field] = value
    return fields


def _settings(place: str, table: Toml) -> Toml:
    settings = table.get("settings", {})
    if not isinstance(settings, dict):
        raise UserError(f"{place}: settings is one table, as in settings = {{ nms = [0.3, 0.4] }}.")
    return settings


def _listed(place: str, name: str, value: Any, kind: Any) -> list[Any]:
    values = value if isinstance(value, list) else [value]
    if not values:
        raise UserError(f"{place}: {name} is empty, which leaves no run.")
    try:
        return msgspec.convert(values, list[kind])
    except msgspec.ValidationError as error:
        raise UserError(
            f"{place}: {name} = {value!r}: {str(error).partition(' - at')[0]}. "
            "Give one value, or a list in square brackets."
        ) from error


def _expand_benchmarks(
    place: str, grid: Toml, settings: Toml, data: str | Path | None, room: int
) -> Iterator[RunSpec]:
    """Without `methods`, each benchmark's published ones."""
    for pattern in _listed(place, "benchmarks", grid["benchmarks"], str):
        matching = [one for name, one in BENCHMARKS.items() if fnmatchcase(name, pattern)]
        for benchmark in matching or [find_benchmark(pattern)]:
            refuse_decided(benchmark, grid)
            declared = {"dataset": benchmark.dataset, "split": next(iter(benchmark.splits))}
            own = {"model": list(benchmark.methods)} | grid | declared
            for spec in _expand(place, own, settings, data, room):
                yield from runs_of(benchmark, spec)


def _expand(
    place: str, grid: Toml, settings: Toml, data: str | Path | None, room: int
) -> Iterator[RunSpec]:
    if lacking := [key for key in _KEYS[:2] if _FIELDS[key.rstrip("s")] not in grid]:
        raise UserError(f"{place}: give {' and '.join(lacking)}, above any [settings] line.")
    axes = {
        name: _listed(place, name, grid[name], kind) for name, kind in _AXES.items() if name in grid
    }
    varied = {model: _setting_axes(place, model, settings) for model in axes["model"]}
    others = prod(len(values) for name, values in axes.items() if name != "model")
    if others * sum(prod(map(len, varied[model].values())) for model in axes["model"]) > room:
        raise UserError(f"{place}: more than {MOST_RUNS:,} runs. Divide the plan.")
    for choice in _combinations(axes):
        for chosen in _combinations(varied[choice["model"]]):
            spec = RunSpec(**choice, settings=chosen, data=data)
            yield from (replace(spec, split=split) for split in spec.splits)


def _setting_axes(place: str, model: str, settings: Toml) -> dict[str, list[Any]]:
    """A list is several values to try, unless the setting itself takes that list."""
    if not settings:
        return {}
    try:
        kinds = {
            one.name: one.type for one in msgspec.structs.fields(find_method(model)[1].Settings)
        }
    except UserError as error:
        raise UserError(f"{place}: {error}") from error
    if unknown := [name for name in settings if name not in kinds]:
        raise UserError(
            f"{place}: {model} has no setting {examples(unknown)}. It has: "
            f"{', '.join(kinds) or 'none'}. Give each method's settings a [[grid]] of its own."
        )
    axes = {}
    for name, value in settings.items():
        try:
            msgspec.convert(value, kinds[name])
            axes[name] = [value]
        except msgspec.ValidationError:
            _listed(place, name, value, kinds[name])
            axes[name] = value
    return axes


def _combinations(axes: dict[str, list[Any]]) -> Iterator[Toml]:
    return (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))
