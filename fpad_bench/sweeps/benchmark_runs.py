"""The runs that a benchmark asks of a method."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product

from fpad_bench.common.errors import UserError, examples
from fpad_bench.methods.registry import find_method
from fpad_bench.protocol.benchmarks import Benchmark
from fpad_bench.runs.inputs import is_on_video
from fpad_bench.runs.spec import RunSpec, options_of

#: What is left to whoever runs a benchmark. It decides every other option of a run.
FREE_OPTIONS = ("shots", "features", "backbone", "device", "max_calls", "tensorboard")


def refuse_decided(benchmark: Benchmark, given: Iterable[str]) -> None:
    """`given` are the names of the options that the user has set."""
    fixed = {"dataset", *options_of(RunSpec)} - set(FREE_OPTIONS)
    if names := [name for name in given if name in fixed]:
        raise UserError(
            f"The benchmark {benchmark.name} decides {examples(names)}. Leave that out, or name "
            "a data set in place of the benchmark."
        )


def runs_of(benchmark: Benchmark, spec: RunSpec) -> list[RunSpec]:
    """`spec` gives the method and the FREE_OPTIONS. With `shots`, they are one board's."""
    if spec.shots is not None and spec.shots not in benchmark.shots:
        raise UserError(
            f"{benchmark.name} has no board of {spec.shots} shots. "
            f"It has {examples(benchmark.shots)}."
        )
    reads_frames = is_on_video(find_method(spec.model)[1].inputs, spec.backbone)
    features = spec.features or (None if reads_frames else benchmark.features)
    spec = replace(spec, track=benchmark.track, episodes=benchmark.episodes, features=features)
    shot_counts = benchmark.shots if spec.shots is None else [spec.shots]
    return [
        replace(spec, split=split, seed=seed, shots=shots)
        for shots, split, seed in product(shot_counts, benchmark.splits, benchmark.seeds)
    ]
