"""A report's folder, and the list of the files in it that are the report's own."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import msgspec

from fpad_bench.common.documents import read_document
from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.files import read_bytes, write_bytes, write_json
from fpad_bench.report.page.links import COPIES
from fpad_bench.report.paper.selection import Selection

FORMAT = "fpad_bench/report"
FORMAT_VERSION = 3
PAGE, MANIFEST = "index.html", "report.json"
#: The libraries that a file's bytes depend on, by its suffix.
MADE_WITH = {
    ".png": ("matplotlib", "pillow"),
    ".pdf": ("matplotlib",),
    ".md": ("tabulate",),
    ".tex": ("pandas",),
}


class Manifest(msgspec.Struct, kw_only=True):
    """The options that a report was made with, its libraries' versions and each file's SHA-256."""

    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    published: bool = False
    selection: Selection = Selection()
    drawn_with: dict[str, str]
    files: dict[str, str]


def manifest_of(files: Mapping[str, bytes], published: bool, selection: Selection) -> Manifest:
    libraries = sorted({name for names in MADE_WITH.values() for name in names})
    return Manifest(
        published=published,
        selection=selection,
        drawn_with={name: version(name) for name in libraries},
        files={name: sha256(files[name]) for name in sorted(files)},
    )


def read_manifest(out: Path) -> Manifest | None:
    path = out / MANIFEST
    return read_document(path, Manifest, FORMAT, FORMAT_VERSION) if path.exists() else None


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def write_report(out: Path, files: Mapping[str, bytes], manifest: Manifest) -> None:
    """Replaces an earlier report there, and no file of anyone else's."""
    before = read_manifest(out)
    earlier = before.files if before else {}
    if foreign := [name for name in files if name not in earlier and (out / name).exists()]:
        raise UserError(
            f"{out}: holds {examples(foreign, 3)}, which no report wrote. Give another --out."
        )
    # Listed first, so that a report cut short can be written again.
    write_json(out / MANIFEST, msgspec.structs.replace(manifest, files=manifest.files | earlier))
    for path in [one for top in ("tables", "figures", COPIES) for one in (out / top).rglob("*.*")]:
        name = path.relative_to(out).as_posix()
        if name in earlier and name not in files and sha256(read_bytes(path)) == earlier[name]:
            path.unlink()
            with suppress(OSError):  # The folder holds more.
                path.parent.rmdir()
    for name, content in files.items():
        if not (out / name).is_file() or read_bytes(out / name) != content:
            write_bytes(out / name, content)
    write_json(out / MANIFEST, manifest)
