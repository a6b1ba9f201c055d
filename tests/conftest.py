import importlib
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from fpad_bench.cli.main import main
from fpad_bench.common import reads
from tests import tiny as tiny_data

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """A data root with the real annotations, features and clips, which cannot be committed."""
    default = Path(__file__).resolve().parents[2] / "shared" / "data"
    root = Path(os.environ.get("FPAD_BENCH_TEST_DATA", default))
    if not root.is_dir():
        report = pytest.fail if os.environ.get("FPAD_BENCH_REQUIRE_DATA") else pytest.skip
        report(f"no real data at {root}; set FPAD_BENCH_TEST_DATA")
    return root


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FPAD_BENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("FPAD_BENCH_DATA", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture
def cli(capsys):
    """Run a command in this process; gives its exit status, stdout and stderr."""

    def call(*words):
        capsys.readouterr()
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    return call


@pytest.fixture
def tiny(tmp_path):
    """Options for `run` on a small synthetic data set, which the test may change."""
    return tiny_data.write(tmp_path / "data") | {"out": tmp_path / "results"}


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A user's folder of code. `restart` forgets what was read from it, as a new process would."""
    (folder := tmp_path / "project").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("FPAD_BENCH_CACHE", str(folder / "cache"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setattr("sys.dont_write_bytecode", True)

    def restart():
        temporary = str(tmp_path.parent)
        for name, module in list(sys.modules.items()):
            if str(getattr(module, "__dict__", {}).get("__file__")).startswith(temporary):
                del sys.modules[name]
        for record in (reads.EXECUTED, reads.OPENED):
            for path in [path for path in record if path.startswith(temporary)]:
                del record[path]
        importlib.invalidate_caches()

    restart()
    yield SimpleNamespace(restart=restart)
    restart()


@pytest.fixture
def new_user(tmp_path, monkeypatch):
    """No data root is named and the data folder is empty, so THUMOS14 is the shipped one."""
    monkeypatch.delenv("FPAD_BENCH_DATA")
    monkeypatch.setattr("platformdirs.user_data_dir", lambda name: str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"
