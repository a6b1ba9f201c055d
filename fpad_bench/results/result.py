"""The result file: one JSON document a run, of this release or of an earlier one."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from fpad_bench.common.documents import read_document
from fpad_bench.protocol.leakage import derived_leakage
from fpad_bench.results.document import (
    FORMAT,
    FORMAT_VERSION,
    FRAMES,
    Document,
    EpisodeInfo,
    Features,
    MethodInfo,
    SplitInfo,
    Times,
    TrainingInfo,
    id_of,
    lineage_of,
    result_id,
)
from fpad_bench.results.summary import summary_html

# With the parts of a result, so that whoever makes one needs only this module.
__all__ = ["FRAMES", "EpisodeInfo", "Features", "MethodInfo", "Result", "SplitInfo", "Times"]
__all__ += ["Run", "TrainingInfo", "id_of", "lineage_of", "load_result", "result_id"]

#: What version 1 of results and saved models called `fpad` was not the paper's model.
RENAMED_SINCE_VERSION_1 = {"fpad": "fpad-plus"}
_BUILT_INTO_VERSION_2 = {
    "blind",
    "sliding-window",
    "matching-network",
    "cdc",
    "fpad",
    "fpad-plus",
    "dense",
}


class Result(Document, frozen=True, kw_only=True):
    """A run's scores and all that they depend on. Its predictions are in the `.npz` of its name."""

    def _repr_html_(self) -> str:
        return summary_html(self)


def result_path(
    out: Path, dataset: str, split: str, method: str, shots: int, seed: int, run_id: str
) -> Path:
    """Named by its hash, so that only the same run can ever replace a result."""
    names = (dataset, split, f"{method[-60:]}-{shots}shot-seed{seed}-{run_id[:12]}")
    dataset, split, stem = (re.sub(r"[^\w-]", "_", name) for name in names)
    return out.expanduser() / dataset / split / f"{stem}.json"


def load_result(path: str | Path) -> Result:
    """Read the result file at `path`, of this release or of an earlier one."""
    result = read_document(Path(path).expanduser(), Result, FORMAT, FORMAT_VERSION)
    result = _from_version_1(result) if result.format_version < 2 else result
    return _from_version_2(result) if result.format_version < 3 else result


def _from_version_2(result: Result) -> Result:
    """It took an outside method that declared no lineage for one without pretrained weights."""
    method = result.method
    if result.origin != "harness" or method.name in _BUILT_INTO_VERSION_2 or method.pretrained_on:
        return result
    result = replace(result, method=replace(method, pretrained_on=["unknown"]))
    if result.leakage.status != "controlled":
        return result
    return replace(result, leakage=result.derived_leakage(), stored_leakage=result.leakage)


def _from_version_1(result: Result) -> Result:
    method = result.method
    if result.origin == "harness":
        method = replace(
            method,
            name=RENAMED_SINCE_VERSION_1.get(method.name, method.name),
            # A notebook's class had no hash, so nothing shows that two of its runs are one method.
            code_hash=method.code_hash or result.id,
            pretrained_on=["unknown"] if method.uses_text else [],
        )
    result = replace(result, method=method)
    # Version 1 called a run controlled on the matcher's word, and ignored a text encoder. A claim
    # that broke its own rules stays as it is, for the checks to find.
    stored = result.leakage
    lineage = result.features.pretrained_on if result.features else []
    again = derived_leakage(stored, result.dataset, result.split.novel, lineage)
    was_valid = not (stored.doubts or again.overlapping or again.doubts[len(again.unreviewed) :])
    if stored.status == "controlled" and was_valid:
        return replace(result, leakage=result.derived_leakage())
    return result


def result_schema() -> dict[str, Any]:
    """The content of reports/result.schema.json."""
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **msgspec.json.schema(Result),
    }


class Run(NamedTuple):
    """A result, and the file that it is saved in."""

    result: Result
    path: Path

    def _repr_html_(self) -> str:
        return self.result._repr_html_()
