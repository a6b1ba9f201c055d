"""Links from the page to result and split files. The report holds copies, to stand alone."""

from collections.abc import Collection
from pathlib import Path
from urllib.parse import quote

from fpad_bench.common.files import json_text, read_bytes
from fpad_bench.common.locations import bundled
from fpad_bench.protocol.benchmarks import BENCHMARKS
from fpad_bench.report.words import slug
from fpad_bench.results.published_splits import published_file
from fpad_bench.results.result import Result, Run

COPIES = "files"


class Links:
    """`copies` gathers the files that the report must hold for the links given so far."""

    def __init__(self, published: Collection[Path]) -> None:
        self.copies: dict[str, bytes] = {}
        self._published = published

    def result(self, run: Run) -> str:
        """Empty for a result that is not copied. A search for published results finds no copy."""
        if self.in_repository(run):
            return ""
        result, spec = run.result, run.result.episodes
        owner = "published" if run.path in self._published else "results"
        folder = f"{COPIES}/{owner}/{slug(result.dataset)}/{slug(result.split.name)}"
        stem = f"{slug(result.method.name)}-seed{spec.seed}-{spec.shots}shot-{slug(result.id[:12])}"
        return self._copy(f"{folder}/{stem}.json", run.path)

    def in_repository(self, run: Run) -> str:
        """Where a result is, if it is not copied.

        The published ones come with the code, and copies of all would triple a report's size. So
        only those behind the ranks of the main benchmark are copied.
        """
        result, home = run.result, bundled("reports")
        is_main = result.benchmark == next(iter(BENCHMARKS.values()))
        is_published = run.path in self._published and run.path.is_relative_to(home)
        if not is_published or (is_main and not result.method.varied_settings):
            return ""
        return run.path.relative_to(home.parent).as_posix()

    def split(self, result: Result) -> str:
        """Of a user's split, a result has the two lists of classes."""
        split, folder = result.split, f"{COPIES}/splits/{slug(result.dataset)}"
        if file := published_file(result):
            return self._copy(f"{folder}/{file.name}", file)
        name = f"{folder}/{slug(split.name)}-{slug(split.hash[:12])}-classes.json"
        self.copies[name] = json_text(split).encode()
        return quote(name)

    def _copy(self, name: str, path: Path) -> str:
        if name not in self.copies:
            self.copies[name] = read_bytes(path)
        return quote(name)
