"""A hash of the code that a method runs, so that an edit never meets a stale model or result."""

import ast
import hashlib
import inspect
import sys
import sysconfig
import uuid
from collections.abc import Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from types import FunctionType
from typing import NamedTuple

from fpad_bench import IMPORTED_AT as PACKAGE_IMPORTED_AT
from fpad_bench.common.errors import UserError
from fpad_bench.common.files import sha256_of
from fpad_bench.common.hashing import digest
from fpad_bench.methods.method import Method
from fpad_bench.methods.registry import IMPORTED_AT
from fpad_bench.runs.live_code import entry_hash, exact_hash

_LIBRARIES = {Path(sysconfig.get_path(name)) for name in ("purelib", "platlib", "stdlib")}
_THIS_PROCESS = uuid.uuid4().hex


class Code(NamedTuple):
    """Unless it is `from_files`, the hash holds in this process only.

    `hash` is shared by the runs of one entry, and `exact` by those that may share a model.
    `edited` are the files that may have changed since Python read them.
    """

    hash: str
    exact: str
    from_files: bool
    edited: list[Path]


def code_of(method: type[Method]) -> Code:
    """Covers the class's module, all it imports from its own package or folder, and its files."""
    modules: dict[str, Path] = {}
    read_at, in_files = dict(IMPORTED_AT), True
    for ancestor in method.__mro__[:-1]:
        if not (file := _source_file(ancestor)):
            in_files = False
            continue
        package = sys.modules[ancestor.__module__].__package__ or ""
        root = file.parents[len(package.split(".")) if package else 0]
        _collect(file, root, package.partition(".")[0] if root in _LIBRARIES else None, modules)
        if issubclass(ancestor, Method):
            read_at[_module_name(file, root)] = ancestor._defined_at
    sources = {name: sha256_of(file) for name, file in modules.items()}
    content = [method.__qualname__, sources, list(map(sha256_of, declared_files(method)))]
    edited = [file for name, file in modules.items() if _is_edited(name, file, read_at)]
    if not (from_files := in_files and not edited):
        content += [_THIS_PROCESS, _in_memory(method)]
    entry, exact = (digest([content, live(method)]) for live in (entry_hash, exact_hash))
    return Code(entry, exact, from_files, edited)


def _source_file(ancestor: type) -> Path | None:
    """None for a class that its file does not decide: from a notebook, or made by a function."""
    try:
        file = Path(inspect.getfile(ancestor)).resolve()
    except (TypeError, OSError):
        return None
    is_plain = file.is_file() and file.suffix == ".py" and "<locals>" not in ancestor.__qualname__
    functions = (one for one in vars(ancestor).values() if isinstance(one, FunctionType))
    is_typed_in = any(not Path(one.__code__.co_filename).is_file() for one in functions)
    return file if is_plain and not is_typed_in else None


def _is_edited(name: str, file: Path, read_at: dict[str, float]) -> bool:
    if name not in read_at and name not in sys.modules:
        return False
    is_ours = name.partition(".")[0] == "fpad_bench"
    since = read_at.get(name) or (PACKAGE_IMPORTED_AT if is_ours else _process_start())
    status = file.stat()
    return max(status.st_mtime, status.st_ctime) >= since


@cache
def _process_start() -> float:
    import psutil

    return psutil.Process().create_time()


def _in_memory(method: type[Method]) -> str:
    """Differs for each definition of a class, and with any notebook variable that it reads."""
    import cloudpickle

    try:
        return digest([method._defined_at, hashlib.sha256(cloudpickle.dumps(method)).hexdigest()])
    except Exception:  # Pickling a user's objects can raise anything.
        return uuid.uuid4().hex


def declared_files(method: type[Method]) -> Iterator[Path]:
    for path in map(Path, method.training_files or ()):
        if not (path := path.expanduser()).exists():
            raise UserError(f"{path}: is among {method.__name__}'s training_files, but is absent.")
        yield from (one for one in sorted([path, *path.rglob("*")]) if one.is_file())


def _module_name(file: Path, root: Path) -> str:
    return ".".join(file.relative_to(root).with_suffix("").parts).removesuffix(".__init__")


def _collect(file: Path, root: Path, only_package: str | None, modules: dict[str, Path]) -> None:
    if (own := _module_name(file, root)) in modules:
        return
    modules[own] = file
    for name in _imports(file.read_bytes(), ".".join(file.relative_to(root).parts[:-1])):
        if only_package in (None, name.partition(".")[0]):
            stem = root.joinpath(*name.split("."))
            for imported in (stem.with_suffix(".py"), stem / "__init__.py"):
                if imported.is_file():
                    _collect(imported, root, only_package, modules)


@cache
def _imports(source: bytes, package: str) -> list[str]:
    try:
        nodes = ast.walk(ast.parse(source))
    except SyntaxError:  # An edit in progress; the code that runs was read before it.
        return []
    names: list[str] = []
    for node in nodes:
        if isinstance(node, ast.Import):
            names += (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names += [module, *(f"{module}.{one.name}" for one in node.names if one.name != "*")]
    return [name for name in names if name != "fpad_bench"]
