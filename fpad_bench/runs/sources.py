"""The files and libraries that a run really used. Nothing is reused unless they are unchanged."""

import inspect
import os
import re
import site
import sys
import sysconfig
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from types import FunctionType
from weakref import WeakKeyDictionary

import msgspec

from fpad_bench.common import reads
from fpad_bench.common.errors import UserError
from fpad_bench.common.files import sha256_of, write_bytes
from fpad_bench.common.hashing import digest
from fpad_bench.common.locations import cache_root
from fpad_bench.methods.method import Method

_PACKAGE = Path(__file__).resolve().parents[1]
_LIBRARIES = [*map(sysconfig.get_path, ("purelib", "platlib", "stdlib")), *site.getsitepackages()]
_SYSTEM = [sysconfig.get_path("scripts"), "/proc", "/sys", "/etc", "/usr/share", "/usr/lib"]
_NOT_THE_USERS = {
    Path(folder).resolve()
    for folder in (*_LIBRARIES, site.getusersitepackages(), *_SYSTEM, str(_PACKAGE))
    # On Windows, the environment's own folder is among these.
    if folder != sys.prefix
}
#: Stands for the hash of a file that changed before it could be hashed. It matches no file.
_EDITED = "edited"
_tokens: WeakKeyDictionary[type, str] = WeakKeyDictionary()


class Used(msgspec.Struct):
    """Each file's hash, by its path from the current folder, and each library's version."""

    files: dict[str, str] = {}
    libraries: dict[str, str] = {}

    def is_unchanged(self) -> bool:
        return all(_version(name) == one for name, one in self.libraries.items()) and all(
            Path(name).is_file() and sha256_of(name) == one for name, one in self.files.items()
        )


class Sources:
    """What one run of a method uses.

    `key` hashes the part that is known beforehand. Only an `is_recognisable` method can be known
    again in another process. It `lies_in_files`, and it is given by name or has a revision: whoever
    passes a class may have changed what it reads.
    """

    def __init__(self, method: type[Method], *, built_in: bool, by_name: bool) -> None:
        files = [_defining_file(ancestor) for ancestor in method.__mro__[:-1]]
        self._built_in, self._declared = built_in, dict.fromkeys(_declared_files(method))
        self._packages = {one.__module__.partition(".")[0] for one in method.__mro__}
        self._token = _tokens.setdefault(method, uuid.uuid4().hex)
        self._earlier, self._lock = Used(), threading.RLock()
        self.lies_in_files = built_in or all(files)
        self.is_recognisable = self.lies_in_files and (by_name or method.revision is not None)
        # Without `training_files`, a user's training may read a file that nothing records.
        is_declared = built_in or method.training_files is not None
        self.covers_training = self.is_recognisable and is_declared
        content: list[object] = [_package_hash(), method.__qualname__]
        content += (sha256_of(file) for file in (*files, *self._declared) if file)
        if not built_in and (script := _script()):
            content += [sha256_of(script), sys.argv[1:]]
        self.key = digest(content if self.is_recognisable else [content, self._token])

    def edited(self) -> list[str]:
        """The files that may have changed since this process read them."""
        files = dict.fromkeys(_package_files(), reads.STARTED_AT) | self._read_at()
        return [
            _short(path)
            for path, since in files.items()
            if _changed_at(path) >= since
            and not (path.is_file() and _as_read(path, since) == sha256_of(path))
        ]

    def used(self) -> Used:
        """So far, with all that any reused model or answer had used."""
        if self._built_in:
            return Used()
        return Used(self._files(), self._earlier.libraries | _libraries())

    def code_hash(self, used: Used) -> str:
        """What stands for the revision of a method that declares none."""
        code = sorted({one for name, one in used.files.items() if name.endswith(".py")})
        is_edited = any(name.endswith(".py") for name in self.edited())
        return digest([self.key, code, self._token if is_edited else None])

    def holds(self, stamp: Path) -> Used | None:
        """What the work that `guarding` stamped had used, if that work may be reused."""
        if self.is_recognisable and not self.edited():
            with suppress(OSError, ValueError, msgspec.DecodeError):
                used, *later = msgspec.json.Decoder(Used).decode_lines(stamp.read_bytes())
                for one in later:
                    used.files |= one.files
                return used if used.is_unchanged() else None
        return None

    @contextmanager
    def guarding(self, stamp: Path, kept: Sequence[Path], reuse: bool) -> Iterator[None]:
        """For work that is `kept` in the cache. It is deleted first, unless the `stamp` holds."""
        if earlier := self.holds(stamp) if reuse else None:
            self._earlier.files |= earlier.files
            self._earlier.libraries |= earlier.libraries
        else:
            for path in kept:
                path.unlink(missing_ok=True)
        seen: set[tuple[str, float]] = set()

        # After a kill, the stamp must already name all that the kept part of the work had used.
        def add(name: str) -> None:
            with self._lock:
                if self._counts(path := _path(name)) and (name, _changed_at(path)) not in seen:
                    seen.add((name, _changed_at(path)))
                    with stamp.open("ab") as file:
                        file.write(_line(Used({_short(path): sha256_of(path)})))

        write_bytes(stamp, _line(self.used()))
        try:
            with self.watching(add):
                yield
        finally:
            write_bytes(stamp, _line(self.used()))

    @contextmanager
    def watching(self, listener: Callable[[str], None] = lambda path: None) -> Iterator[None]:
        """Files that are opened meanwhile count as the method's."""
        if self._built_in:
            yield
            return
        reads.LISTENERS.append(listener)
        try:
            yield
        finally:
            reads.LISTENERS.remove(listener)
            if not reads.LISTENERS:
                reads.WRITTEN.clear()

    def _files(self) -> dict[str, str]:
        now = {_short(path): _as_read(path, since) for path, since in self._read_at().items()}
        return dict(sorted((self._earlier.files | now).items()))

    def _read_at(self) -> dict[Path, float]:
        if self._built_in:
            return {}
        modules = (getattr(one, "__dict__", {}).get("__file__") for one in [*sys.modules.values()])
        times = {name: _process_start() for name in modules if isinstance(name, str)}
        for name, (since, reader) in list(reads.OPENED.items()):
            if not reader or self._counts(_path(reader)):
                times[name] = since
        times |= reads.EXECUTED
        return {path: since for name, since in times.items() if self._counts(path := _path(name))}

    def _counts(self, path: Path) -> bool:
        """Installed files count by their library's version, but for the method's own package."""
        library = _library_of(path)
        if library is not None and (library not in self._packages or library == _PACKAGE.name):
            return False
        is_declared = path in self._declared
        return path.is_file() and not is_declared and cache_root().absolute() not in path.parents


def _line(used: Used) -> bytes:
    return msgspec.json.encode(used) + b"\n"


def _defining_file(ancestor: type) -> Path | None:
    """None for a class that no file decides: from a notebook, or made by a function."""
    try:
        file = Path(inspect.getfile(ancestor))
    except (TypeError, OSError):
        return None
    functions = (one for one in vars(ancestor).values() if isinstance(one, FunctionType))
    is_typed_in = any(not Path(one.__code__.co_filename).is_file() for one in functions)
    is_plain = file.is_file() and "<locals>" not in ancestor.__qualname__ and not is_typed_in
    return file if is_plain else None


def _declared_files(method: type[Method]) -> Iterator[Path]:
    for path in map(Path, method.training_files or ()):
        if not (path := path.expanduser().absolute()).exists():
            raise UserError(f"{path}: is among {method.__name__}'s training_files, but is absent.")
        yield from (one for one in sorted([path, *path.rglob("*")]) if one.is_file())


def _script() -> Path | None:
    """The user's own program, if that is what Python was started with."""
    path = Path(getattr(sys.modules["__main__"], "__file__", None) or "")
    return path if path.is_file() and _library_of(path) is None else None


@cache
def _path(name: str) -> Path:
    return Path(os.path.normpath(name))


@cache
def _library_of(path: Path) -> str | None:
    """The top folder or module that an installed file belongs to; None for the user's files."""
    top = _installed_under(path.parent)
    return top if top is None else Path(top or path.name).stem


@cache
def _installed_under(folder: Path) -> str | None:
    """Empty for the folder that holds the libraries."""
    folder = folder.resolve()
    root = next((one for one in (folder, *folder.parents) if one in _NOT_THE_USERS), None)
    if root is None:
        return None
    return root.name if root == _PACKAGE else "".join(folder.relative_to(root).parts[:1])


def _libraries() -> dict[str, str]:
    packages = {name.partition(".")[0] for name in list(sys.modules)}
    names = {_name_of(one) for one, held in _distributions() if not held.isdisjoint(packages)}
    return {name: version for name in sorted(filter(None, names)) if (version := _version(name))}


@cache
def _distributions() -> list[tuple[metadata.Distribution, set[str]]]:
    """Each with its top packages. `metadata.packages_distributions` takes ten times as long."""
    listed = (
        (one, one.read_text("top_level.txt") or one.read_text("RECORD") or "")
        for one in metadata.distributions()
    )
    return [(one, set(re.findall(r"^\w+", text, re.MULTILINE))) for one, text in listed]


@cache
def _name_of(distribution: metadata.Distribution) -> str | None:
    return distribution.metadata["Name"]


@cache
def _version(library: str) -> str | None:
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(library)
    return None


@cache
def _package_files() -> list[Path]:
    return sorted(_PACKAGE.rglob("*.py"))


@cache
def _package_hash() -> str:
    return digest([_as_read(path, reads.STARTED_AT) for path in _package_files()])


@cache
def _as_read(path: Path, read_at: float) -> str:
    """The hash of what this process read. Once known, it outlasts any edit."""
    return _EDITED if _changed_at(path) >= read_at else sha256_of(path)


def _changed_at(path: Path) -> float:
    try:
        return path.stat().st_ctime if os.name == "posix" else path.stat().st_mtime
    except OSError:
        return float("inf")


def _short(path: Path) -> str:
    """A link keeps its own name, as it may lead to another file next time."""
    is_near = path.drive == Path.cwd().drive
    return Path(os.path.relpath(path) if is_near else path).as_posix()


@cache
def _process_start() -> float:
    import psutil

    started = psutil.Process().create_time()
    if sys.platform == "linux":
        # There, psutil rounds the boot time down to a second, and the rest to a hundredth.
        started += time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) - psutil.boot_time() + 0.01
    return started
