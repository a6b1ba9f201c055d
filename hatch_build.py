"""Packs the published results for the wheel. As one archive, they take a third less room."""

import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# Pages that are made from the results, and what a run leaves beside them.
_LEFT_OUT = {"leaderboard", "audit"}
_LEFT_BY_RUNS = (".npz", ".training.csv", ".replies.jsonl")


class PackResults(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = TemporaryDirectory()
        if version == "editable":
            return
        reports, archive = Path(self.root, "reports"), Path(self._scratch.name, "reports.tar.xz")
        with tarfile.open(archive, "w:xz") as packed:
            for path in sorted(reports.rglob("*")):
                name = path.relative_to(reports)
                is_kept = name.parts[0] not in _LEFT_OUT and not path.name.endswith(_LEFT_BY_RUNS)
                if path.is_file() and is_kept:
                    # A bare entry has no time or owner, so the same files give the same wheel.
                    entry = tarfile.TarInfo(name.as_posix())
                    entry.size = path.stat().st_size
                    with path.open("rb") as file:
                        packed.addfile(entry, file)
        build_data["force_include"][str(archive)] = "fpad_bench/bundled/reports.tar.xz"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
