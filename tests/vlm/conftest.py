import pytest

from tests import tiny_video
from tests.vlm.stand_in import StandIn


@pytest.fixture(autouse=True)
def own_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("FPAD_BENCH_CACHE", str(tmp_path / "cache"))
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def server():
    yield (server := StandIn())
    server.close()


@pytest.fixture
def other_server():
    yield (server := StandIn())
    server.close()


@pytest.fixture(scope="session")
def colours(tmp_path_factory):
    options = tiny_video.write(tmp_path_factory.mktemp("colours"))
    del options["backbone"]
    return options


@pytest.fixture
def settings(server):
    """A video of 16 s takes two windows, and its novel instance lies across their border."""
    return {"base_url": server.url, "model": "painter", "window_frames": 8, "frame_size": 16}


@pytest.fixture
def vlm(colours, settings, tmp_path):
    """Runs the method, with further settings; those under `options` go to `run`."""
    from fpad_bench import run

    def call(options=None, **more):
        chosen = colours | {"out": tmp_path / "results"} | (options or {})
        return run("vlm", settings=settings | more, **chosen)

    return call
