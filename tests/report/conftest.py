import io

import pytest
from PIL import Image

from fpad_bench.report import build
from tests.report.made_up import save_result


@pytest.fixture
def made(tmp_path):
    """Saves the runs of an entry in `tmp_path / "results"`, one for each seed."""

    def make(name, skill=1.0, seeds=(0, 1, 2), folder="results", **options):
        return [save_result(tmp_path / folder, name, skill, seed=one, **options) for one in seeds]

    return make


@pytest.fixture(scope="session")
def blank_figures():
    """In place of `figure_files`: figures that take no time."""
    png = io.BytesIO()
    Image.new("1", (8, 8)).save(png, "png")

    def files(name, *_):
        return {f"figures/{name}.png": png.getvalue(), f"figures/{name}.pdf": b"%PDF"}

    return files


@pytest.fixture
def no_drawing(monkeypatch, blank_figures):
    monkeypatch.setattr(build, "figure_files", blank_figures)
