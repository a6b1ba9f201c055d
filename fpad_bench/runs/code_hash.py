"""A hash of a method's source code, so that an edit never meets a stale model or result."""

import ast
import inspect
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

from fpad_bench.common.hashing import digest

_LIBRARIES = {Path(sysconfig.get_path(name)) for name in ("purelib", "platlib", "stdlib")}


@cache
def code_hash(method: type) -> str | None:
    """Covers the class's module and all that it imports from its own package or folder.

    None for a class without a source file, such as one from a notebook.
    """
    trees: dict[str, str] = {}
    for ancestor in method.__mro__[:-1]:
        try:
            file = Path(inspect.getfile(ancestor)).resolve()
        except (TypeError, OSError):
            return None
        if not file.is_file() or file.suffix != ".py":
            return None
        package = sys.modules[ancestor.__module__].__package__ or ""
        root = file.parents[len(package.split(".")) if package else 0]
        _collect(file, root, package.partition(".")[0] if root in _LIBRARIES else None, trees)
    return digest([method.__qualname__, trees])


def _collect(file: Path, root: Path, only_package: str | None, trees: dict[str, str]) -> None:
    place = file.relative_to(root)
    if place.as_posix() in trees:
        return
    source = file.read_bytes()
    trees[place.as_posix()] = digest(source.hex())
    for name in _imports(ast.parse(source), ".".join(place.parts[:-1])):
        if only_package in (None, name.partition(".")[0]):
            stem = root.joinpath(*name.split("."))
            for imported in (stem.with_suffix(".py"), stem / "__init__.py"):
                if imported.is_file():
                    _collect(imported, root, only_package, trees)


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield module
            yield from (f"{module}.{alias.name}" for alias in node.names if alias.name != "*")
