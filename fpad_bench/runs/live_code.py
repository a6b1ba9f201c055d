"""A hash of a method as it is in memory: the user's functions and variables that it can reach.

Files do not show a reloaded module, a script's arguments, or a variable that was set from outside.
"""

import hashlib
import os
import re
import sys
from argparse import Namespace
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from enum import Enum
from functools import cached_property, partial
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from fpad_bench.common.hashing import digest
from fpad_bench.methods.method import Method
from fpad_bench.runs.files_read import is_installed

_PLAIN = int | float | str | bytes | range | PurePath | Enum | np.generic | None
# The runs of one entry differ in these.
_RUN_OPTIONS = ("seed", "shots", "split", "out")
# Whoever starts a process sets these.
_LAUNCHERS = re.compile(r"(SLURM|CUDA|FPAD_BENCH)_.*|.*_NUM_THREADS")
_WRAPPED = {
    partial: ("func", "args", "keywords"),
    property: ("fget",),
    cached_property: ("func",),
    MethodType: ("__func__", "__self__"),
}
_BEFORE_A_RUN: dict[str, str] = {}


def exact_hash(method: type) -> str:
    return _hash(method)


def entry_hash(method: type) -> str:
    """Without variables that hold a run's options, or what earlier runs changed."""
    found = _hash(method, _RUN_OPTIONS)
    return _BEFORE_A_RUN.get(found, found)


@contextmanager
def same_entry_afterwards(method: type) -> Iterator[None]:
    """A method may fill a cache or a list of losses, and is still the same method."""
    before = entry_hash(method)
    try:
        yield
    finally:
        _BEFORE_A_RUN[_hash(method, _RUN_OPTIONS)] = before


def _hash(method: type, left_out: Collection[str] = ()) -> str:
    modules = {one.__module__ for one in method.__mro__ if issubclass(one, Method)}
    return digest(_Walk(modules | {"__main__"}, left_out).content(method))


class _Walk:
    """It enters the `modules`, and all others that are not installed."""

    def __init__(self, modules: Collection[str], left_out: Collection[str]) -> None:
        self._modules, self._left_out = modules, left_out
        # Holding each value keeps its id from being used again.
        self._seen: dict[object, tuple[int, object]] = {}

    def content(self, value: Any, names: frozenset[str] = frozenset()) -> object:
        """Of a module, only the `names` count that the calling function mentions."""
        if isinstance(value, _PLAIN):
            return repr(value)
        if isinstance(value, tuple):
            return [self.content(one, names) for one in value]
        if isinstance(value, set | frozenset):
            return sorted(repr(one) for one in value if isinstance(one, _PLAIN | tuple))
        place = id(value), isinstance(value, ModuleType) and names
        if place in self._seen:
            return self._seen[place][0]
        self._seen[place] = len(self._seen), value
        try:
            return self.content(self._parts(value, names), names)
        except Exception:  # Looking into a user's object can raise anything.
            return None

    def _parts(self, value: Any, names: frozenset[str]) -> object:
        if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
            value = value.detach().cpu().double().numpy()
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        if isinstance(value, list):
            return tuple(value)
        if isinstance(value, dict):
            return tuple(one for one in value.items() if str(one[0]).lower() not in self._left_out)
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names, _environment(value)
        if isinstance(value, ModuleType):
            return _named(vars(value), names) if self._is_users(value.__name__) else None
        if isinstance(value, type):
            return tuple(_members(one) for one in value.__mro__ if self._is_users(one.__module__))
        if isinstance(value, FunctionType) and self._is_users(
            value.__globals__.get("__name__", "")
        ):
            names = _names_in(value.__code__)
            reached = _named(value.__globals__, names), *_closure(value)
            defaults = value.__defaults__, value.__kwdefaults__
            return value.__code__, defaults, digest(self.content(reached, names))
        if type(value) in _WRAPPED:
            return tuple(getattr(value, name) for name in _WRAPPED[type(value)])
        if isinstance(value, Namespace | SimpleNamespace) or self._is_users(type(value).__module__):
            slots = getattr(type(value), "__slots__", ())
            own = {name: getattr(value, name, None) for name in slots} if slots else vars(value)
            return type(value), own
        return (getattr(value, "__wrapped__", None),) if callable(value) else None

    def _is_users(self, module: str) -> bool:
        file = getattr(sys.modules.get(module), "__file__", None)
        return module in self._modules or bool(file and not is_installed(file))


def _named(variables: dict[str, Any], names: frozenset[str]) -> dict[str, Any]:
    return {name: variables[name] for name in sorted(names & variables.keys()) if name[:2] != "__"}


def _members(owner: type) -> dict[str, Any]:
    return {
        name: value
        for name, value in vars(owner).items()
        if isinstance(value, FunctionType) or not name.startswith(("__", "_defined_at"))
    }


def _names_in(code: CodeType) -> frozenset[str]:
    inner = (_names_in(one) for one in code.co_consts if isinstance(one, CodeType))
    return frozenset(code.co_names).union(*inner)


def _environment(code: CodeType) -> dict[str, str]:
    reads = not {"environ", "getenv"}.isdisjoint(code.co_names)
    named = (one for one in code.co_consts if reads and isinstance(one, str) and one.isidentifier())
    return {k: os.environ[k] for k in named if k in os.environ and not _LAUNCHERS.fullmatch(k)}


def _closure(function: FunctionType) -> Iterator[object]:
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:  # The variable has no value yet.
            yield None
