"""Links from the page to result and split files, which keep working when the report is moved."""

import os
from collections.abc import Collection
from pathlib import Path
from urllib.parse import quote

from fpad_bench.common.files import json_text, read_bytes
from fpad_bench.report.words import slug
from fpad_bench.results.published_splits import published_file
from fpad_bench.results.result import Result, Run, result_path
from fpad_bench.splits.split import published_folder

COPIES = "files"


class Links:
    """`copies` gathers the files that the report must hold for the links given so far.

    The project's own report lies in `reports/`, beside the schema. It links to files in place.
    """

    def __init__(self, out: Path, published: Collection[Path]) -> None:
        self.copies: dict[str, bytes] = {}
        self._out, self._published = out.resolve(), published
        self._in_project = (self._out.parent / "result.schema.json").is_file()

    def result(self, run: Run) -> str:
        result, path = run.result, run.path.resolve()
        if self._in_project and path.is_relative_to(self._out.parent):
            return self._in_place(path)
        folder = Path(COPIES, "published" if run.path in self._published else "results")
        names = result.dataset, result.split.name, result.method.name
        spec = result.episodes
        name = result_path(folder, *names, spec.shots, spec.seed, result.id).as_posix()
        if name not in self.copies:
            self.copies[name] = read_bytes(path)
        return quote(name)

    def split(self, result: Result) -> str:
        """Of a user's split, a result has the two lists of classes."""
        split, folder = result.split, f"{COPIES}/splits/{slug(result.dataset)}"
        if not (file := published_file(result)):
            name = f"{folder}/{slug(split.name)}-{slug(split.hash[:12])}-classes.json"
            return self._copy(name, json_text(split).encode())
        own = self._out.parent.parent / "splits" / file.relative_to(published_folder().parent)
        if self._in_project and own.is_file():
            return self._in_place(own)
        return self._copy(f"{folder}/{file.name}", read_bytes(file))

    def _copy(self, name: str, content: bytes) -> str:
        self.copies[name] = content
        return quote(name)

    def _in_place(self, path: Path) -> str:
        return quote(Path(os.path.relpath(path, self._out)).as_posix())
