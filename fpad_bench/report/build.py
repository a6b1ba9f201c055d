"""Results in, a folder of tables, figures and the leaderboard out."""

import hashlib
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

import msgspec

from fpad_bench.common.documents import read_document
from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.files import read_bytes, write_bytes, write_json
from fpad_bench.common.progress import note
from fpad_bench.report.collection import find_runs
from fpad_bench.report.contents import Contents, contents_of
from fpad_bench.report.page import page

FORMAT = "fpad_bench/report"
FORMAT_VERSION = 1
PAGE, MANIFEST = "index.html", "report.json"

Places = str | Path | Sequence[str | Path]


class Manifest(msgspec.Struct, kw_only=True):
    """`files` gives each file's SHA-256, and `drawn_with` what the figures' bytes depend on."""

    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    drawn_with: dict[str, str]
    files: dict[str, str]


class Report(msgspec.Struct):
    page: str
    results: int
    tables: list[str]
    figures: list[str]
    notes: list[str]


def make_report(results: Places, out: str | Path) -> Report:
    """Write every table and figure of the results in these files or folders, and `index.html`."""
    runs, out = find_runs(as_list(results)), Path(out)
    contents = contents_of(runs)
    _write(out, files_of(contents))
    for text in contents.notes:
        note(text)
    tables = [table.name for section in contents.sections for table in section.tables]
    figures = [picture.name for section in contents.sections for picture in section.pictures]
    return Report(str(out / PAGE), len(runs), tables, figures, contents.notes)


def as_list(places: Places) -> Sequence[str | Path]:
    return [places] if isinstance(places, str | Path) else places


def files_of(contents: Contents) -> dict[str, bytes]:
    files = {PAGE: page(contents)}
    for section in contents.sections:
        for table in section.tables:
            files |= table.files()
        for picture in section.pictures:
            files |= picture.files()
    return files


def manifest_of(files: Mapping[str, bytes]) -> Manifest:
    libraries = {name: version(name) for name in ("matplotlib", "pillow", "seaborn")}
    return Manifest(
        drawn_with=libraries, files={name: sha256(files[name]) for name in sorted(files)}
    )


def read_manifest(out: Path) -> Manifest | None:
    path = out / MANIFEST
    return read_document(path, Manifest, FORMAT, FORMAT_VERSION) if path.exists() else None


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _write(out: Path, files: Mapping[str, bytes]) -> None:
    """Replaces an earlier report there, and no file of anyone else's."""
    manifest, before = manifest_of(files), read_manifest(out)
    earlier = before.files if before else {}
    if foreign := [name for name in files if name not in earlier and (out / name).exists()]:
        raise UserError(
            f"{out}: holds {examples(foreign, 3)}, which no report wrote. Give another --out."
        )
    # Listed first, so that a report cut short can be written again.
    write_json(out / MANIFEST, msgspec.structs.replace(manifest, files=manifest.files | earlier))
    for path in [*out.glob("tables/**/*.*"), *out.glob("figures/**/*.*")]:
        name = path.relative_to(out).as_posix()
        if name in earlier and name not in files and sha256(read_bytes(path)) == earlier[name]:
            path.unlink()
    for name, content in files.items():
        write_bytes(out / name, content)
    write_json(out / MANIFEST, manifest)
