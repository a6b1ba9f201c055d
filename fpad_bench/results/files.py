"""Finding result files: the user's, and the published ones that ship with the package."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from fpad_bench.common.documents import read_json
from fpad_bench.common.errors import UserError
from fpad_bench.common.files import read_bytes
from fpad_bench.common.locations import bundled
from fpad_bench.results.conditions import contradictions
from fpad_bench.results.result import FORMAT, Result, Run, load_result, result_path

Places = str | Path | Iterable[str | Path]


def find_runs(places: Places) -> list[Run]:
    """Results in these files and folders. Other JSON in a folder is passed over."""
    given = [Path(one) for one in ([places] if isinstance(places, str | Path) else places)]
    paths: dict[Path, Path] = {}
    for place in (one.expanduser() for one in given):
        found = _results_in(place) if place.is_dir() else [place]
        paths |= {path.resolve(): path for path in found}
    if not paths:
        names = ", ".join(map(str, given))
        raise UserError(f"No result files in {names}. `run` and `sweep` write them.")
    return [Run(load_result(path), path) for path in paths.values()]


def whole_runs(folder: Path, pattern: str) -> list[Run]:
    """The matching results that open. A damaged one is left for `report` to name."""
    runs = []
    for path in sorted(folder.glob(pattern)):
        with suppress(UserError):
            runs.append(Run(load_result(path), path))
    return runs


def _results_in(folder: Path) -> list[Path]:
    files = sorted(folder.rglob("[!.]*.json"))
    # A report keeps copies of results, which must not outlive their originals.
    copies = {path.parent / "files" for path in files if path.name == "report.json"}
    return [path for path in files if copies.isdisjoint(path.parents) and _is_result(path)]


def _is_result(path: Path) -> bool:
    """A damaged result counts as one, so that it is refused rather than left out."""
    if f'"{FORMAT}"'.encode() not in read_bytes(path):
        return path.with_suffix(".npz").exists() and not path.stat().st_size
    content = read_json(path, object)
    return isinstance(content, dict) and content.get("format") == FORMAT


def published_runs(dataset: str = "") -> list[Run]:
    """Those of one data set's boards, or all, with the studies."""
    paths = sorted((bundled("reports") / dataset).rglob("*shot-seed*.json"))
    return [Run(load_result(path), path) for path in paths]


def published_on_split(dataset: str, split: str, method: str) -> list[Run]:
    folder = result_path(bundled("reports"), dataset, split, method, 0, 0, "").parent
    paths = sorted(folder.glob("*shot-seed*.json"))
    return [Run(load_result(path), path) for path in paths if path.name.startswith(f"{method}-")]


def is_of_a_study(run: Run) -> bool:
    """Whether a published run was made for a study of leakage, and not for a board."""
    return run.path.is_relative_to(bundled("reports") / "studies")


def published_counterpart(result: Result) -> Result | None:
    """The published result of the same entry on the same episodes."""
    candidates = published_on_split(result.dataset, result.split.name, result.method.name)
    same = (one for one, _ in candidates if (one.key, one.entry) == (result.key, result.entry))
    return next(
        (one for one in same if not contradictions(one.data_facts, result.data_facts)), None
    )
