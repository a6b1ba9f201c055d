"""Lets a test declare tracks, metrics and benchmarks, and forgets them after it."""

from fpad_bench.metrics.kinds import METRICS
from fpad_bench.protocol.benchmarks import BENCHMARKS
from fpad_bench.protocol.tracks import TRACKS


def forget_later(monkeypatch, load_again=False):
    for declared in (METRICS, TRACKS, BENCHMARKS):
        monkeypatch.setattr(declared, "_known", dict(declared))
        monkeypatch.setattr(declared, "_has_loaded", not load_again)
