"""One stored array, in any container. Nothing here unpickles code."""

import pickle
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.files import read_text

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


class _Header(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype


@contextmanager
def reading(stored: Stored) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise UserError(f"{stored}: not a readable array ({error}). Make it again.") from error


def read_shape(stored: Stored) -> tuple[int, int]:
    """Rows and width, from the header alone where the container has one."""
    with reading(stored), _opened(stored, header_only=True) as array:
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
    return shape[0], shape[1]


def read_array(stored: Stored) -> NDArray[np.float32]:
    """Call `read_shape` first: it refuses what must not be loaded."""
    with reading(stored), _opened(stored, header_only=False) as source, np.errstate(over="ignore"):
        array = np.ascontiguousarray(source[()], np.float32)
    if not np.isfinite(array).all():
        row = np.isfinite(array).all(axis=1).argmin()
        raise UserError(f"{stored}: row {row} holds NaN or infinite values. Extract it again.")
    return array


@contextmanager
def _opened(stored: Stored, header_only: bool) -> Iterator[Any]:
    path, suffix = stored.path, stored.path.suffix.lower()
    if suffix in HDF5_SUFFIXES:
        import h5py

        with h5py.File(path, "r") as file:
            yield _hdf5_array(stored, file)
    elif suffix == ".npy":
        with path.open("rb") as file:
            yield _npy(file, header_only)
    elif suffix == ".npz":
        with zipfile.ZipFile(path) as archive:
            key = _main_key(stored, [name.removesuffix(".npy") for name in archive.namelist()])
            with archive.open(f"{key}.npy") as file:
                yield _npy(file, header_only)
    elif suffix == ".csv":
        yield _csv(path, header_only)
    else:
        yield _tensor(stored)


def _main_key(stored: Stored, keys: list[str]) -> str:
    chosen = [key for key in _USUAL_KEYS if key in keys] or keys
    if len(chosen) != 1:
        raise UserError(
            f'{stored}: holds {examples(keys) or "nothing"}. Save the T × C array as "feats".'
        )
    return chosen[0]


def _npy(file: IO[bytes], header_only: bool) -> Any:
    npy = np.lib.format
    if not header_only:
        return npy.read_array(file, allow_pickle=False)
    first_version = npy.read_magic(file) == (1, 0)
    read = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
    shape, _, dtype = read(file)
    return _Header(shape, dtype)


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
        return _Header((len(rows), len(headings)), np.dtype(np.float32))
    values = np.loadtxt(
        rows, np.float32, comments=None, delimiter=separator, quotechar='"', ndmin=2
    )
    if values.shape[1] != len(first):
        raise ValueError(f"{len(first)} headings for {values.shape[1]} columns")
    return values[:, skipped:]


def _tensor(stored: Stored) -> Any:
    import torch

    try:
        content = torch.load(stored.path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, IndexError) as error:
        raise UserError(
            f"{stored}: not a plain tensor, and pickled objects are never loaded. "
            "Save it with numpy.save, or as a bare tensor."
        ) from error
    if isinstance(content, dict):
        content = content[_main_key(stored, list(content))]
    if not isinstance(content, torch.Tensor) or content.numel() > MAX_VALUES:
        raise UserError(f"{stored}: expected a T × C tensor of at most {MAX_VALUES:,} values.")
    return content.detach().float().numpy()
