"""A run's predictions, stored with their episodes so that rescoring needs no data or model."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from fpad_bench.common.documents import refuse_newer
from fpad_bench.common.errors import UserError
from fpad_bench.common.files import atomic_path
from fpad_bench.metrics.episodes import Metrics, Predictions, episode_metrics
from fpad_bench.metrics.segments import Indices, Segments
from fpad_bench.protocol.episodes import Episodes

FORMAT_VERSION = 2


class Record(NamedTuple):
    """`classes`, `offered`, `queries`, `hashes`, `truth` and `base` are as in Episodes."""

    classes: list[str]
    offered: Indices
    queries: list[str]
    hashes: NDArray[np.uint64]
    truth: Segments
    predictions: Predictions
    base: Sequence[str] = ()

    @classmethod
    def of(cls, episodes: Episodes, predictions: Predictions) -> "Record":
        return cls(
            episodes.classes,
            episodes.offered,
            episodes.queries,
            episodes.hashes,
            episodes.truth,
            predictions,
            episodes.base,
        )

    def metrics(self) -> Metrics:
        return episode_metrics(
            self.offered, self.truth, self.predictions, self.classes, None, self.base
        )


def save_record(result_path: Path, record: Record) -> None:
    arrays = {name: np.asarray(getattr(record, name)) for name in Record._fields[:4]}
    for side, segments in (("truth", record.truth), ("found", record.predictions.found)):
        arrays[f"{side}_slots"] = np.array(segments[:2], np.int32)
        arrays[f"{side}_times"] = np.array(segments[2:])
    arrays |= {"score": record.predictions.score, "format_version": np.array(FORMAT_VERSION)}
    arrays["base"] = np.array(record.base, str)
    with atomic_path(result_path.with_suffix(".npz")) as scratch:
        np.savez(scratch, **arrays)  # type: ignore[arg-type]


def load_record(result_path: str | Path) -> Record:
    path = Path(result_path).expanduser().with_suffix(".npz")
    try:
        with np.load(path) as arrays:
            refuse_newer(path, int(arrays["format_version"]), FORMAT_VERSION)
            truth, found = (
                Segments(*arrays[f"{side}_slots"].astype(np.int64), *arrays[f"{side}_times"])
                for side in ("truth", "found")
            )
            return Record(
                arrays["classes"].tolist(),
                arrays["offered"],
                arrays["queries"].tolist(),
                arrays["hashes"],
                truth,
                Predictions(found, arrays["score"]),
                tuple(arrays["base"].tolist()) if "base" in arrays else (),
            )
    except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
        raise UserError(f"{path}: cannot read the run's predictions: {error}") from error


def rescore(result_path: str | Path) -> Metrics:
    """A run's metrics, computed again from the predictions beside the file `result_path`."""
    return load_record(result_path).metrics()
