"""Checking results against all that can be derived again, and a report against its results."""

from pathlib import Path

import msgspec

from fpad_bench.common.errors import UserError
from fpad_bench.common.files import read_bytes
from fpad_bench.common.progress import with_progress
from fpad_bench.report import build, folder
from fpad_bench.report.scope import Sources, gather, in_scope
from fpad_bench.results.checks import faults_of, submission_faults
from fpad_bench.results.files import Places


class Verification(msgspec.Struct):
    """`without_predictions` were checked only for what follows from their JSON.

    Of a report's `files`, those `not_redrawn` were checked only against its own list of hashes.
    """

    rescored: int = 0
    without_predictions: list[str] = []
    files: int = 0
    not_redrawn: int = 0
    problems: list[str] = []


def verify_report(
    results: Places, out: str | Path | None = None, *, published: bool = False
) -> Verification:
    """Check results, and a report of them. Nothing is written.

    Args:
        results: Result files, or folders that hold them. Their predictions are scored
            again, and everything else that can be derived is derived again.
        out: A report's folder. The report is made again in memory, with the options that it was
            made with, and compared file by file.
        published: Also check the results against those that come with the package.

    Returns:
        The `problems`, and how much could be checked.
    """
    place = None if out is None else Path(out).expanduser()
    listed = folder.read_manifest(place) if place else None
    sources = gather(results, published or bool(listed and listed.published))
    faults = faults_of([*sources.published, *sources.own])
    found = Verification(problems=list(faults))
    for run in with_progress(sources.own or sources.published, "Rescoring"):
        try:
            found.problems += submission_faults(run)
        except UserError as error:
            found.problems.append(str(error))
            continue
        if run.path.with_suffix(".npz").exists():
            found.rescored += 1
        else:
            found.without_predictions.append(str(run.path))
    # No report can be made of faulty results.
    if place and listed and not faults:
        _check_files(sources, place, listed, found)
    return found


def _check_files(sources: Sources, out: Path, listed: folder.Manifest, found: Verification) -> None:
    is_older = listed.format_version < folder.FORMAT_VERSION
    remade = listed
    if not is_older:
        sources = sources if listed.published else Sources(sources.own, [])
        sources = in_scope(sources, listed.selection)
        files = build.files_of(build.contents_from(sources, listed.selection), sources)
        remade = folder.manifest_of(files, listed.published, listed.selection)
    for name, expected in remade.files.items():
        libraries = folder.MADE_WITH.get(Path(name).suffix, ())
        if is_older or any(remade.drawn_with[k] != listed.drawn_with.get(k) for k in libraries):
            expected = listed.files.get(name, "")
            found.not_redrawn += 1
        found.files += 1
        if not (out / name).is_file():
            found.problems.append(f"{out / name}: missing.")
        elif folder.sha256(read_bytes(out / name)) != expected:
            found.problems.append(f"{out / name}: not what these results give.")
    for name in sorted(listed.files.keys() - remade.files.keys()):
        found.problems.append(f"{out / name}: made from results that are not among these.")
