"""A server that fails, a run that is killed, and where frames, key and address may go."""

import logging
import signal
import subprocess
import sys
import threading
import time
import traceback
from pathlib import Path

import pytest

from fpad_bench import UserError, load_result
from tests.tiny import as_words
from tests.vlm.stand_in import completion

KEY = "sk-very-private"
NO_REPLY = [
    (200, {"choices": []}),
    (200, {"error": {"message": "overloaded"}}),
    (200, completion("Activity A: 1-2", "error")),
    (200, "<html>Please sign in</html>"),
]


def command(colours, settings, out):
    chosen = [f"--set={name}={value}" for name, value in settings.items()]
    words = ["run", "--model", "vlm", *as_words(colours), *chosen, "--out", out]
    return [sys.executable, "-m", "fpad_bench", *map(str, words)]


def test_a_run_that_is_killed_twice_ends_alike_and_repeats_no_finished_call(
    vlm, server, other_server, colours, settings, tmp_path, monkeypatch
):
    own = {"window_frames": 4, "timeout": 2, "concurrency": 1}
    whole, path = vlm(**own, base_url=other_server.url)
    assert whole.score == 1 and whole.usage["reversed segments"]
    monkeypatch.setenv("FPAD_BENCH_CACHE", str(tmp_path / "another cache"))
    processes, released = [], threading.Event()

    def kill():
        processes[-1].kill()

    # Each kill comes in the middle of an episode. Request 7 stalls, and 9 loses its connection.
    server.faults = {2: (429, {}), 4: kill, 5: (503, {}), 7: released.wait, 9: lambda: None}
    server.faults |= {10: NO_REPLY[0], 13: kill}
    for _ in range(3):
        processes.append(subprocess.Popen(command(colours, settings | own, tmp_path / "broken")))
        processes[-1].wait()
    released.set()
    assert [bool(one.returncode) for one in processes] == [True, True, False]
    assert sorted(server.answered) == sorted(other_server.answered)
    (resumed,) = (tmp_path / "broken").rglob("*.json")
    assert resumed.name == path.name
    assert (load_result(resumed).metrics, load_result(resumed).usage) == (
        whole.metrics,
        whole.usage,
    )
    replies = [one.with_suffix(".replies.jsonl").read_text() for one in (resumed, path)]
    assert replies[0] == replies[1]


def test_after_an_error_the_requests_under_way_are_kept(vlm, server, tmp_path):
    server.faults = {7: (400, {"error": {"message": "At most 1 image may be given."}})}
    with pytest.raises(UserError, match="status 400: 'At most 1 image"):
        vlm(window_frames=2)
    assert len(server.requests) < 32 and not list((tmp_path / "results").rglob("*.json"))
    (journal,) = tmp_path.rglob("*.partial")
    journal.write_bytes(journal.read_bytes() + b'\n["cut off by a ki')
    assert vlm(window_frames=2).result.usage["requests"] == len(server.answered) == 32
    vlm({"retrain": True}, window_frames=2)
    assert len(server.answered) == 64


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGINT for one process")
def test_ctrl_c_does_not_wait_for_whole_episodes(vlm, server):
    def slow():
        if pressed.acquire(blocking=False):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(1)
        return 200, completion("[]")

    pressed, server.faults = threading.Lock(), {1: slow, 2: slow}
    with pytest.raises(KeyboardInterrupt):
        vlm(window_frames=1, concurrency=2)
    interrupted = len(server.requests)
    vlm(window_frames=1)
    assert (interrupted < 16, len(server.requests)) == (True, 64)


def test_the_cap_counts_requests(vlm, server):
    with pytest.raises(UserError, match="--max-calls 5"):
        vlm({"max_calls": 5})
    assert len(server.requests) == 4
    assert vlm({"max_calls": 4}).result.usage["requests"] == len(server.requests) == 8


@pytest.mark.parametrize("fault", [*NO_REPLY, (500, "Activity A: 1-2"), (429, {})])
def test_an_error_is_retried_and_is_never_an_answer(vlm, server, fault):
    server.faults = {"all": fault}
    with pytest.raises(UserError, match="No answer was made"):
        vlm(retries=2, concurrency=1)
    assert len(server.requests) == 3
    server.faults = {4: fault}
    result = vlm().result
    assert (result.score, result.usage["requests"], result.usage["unreadable replies"]) == (1, 8, 0)


@pytest.mark.parametrize("address", ["", " ", "private-host:8000/v1", "/v1", "http://h:private/"])
def test_without_an_address_no_client_is_made(vlm, server, monkeypatch, address):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setattr("openai.OpenAI", lambda **_: pytest.fail("A client was made."))
    with pytest.raises(UserError, match="base_url") as caught:
        vlm(base_url=address)
    assert "private" not in str(caught.value)


def test_there_is_no_default_server_or_model(cli, colours, server, monkeypatch):
    monkeypatch.setattr("openai.OpenAI", lambda **_: pytest.fail("A client was made."))
    words = ["run", "--model", "vlm", *as_words(colours)]
    assert "no default server" in cli(*words, "--set=model=painter")[2]
    assert "--set model=NAME" in cli(*words, f"--set=base_url={server.url}")[2]
    video = colours["data"] / "colours/videos/test_0.mp4"
    assert (
        "no default server"
        in cli("detect", video, "--text=a", "--model=vlm", "--out", video.parent)[2]
    )


def test_frames_go_only_to_the_named_server(vlm, server, other_server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", other_server.url)
    for name in ("http_proxy", "HTTP_PROXY", "all_proxy"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{other_server.server_port}")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    server.faults = {1: (307, "", {"Location": f"{other_server.url}/chat/completions"})}
    with pytest.raises(UserError, match="redirects"):
        vlm(concurrency=1)
    assert vlm().result.score == 1
    assert other_server.requests == []


def test_neither_key_nor_address_is_written_anywhere(
    vlm, server, other_server, cli, tmp_path, monkeypatch, caplog, capsys
):
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n")
    caplog.set_level(logging.DEBUG)
    echo = f"{KEY} at {server.url}, that is 127.0.0.1:{server.server_port} and /private-path/"
    faults = [(status, {"error": {"message": echo}}) for status in (200, 400, 404, 500)]
    written = []

    def fail(**settings):
        with pytest.raises(UserError) as caught:
            vlm(retries=0, **settings)
        assert caught.value.__context__ is None
        written.extend(traceback.format_exception(caught.value))

    for fault in [*faults, (401, {"error": {"message": "Wrong key: sk-very-***"}}), (502, echo)]:
        server.faults = {"all": fault}
        fail()
    other_server.close()
    fail(base_url=other_server.url)
    server.faults = {"all": (200, completion(echo))}
    vlm()
    assert server.headers[-1]["Authorization"] == f"Bearer {KEY}"
    written += [*capsys.readouterr(), caplog.text]
    status, *shown = cli("report", tmp_path / "results", "--out", tmp_path / "report")
    assert status == 0
    files = [path.read_bytes() for path in Path(tmp_path).rglob("*") if path.is_file()]
    everything = "".join([*written, *shown, *(one.decode("latin-1") for one in files)])
    assert "(hidden) at (hidden)" in everything
    for secret in ("sk-very", "127.0.0.1", "private-path"):
        assert everything.count(secret) == 0, secret
