"""Detection files: reading them, and relating them to the truth."""

from fpad_bench.data.predictions.alignment import check_seconds
from fpad_bench.data.predictions.reading import read_predictions

__all__ = ["check_seconds", "read_predictions"]
