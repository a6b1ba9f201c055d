"""The path under which release 0.1 documented `result_schema`."""

from fpad_bench.results.result import result_schema

__all__ = ["result_schema"]
