"""A data set's features, read lazily."""

import hashlib
from collections import Counter, OrderedDict
from collections.abc import Iterable
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.hashing import digest
from fpad_bench.common.progress import with_progress
from fpad_bench.data import reference
from fpad_bench.data.cards import video_owner
from fpad_bench.data.dataset import Dataset, load_dataset
from fpad_bench.data.features import timing
from fpad_bench.data.features.arrays import holding_open, read_array, read_header
from fpad_bench.data.features.layouts import list_arrays, set_name, sets_in
from fpad_bench.data.features.presets import find_card
from fpad_bench.data.features.rows import RowIndex, StoredRows, Values
from fpad_bench.data.hashes import hash_memo
from fpad_bench.data.names import find_id
from fpad_bench.data.records import Grid, Video

CACHE_BYTES = 512 << 20
_WIDTH_SAMPLE = 9
# Optical flow needs two frames, so its stream can end a step early.
_STREAM_SLACK_ROWS = 1


class FeatureSet:
    """The features of one data set's videos. `folder` is where features.json belongs."""

    @holding_open()
    def __init__(self, source: Path, dataset: Dataset) -> None:
        self.source = source
        self.folder = source.parent if source.is_file() else source
        self.name = set_name(source)
        self._videos: dict[str, Video] = dataset.training | dataset.test
        listed = list_arrays(source, self._videos)
        spellings = {video_id: find_id(video_id, listed) for video_id in self._videos}
        self._arrays = {
            video_id: listed[name]
            for video_id, name in spellings.items()
            if name == video_id or (name and name not in self._videos)
        }
        if not self._arrays:
            raise UserError(
                f"{source}: no file is named after a video of {dataset.name}. It has "
                f"{examples(listed, 3)}; the annotations have {examples(self._videos, 3)}. "
                'If the names add an ending, give it as "suffix" in features.json.'
            )
        self._shapes: dict[str, tuple[int, int]] = {}
        self._seekable: set[str] = set()
        self._validated: set[str] = set()
        self._cache: OrderedDict[str, Values] = OrderedDict()
        self._cached_bytes = 0

        sample = list(self._arrays)[:_WIDTH_SAMPLE]
        self._refuse_transposed(sample)
        self.width: int = Counter(self.shape(each)[1] for each in sample).most_common(1)[0][0]
        first = self._arrays[sample[0]][0]
        named_stream = first.path.stem.lower().endswith(("_rgb", "_flow"))
        own = first.path.stem if first.key else first.path.stem.replace(sample[0], "")
        hint = f"{source.name} {self.name} {first.path.parent.name} {own}"
        self.card = find_card(source, video_owner(dataset.name), self.width, named_stream, hint)

    def __getstate__(self) -> dict[str, object]:
        """A worker process reads its own arrays."""
        return vars(self) | {"_cache": OrderedDict(), "_cached_bytes": 0}

    def has(self, video_id: str) -> bool:
        return video_id in self._arrays

    def shape(self, video_id: str) -> tuple[int, int]:
        """Rows and width, without loading the values."""
        if video_id not in self._shapes:
            if not self.has(video_id):
                raise UserError(f"{self.source}: no features for video {video_id}.")
            headers = list(map(read_header, self._arrays[video_id]))
            rows, widths = zip(*(header.shape for header in headers), strict=True)
            if max(rows) - min(rows) > _STREAM_SLACK_ROWS:
                raise UserError(
                    f"{self._place(video_id)}: {rows[0]} and {rows[1]} rows. "
                    "Extract both streams with the same stride."
                )
            if all(header.seekable for header in headers):
                self._seekable.add(video_id)
            self._shapes[video_id] = min(rows), sum(widths)
        return self._shapes[video_id]

    def load(self, video_id: str) -> Values:
        """The T × C array. It is shared with later calls, so never change it."""
        if video_id not in self._cache:
            self._cache[video_id] = array = self._read(video_id)
            self._cached_bytes += array.nbytes
            while self._cached_bytes > CACHE_BYTES and len(self._cache) > 1:
                self._cached_bytes -= self._cache.popitem(last=False)[1].nbytes
        self._cache.move_to_end(video_id)
        return self._cache[video_id]

    def rows(self, video_id: str) -> StoredRows:
        """The same rows as `load`, read when and where they are needed."""
        return StoredRows(partial(self._some_rows, video_id), range(self.shape(video_id)[0]))

    def grid(self, video_id: str) -> Grid:
        return timing.grid(self.source, self.card, self._videos[video_id], self.shape(video_id)[0])

    def duration(self, video_id: str) -> float:
        """The annotations' duration, else the time that the rows cover."""
        stated = self._videos[video_id].duration
        return stated or timing.covered(self.grid(video_id), self.shape(video_id)[0])

    @holding_open()
    def check(self, video_ids: Iterable[str]) -> None:
        """Refuse wrong shapes and a wrong grid, from headers. Missing videos are passed over."""
        present = self._present(video_ids)
        for video_id in with_progress(present, "Checking features"):
            self._check_width(video_id)
        timed = [
            timing.Timed(self._place(each), self._videos[each], *self.shape(each), self.grid(each))
            for each in present
        ]
        timing.check(self.source, self.card, timed)

    @holding_open()
    def digest(self, video_ids: Iterable[str]) -> str:
        """A hash of the values and grids, whatever the container, path or machine.

        Values are validated when they are first hashed. Missing videos are passed over.
        """
        hashes = self.content_hashes(video_ids)
        return digest(
            {each: [one, *(round(t, 9) for t in self.grid(each))] for each, one in hashes.items()}
        )

    @holding_open()
    def content_hashes(self, video_ids: Iterable[str]) -> dict[str, str]:
        arrays = {video_id: self._arrays[video_id] for video_id in self._present(video_ids)}
        hashes = {}
        with hash_memo(self.source) as memo:
            for each, streams in with_progress(arrays.items(), "Hashing features"):
                how = list(map(str, streams)), self.card.scale
                files = [stream.path for stream in streams]
                hashes[each] = memo.get(each, files, partial(self._hash, each), how)
        self._validated.update(arrays)
        return hashes

    def _hash(self, video_id: str) -> str:
        array = self._read(video_id)
        content = hashlib.sha256(repr(array.shape).encode())
        content.update(array.astype("<f4", copy=False).data)
        return content.hexdigest()

    def _present(self, video_ids: Iterable[str]) -> list[str]:
        return sorted(self._arrays.keys() & set(video_ids))

    def _place(self, video_id: str) -> str:
        return " and ".join(map(str, self._arrays[video_id]))

    def _read(self, video_id: str) -> Values:
        self._check_width(video_id)
        array = self._stored_rows(video_id, slice(self.shape(video_id)[0]))
        if video_id not in self._validated and not np.isfinite(array).all():
            row = np.isfinite(array).all(axis=1).argmin()
            raise UserError(
                f"{self._place(video_id)}: row {row} holds NaN or infinite values. "
                "Extract it again."
            )
        self._validated.add(video_id)
        return array

    @cached_property
    @holding_open()
    def _fits_cache(self) -> bool:
        return 4 * self.width * sum(self.shape(each)[0] for each in self._arrays) <= CACHE_BYTES

    def _some_rows(self, video_id: str, index: RowIndex) -> Values:
        """From the file, where the cache would only trade one whole video for another."""
        if video_id in self._cache or video_id not in self._seekable or self._fits_cache:
            values = self.load(video_id)[index]
            return values.copy() if isinstance(index, slice) else values
        if video_id not in self._validated:
            self._read(video_id)
        return self._stored_rows(video_id, index)

    def _stored_rows(self, video_id: str, index: RowIndex) -> Values:
        streams = [read_array(stored, index) for stored in self._arrays[video_id]]
        array = streams[0] if len(streams) == 1 else np.concatenate(streams, axis=-1)
        rows, width = self.shape(video_id)
        wanted = (len(range(rows)[index]),) if isinstance(index, slice) else index.shape
        if array.shape != (*wanted, width):
            raise UserError(f"{self._place(video_id)}: changed while in use. Run again.")
        return array * np.float32(self.card.scale) if self.card.scale else array

    def _check_width(self, video_id: str) -> None:
        rows, width = self.shape(video_id)
        if width != self.width:
            mend = "Transpose it to T × C." if rows == self.width else "Use one backbone for all."
            raise UserError(
                f"{self._place(video_id)}: is {rows} × {width}, but other videos have "
                f"{self.width} columns. {mend}"
            )

    def _refuse_transposed(self, video_ids: list[str]) -> None:
        rows, widths = zip(*map(self.shape, video_ids), strict=True)
        if len(set(rows)) == 1 and max(Counter(widths).values()) <= len(widths) / 2:
            other = next(at for at, width in enumerate(widths) if width != widths[0])
            raise UserError(
                f"{self._place(video_ids[0])}: is {rows[0]} × {widths[0]}, and "
                f"{self._place(video_ids[other])} is {rows[0]} × {widths[other]}. Videos need one "
                "width; if these are C × T, transpose them to T × C."
            )


def feature_names(dataset: Dataset) -> list[str]:
    """The folders and HDF5 files in `<data set>/features`, or else the shipped features."""
    if dataset.shipped and not any(dataset.home("features").glob("[!.]*")):
        return [reference.NAME]
    return sorted({name for home in dataset.homes("features") for name in sets_in(home)})


def open_features(
    dataset: str | Dataset,
    name_or_path: str | Path | None = None,
    *,
    data: str | Path | None = None,
) -> FeatureSet:
    """A data set's features, as `run` finds them.

    Args:
        dataset: The data set's name, or what `load_dataset` gave.
        name_or_path: A name in the data set's `features` folder, or any folder or HDF5 file. By
            default, the data set's only features.
        data: The data root, for a data set that is given by name.

    Returns:
        An object with `load(video)`, `grid(video)`, `width` and `card`.
    """
    if isinstance(dataset, str):
        dataset = load_dataset(dataset, data, name_or_path)
    home, names = dataset.home("features"), feature_names(dataset)
    if name_or_path is None and len(names) == 1:
        name_or_path = names[0]
    if name_or_path is not None:
        named = [
            part
            for folder in dataset.homes("features")
            for name, parts in sets_in(folder).items()
            for part in parts
            if str(name_or_path) in (name, part.name, part.stem)
        ]
        if dataset.card.ships and name_or_path == reference.NAME:
            named.append(reference.FEATURES)
        for source in (*named, Path(name_or_path).expanduser()):
            if source.exists():
                return FeatureSet(source, dataset)
        raise UserError(
            f"No features {str(name_or_path)!r}, as a path or in {home}, "
            f"which has: {examples(names, 20) or 'none'}."
        )
    if len(names) > 1:
        raise UserError(f"{home} has {examples(names, 20)}. Choose one with --features.")
    if any(home.glob("[!.]*")):
        return FeatureSet(home, dataset)
    wanted = dataset.card.feature_directions or "a folder of <video>.npy files and a features.json"
    if dataset.card.ships:
        wanted += f"; or give --features {reference.NAME} for the shipped ones"
    raise UserError(
        f"No features in {home}. Put there {wanted}; or give --features PATH; "
        f"or put videos in {dataset.folder / 'videos'} and run `fpad-bench extract`."
    )
