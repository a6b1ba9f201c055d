"""The page: one file that holds its styles, scripts, detections and frames."""

import base64
from collections.abc import Iterator, Mapping
from pathlib import Path

import jinja2
import numpy as np
import pandas as pd

from fpad_bench.common.errors import UserError
from fpad_bench.common.files import atomic_path, check_writable
from fpad_bench.inspection.curves import CURVE_STEPS, CURVE_TIOU
from fpad_bench.inspection.frames import Footage
from fpad_bench.inspection.judged import COUNTED, OUTCOMES, Judged
from fpad_bench.metrics.error_kinds import KINDS
from fpad_bench.metrics.ranking import places
from fpad_bench.metrics.scores import THRESHOLDS
from fpad_bench.report.words import without_folders
from fpad_bench.results.analysis import TIOU
from fpad_bench.results.result import Result
from fpad_bench.results.summary import heading_lines

#: Past this many in a run, each episode keeps its top detections, its hits and its best others.
MOST_DETECTIONS_HELD = 1_500_000
_START = '<!doctype html>\n<!-- Written by "fpad-bench inspect", which may replace it. -->\n'
# The browser decodes only the block of the episode that it shows. episode_data.js reads these.
_BLOCK_EPISODES = 50
_DETECTION = np.dtype(
    [("start", "<f4"), ("end", "<f4"), ("score", "<f4"), ("label", "<u2"), ("kind", "u1")]
)
_TOP = 128


def page_path(out: Path) -> Path:
    """Refuses before the work is done, if the page would replace a file of anyone else's."""
    path = out / "index.html"
    check_writable(out)
    if path.exists():
        with path.open("rb") as file:
            if file.read(len(_START)) != _START.encode():
                raise UserError(f"{path}: `inspect` did not write this file. Give another --out.")
    return path


def score_name(result: Result) -> str:
    first, *rest = result.ranking_tiou
    return f"pooled mAP at tIoU {first}" + (f" to {rest[-1]}" if rest else "")


def write_page(
    path: Path, runs: dict[str, Judged], tables: Mapping[str, pd.DataFrame], footage: Footage
) -> None:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.filters["without_folders"] = without_folders
    templates.filters["percent"] = lambda value: "–" if pd.isna(value) else f"{100 * value:.1f}"
    templates.filters["grouped"] = "{:,}".format

    def rows(table: str) -> list[tuple[dict, ...]]:
        """Each row of a table, as every run has it."""
        parts = (tables[table][tables[table].run == name].to_dict("records") for name in runs)
        return list(zip(*parts, strict=True))

    first = next(iter(runs.values()))
    held = [_held(run) for run in runs.values()]
    videos, video = np.unique(first.record.queries, return_inverse=True)
    offers, offer = np.unique(first.record.offered, axis=0, return_inverse=True)
    truth = first.record.truth
    precision = tables["curves"].precision.to_numpy()
    data = {
        "classes": first.record.classes,
        "scored": first.is_scored.tolist(),
        "videos": videos.tolist(),
        "durations": [footage.durations.get(name, 0) for name in videos],
        "video": video.tolist(),
        "offers": offers.tolist(),
        "offer": offer.ravel().tolist(),
        "truth": [one.tolist() for one in (truth.video, first.truth_class, truth.start, truth.end)],
        "runs": [_run_data(run, rows) for run, rows in zip(runs.values(), held, strict=True)],
        "curveTiou": CURVE_TIOU,
        "curveClasses": np.flatnonzero(first.instances).tolist(),
        "curves": precision.reshape(len(runs), len(CURVE_TIOU), -1, CURVE_STEPS).round(4).tolist(),
        "counted": COUNTED,
        "outcomes": OUTCOMES,
        "blockEpisodes": _BLOCK_EPISODES,
    }
    text = templates.get_template("page.html").generate(
        runs=runs,
        first=first,
        heading_lines=heading_lines,
        score_name=score_name(first.result),
        rows=rows,
        kinds=KINDS,
        tiou=TIOU,
        data=data,
        blocks=[_blocks(run, rows) for run, rows in zip(runs.values(), held, strict=True)],
        frames={n: footage.frames[name] for n, name in enumerate(videos) if name in footage.frames},
    )
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.write(_START)
        file.writelines(text)


def _held(run: Judged) -> np.ndarray:
    """The rows of the detections that the page holds, by episode and then best first."""
    episode, order = run.matched.found.video, run.matched.order
    place = places(order, episode)
    most = np.searchsorted(np.bincount(place).cumsum(), MOST_DETECTIONS_HELD, "right") - 1
    rows = order[((place <= most) | run.is_top | (run.kinds[TIOU] == 0))[order]]
    return rows[np.argsort(episode[rows], kind="stable")]


def _run_data(run: Judged, held: np.ndarray) -> dict[str, object]:
    found, truth, offered = run.matched.found, run.record.truth, run.record.offered
    episodes, ways = offered.shape
    of_found, of_truth = (side.video * ways + side.label for side in (found, truth))
    counts = run.counts(of_found, of_truth, offered.size)
    ap = run.matched.slot_ap()[..., THRESHOLDS.index(TIOU)].ravel()
    used = np.flatnonzero(counts.any(axis=1))
    columns = used // ways, offered.ravel()[used], np.nan_to_num(ap[used], nan=-1).round(4)
    return {
        "cells": [column.tolist() for column in (*columns, *counts[used].T)],
        "outcome": run.outcome.tolist(),
        "detections": np.bincount(found.video, minlength=episodes).tolist(),
        "held": np.bincount(found.video[held], minlength=episodes).tolist(),
    }


def _blocks(run: Judged, held: np.ndarray) -> Iterator[str]:
    found, packed = run.matched.found.take(held), np.empty(len(held), _DETECTION)
    with np.errstate(over="ignore"):
        packed["start"], packed["end"] = found.start, found.end
        packed["score"] = run.record.predictions.score[held]
    packed["label"] = run.found_class[held]
    packed["kind"] = (run.kinds[TIOU] + _TOP * run.is_top)[held]
    firsts = range(_BLOCK_EPISODES, len(run.record.queries), _BLOCK_EPISODES)
    for block in np.split(packed, np.searchsorted(found.video, firsts)):
        yield base64.b64encode(block.tobytes()).decode()
