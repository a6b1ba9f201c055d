"""The folder of a measurement: its document, its tables and its figure."""

from pathlib import Path

from fpad_bench.common.errors import UserError
from fpad_bench.common.files import check_writable, write_bytes, write_json
from fpad_bench.results.retrieval import FILE, LeakageMeasurement, load_leakage


def check_out(out: Path) -> None:
    """An earlier measurement may be replaced, but nothing else."""
    if (out / FILE).exists():
        load_leakage(out)
    elif any(out.glob("[!.]*")):
        raise UserError(f"{out}: holds files that `leakage` did not write. Give another --out.")
    check_writable(out)


def write_measurement(measurement: LeakageMeasurement, out: Path) -> None:
    from fpad_bench.retrieval.presentation import presented  # Brings pandas and matplotlib.

    write_json(out / FILE, measurement)
    for name, content in presented(measurement).items():
        write_bytes(out / name, content)
