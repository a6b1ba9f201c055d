"""One stored array, in any container. Nothing here unpickles code."""

import os
import pickle
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.files import read_text
from fpad_bench.data.features.rows import RowIndex, Values

HDF5_SUFFIXES = (".h5", ".hdf5")
FILE_SUFFIXES = (".npy", ".npz", ".pt", ".pth", ".csv")
MAX_VALUES = 1 << 29
_USUAL_KEYS = ("feats", "features", "feature", "c3d_features")
_DAMAGE = (OSError, ValueError, EOFError, KeyError, RuntimeError, zipfile.BadZipFile, zlib.error)


class Stored(NamedTuple):
    """`key` is the video's entry in an HDF5 file."""

    path: Path
    key: str | None = None

    def __str__(self) -> str:
        return f"{self.path}, entry {self.key}" if self.key else str(self.path)


class Header(NamedTuple):
    """`seekable` says that some rows can be read without the others."""

    shape: tuple[int, ...]
    dtype: np.dtype
    seekable: bool = False


_open_hdf5: ContextVar[tuple[ExitStack, dict[Path, Any]]] = ContextVar("open HDF5 files")


@contextmanager
def holding_open() -> Iterator[None]:
    """Within this block an HDF5 file is opened once, however many of its arrays are read."""
    with ExitStack() as stack:
        if not _open_hdf5.get(None):
            stack.callback(_open_hdf5.reset, _open_hdf5.set((stack, {})))
        yield


def hdf5_keys(path: Path) -> list[str]:
    with _reading(Stored(path)):
        return list(_hdf5_file(path))


def read_header(stored: Stored) -> Header:
    """It refuses what must not be loaded, and reads no values where the container has a header."""
    with _reading(stored), _opened(stored, header_only=True) as array:
        seekable = array.seekable if isinstance(array, Header) else True
        shape: tuple[int, ...] = array.shape or ()
        dtype = array.dtype
    if dtype.kind not in "fiub":
        raise UserError(
            f"{stored}: holds {dtype} values, and pickled objects are never loaded. "
            "Save a plain array of numbers."
        )
    if len(shape) != 2 or 0 in shape:
        fault = "is empty" if 0 in shape else f"has {len(shape)} dimensions"
        raise UserError(f"{stored}: {fault} (shape {shape}). Save one row a time step: T × C.")
    if shape[0] * shape[1] > MAX_VALUES:
        raise UserError(f"{stored}: shape {shape} is past the limit of {MAX_VALUES:,} values.")
    return Header(shape, dtype, seekable)


def read_array(stored: Stored, index: RowIndex) -> Values:
    """A new array of those rows. Call `read_header` first.

    A memory map lasts only for this call, so that its pages never add up in the process.
    """
    # A whole array is read through its archive, which checks its checksum.
    whole = isinstance(index, slice) and index.start is None
    with _reading(stored), _opened(stored, False, whole) as source, np.errstate(over="ignore"):
        if isinstance(index, slice):
            return np.array(source[index], np.float32, order="C")
        # HDF5 reads a run of rows far faster than a list of them.
        low, high = index.min(initial=len(source) - 1), index.max(initial=0)
        return np.asarray(source[low : high + 1][index - low], np.float32, order="C")


@contextmanager
def _reading(stored: Stored) -> Iterator[None]:
    try:
        with holding_open():
            yield
    except _DAMAGE as error:
        raise UserError(f"{stored}: not a readable array ({error}). Make it again.") from error


@contextmanager
def _opened(stored: Stored, header_only: bool, whole: bool = False) -> Iterator[Any]:
    path, suffix = stored.path, stored.path.suffix.lower()
    if suffix in HDF5_SUFFIXES:
        yield _hdf5_array(stored, _hdf5_file(path))
    elif suffix == ".npy":
        with path.open("rb") as file:
            yield _npy(file, header_only, mapped=True)
    elif suffix == ".npz":
        with zipfile.ZipFile(path) as archive:
            key = _main_key(stored, [name.removesuffix(".npy") for name in archive.namelist()])
            member = archive.getinfo(f"{key}.npy")
            mapped = member.compress_type == zipfile.ZIP_STORED and not whole
            with _at_content(path, member) if mapped else archive.open(member) as file:
                yield _npy(file, header_only, mapped)
    elif suffix == ".csv":
        yield _csv(path, header_only)
    else:
        yield _tensor(stored, header_only)


@contextmanager
def _at_content(path: Path, member: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    with path.open("rb") as file:
        # A member's header has 30 bytes, and ends with the lengths of two fields that follow.
        file.seek(member.header_offset + 26)
        file.seek(int(np.frombuffer(file.read(4), "<u2").sum()), os.SEEK_CUR)
        yield file


def _hdf5_file(path: Path) -> Any:
    import h5py

    stack, files = _open_hdf5.get()
    if path not in files:
        files[path] = stack.enter_context(h5py.File(path, "r"))
    return files[path]


def _main_key(stored: Stored, keys: list[str]) -> str:
    chosen = [key for key in _USUAL_KEYS if key in keys] or keys
    if len(chosen) != 1:
        raise UserError(
            f'{stored}: holds {examples(keys) or "nothing"}. Save the T × C array as "feats".'
        )
    return chosen[0]


def _npy(file: IO[bytes], header_only: bool, mapped: bool) -> Any:
    npy = np.lib.format
    if not header_only and not mapped:
        return npy.read_array(file, allow_pickle=False)
    first_version = npy.read_magic(file) == (1, 0)
    read = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
    shape, by_columns, dtype = read(file)
    if header_only or dtype.hasobject:
        return Header(shape, dtype, mapped)
    return np.memmap(file, dtype, "r", file.tell(), shape, "F" if by_columns else "C")


def _hdf5_array(stored: Stored, file: Any) -> Any:
    import h5py

    def member(group: Any, key: str | None) -> Any:
        if not isinstance(group.get(key, getlink=True), h5py.HardLink):
            raise UserError(f"{stored}: is a link. Store the array in the file itself.")
        return group[key]

    found = member(file, stored.key)
    if isinstance(found, h5py.Group):
        found = member(found, _main_key(stored, list(found)))
    if not isinstance(found, h5py.Dataset) or found.external or found.is_virtual:
        raise UserError(f"{stored}: expected a T × C array stored in the file itself.")
    return found


def _csv(path: Path, header_only: bool) -> Any:
    lines = [row for line in read_text(path).splitlines() if (row := line.rstrip(",; \t"))]
    top = lines[0] if lines else ""
    separator = next((mark for mark in ";\t" if mark in top), ",")
    first = top.split(separator)
    # pandas writes its index under an empty heading, and numbers its columns from 0.
    skipped = int(not first[0].strip())
    headings = first[skipped:]
    try:
        np.array(headings, np.float64)
        has_header = skipped or headings == [str(at) for at in range(len(headings))]
    except ValueError:
        has_header = True
    rows = lines[int(has_header) :]
    if header_only:
        return Header((len(rows), len(headings)), np.dtype(np.float32))
    values = np.loadtxt(
        rows, np.float32, comments=None, delimiter=separator, quotechar='"', ndmin=2
    )
    if values.shape[1] != len(first):
        raise ValueError(f"{len(first)} headings for {values.shape[1]} columns")
    return values[:, skipped:]


def _tensor(stored: Stored, header_only: bool) -> Any:
    import torch

    mapped = zipfile.is_zipfile(stored.path)
    try:
        content = torch.load(stored.path, map_location="cpu", weights_only=True, mmap=mapped)
    except (pickle.UnpicklingError, IndexError) as error:
        raise UserError(
            f"{stored}: not a plain tensor, and pickled objects are never loaded. "
            "Save it with numpy.save, or as a bare tensor."
        ) from error
    if isinstance(content, dict):
        content = content[_main_key(stored, list(content))]
    if not isinstance(content, torch.Tensor) or content.numel() > MAX_VALUES:
        raise UserError(f"{stored}: expected a T × C tensor of at most {MAX_VALUES:,} values.")
    # NumPy has no bfloat16, so such a tensor is converted whole.
    plain = content.dtype in (torch.float16, torch.float32, torch.float64)
    if header_only:
        return Header(tuple(content.shape), np.dtype(np.float32), mapped and plain)
    return (content if plain else content.float()).detach().numpy()
