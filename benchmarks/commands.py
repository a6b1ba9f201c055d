"""Time and peak memory of every command and its Python call, on a small and a large input.

python benchmarks/commands.py DATA_ROOT [COMMAND...]

DATA_ROOT needs the annotations of THUMOS14 and ActivityNet 1.3. Every measurement is a
new process with an empty cache; a call's time leaves out the start of Python.
"""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import inputs
import numpy as np
from timing import COMMAND, Process, process

import fpad_bench
from fpad_bench.data.toy.drawing import FPS, Act, draw
from fpad_bench.data.video.writing import write_video
from fpad_bench.overlap.vocabularies import load_vocabulary

REPORTS = Path(__file__).resolve().parents[1] / "reports"
CALLER = """
import time, fpad_bench
call = fpad_bench.{0}
began = time.perf_counter()
call({1})
print(time.perf_counter() - began)
"""


class Case(NamedTuple):
    size: str
    words: str
    call: str


def cases() -> Iterator[Case]:
    """Writes each input as it is needed, in the current folder."""
    yield Case("", "list", "catalogue()")
    for name in ("thumos14", "activitynet13"):
        yield Case(name, f"data check {name}", f"check_data('{name}')")
        yield Case(
            name, f"splits make --dataset {name} --seed 77", f"make_split('{name}', seed=77)"
        )
    yield Case("all published", "splits verify", "verify_splits()")
    for name in ("hmdb51", "moments_in_time"):
        classes = list(load_vocabulary(name).classes)
        Path("classes.txt").write_text("\n".join(classes))
        words = "overlap --classes classes.txt --vocabulary kinetics600"
        yield Case(f"{len(classes)} names", words, f"find_overlap({classes}, 'kinetics600')")
    for videos in (200, 20_000):
        truth, found = inputs.write_detection_files(Path(), videos)
        words = f"score --annotations {truth} --predictions {found}"
        yield Case(f"{100 * videos:,} detections", words, f"score('{truth}', '{found}')")
    for name, count in (("thumos14", 100), ("activitynet13", 10_000)):
        words = f"episodes --dataset {name} --episodes {count} --out e.json"
        size = f"{count:,} of {name}"
        yield Case(size, words, f"write_episodes('{name}', 'e.json', episodes={count})")
        rows = [{"segment": [n, n + 9], "label": n % 5, "score": 1 / (n + 1)} for n in range(30)]
        episodes = fpad_bench.write_episodes(name, "e.json", episodes=count).episodes
        Path("p.json").write_text(json.dumps({"results": {one.id: rows for one in episodes}}))
        words = "score --episodes e.json --predictions p.json --name mine"
        yield Case(f"episodes, {size}", words, "score_episodes('e.json', 'p.json', name='mine')")
    for model, name, track in (
        ("sliding-window", "thumos14", "five-way"),
        ("fpad", "thumos14", "five-way"),
        ("dense", "thumos14", "five-way"),
        ("dense", "thumos14", "one-way"),
        ("dense", "thumos14", "zero-shot"),
        ("dense", "multithumos", "five-way"),
        ("dense", "multithumos", "open-vocabulary"),
        ("blind", "activitynet13", "five-way"),
        ("blind", "activitynet13", "one-way"),
        ("blind", "activitynet13", "zero-shot"),
    ):
        features = "reference" if "thumos" in name else None
        words = f"run --model {model} --dataset {name} --track {track}"
        words += f" --features {features}" if features else ""
        call = f"run('{model}', '{name}', track='{track}', features={features!r})"
        yield Case(f"`{model}`, {name}, {track}", words, call)
    for seeds in ([0], [*range(8)]):
        plan = f'methods = "blind"\ndatasets = "thumos14"\nfeatures = "reference"\nseeds = {seeds}'
        Path("plan.toml").write_text(plan)
        yield Case(f"{len(seeds)} × `blind`", "sweep plan.toml", "sweep('plan.toml')")
    for folder in (REPORTS / "activitynet12", REPORTS):
        size = f"{len(list(folder.rglob('*shot-seed*.json')))} results"
        yield Case(size, f"report {folder} --out site", f"make_report('{folder}', 'site')")
    yield from paper_cases()
    yield from video_cases()
    yield Case("", "demo", "demo()")


def paper_cases() -> Iterator[Case]:
    """What a researcher does around a run."""
    shipped = "--features reference", "features='reference'"
    for name in ("thumos14-lite", "multithumos"):
        words = f"run --benchmark {name} --model blind"
        yield Case(f"`blind`, benchmark {name}", words, f"run_benchmark('blind', '{name}')")
    words = f"run --model sliding-window --dataset thumos14 --train-on multithumos {shipped[0]}"
    call = f"run('sliding-window', 'thumos14', train_on='multithumos', {shipped[1]})"
    yield Case("`sliding-window`, trained on multithumos", words, call)
    for name in ("thumos14", "multithumos"):
        words = f"export --dataset {name} --split randomSplit1 --out site {shipped[0]}"
        yield Case(
            name, words, f"export_split('{name}', 'site', split='randomSplit1', {shipped[1]})"
        )
    for count in (20, 1000):
        options = {"track": "one-way", "episodes": count, "features": "reference", "out": "kept"}
        path = fpad_bench.run("sliding-window", "thumos14", **options).path
        call = f"inspect_result('{path}', out='site')"
        yield Case(f"{5 * count:,} episodes", f"inspect {path} --out site", call)
    path = fpad_bench.run("sliding-window", "thumos14", features="reference", out="kept").path
    call = f"make_report('{path}', 'site', published=True)"
    yield Case("1 result, with --published", f"report {path} --published --out site", call)


def video_cases() -> Iterator[Case]:
    backbone, rng = "random-c3d,width=0.1,fps=8", np.random.default_rng(5)
    motions = fpad_bench.load_dataset("toy").classes[:2]
    for motion in motions:
        write_video(Path("examples", motion, "1.mp4"), draw([Act(0, 24, motion)], 24, rng), FPS)
    for seconds in (10, 120):
        video = Path("own", "clips", "videos", "a.mp4")
        write_video(video, draw([Act(8, 24, motions[0])], seconds * FPS, rng), FPS)
        shutil.copy(video, video.with_stem("b"))
        table = Path("own", "clips", "annotations", "labels.csv")
        table.parent.mkdir(exist_ok=True)
        table.write_text("video,start,end,label,subset\na,1,4,x,training\nb,1,4,x,test")
        words = f"extract --dataset clips --data own --backbone {backbone} --out results"
        call = f"extract('clips', '{backbone}', data='own', out='results')"
        yield Case(f"2 × {seconds} s, narrow C3D", words, call)
        words = f"detect {video} --examples examples --backbone {backbone}"
        call = f"detect('{video}', 'examples', backbone='{backbone}')"
        yield Case(f"{seconds} s, narrow C3D", words, call)


def afresh(*words: object) -> Process:
    for folder in ("cache", "results", "fpad_splits", "fpad_demo", "site"):
        shutil.rmtree(folder, ignore_errors=True)
    return process(*words, FPAD_BENCH_CACHE="cache")


def main(data: str, *chosen: str) -> None:
    os.environ["FPAD_BENCH_DATA"] = str(Path(data).resolve())
    print("| command | input | seconds | MiB | call, seconds | MiB |\n|---|---|--:|--:|--:|--:|")
    with TemporaryDirectory() as work:
        os.chdir(work)
        for size, words, call in cases():
            name = " ".join(words.split()[: 1 + words.startswith(("data", "splits"))])
            if chosen and name.split()[0] not in chosen:
                continue
            whole = afresh(*COMMAND, *words.split())
            alone = afresh(sys.executable, "-c", CALLER.format(*call[:-1].split("(", 1)))
            seconds = float(alone.output.split()[-1])
            print(
                f"| `{name}` | {size} | {whole.seconds:.2f} | {whole.peak_mib:.0f} "
                f"| {seconds:.2f} | {alone.peak_mib:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
