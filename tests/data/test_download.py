import hashlib
import io
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import h5py
import numpy as np
import pytest
from msgspec import structs

from fpad_bench import open_features
from fpad_bench.data import download
from fpad_bench.data.cards import CARDS, Download, Release
from fpad_bench.data.features.presets import PRESETS

ENTRY = {"duration": 160, "annotations": [{"segment": [1, 2], "label": "x"}]}
SUBSETS = {"a": "training", "b": "validation"}
TRUTH = json.dumps({video: ENTRY | {"subset": name} for video, name in SUBSETS.items()}).encode()
GIT_SHA1 = hashlib.sha1(b"blob %d\0" % len(TRUTH) + TRUTH).hexdigest()


def rows(seed):
    return np.random.default_rng(seed).random((150, 512), np.float32)


def hdf5(video, seed):
    with h5py.File(content := io.BytesIO(), "w") as file:
        file[video] = rows(seed)
    return content.getvalue()


class Handler(BaseHTTPRequestHandler):
    """Serves `files` with ranges. `allowance` is how many bytes each next answer may send."""

    def do_GET(self):
        server = self.server
        if (content := server.files.get(self.path[1:])) is None:
            return self.send_error(404)
        tag = f'"{hashlib.sha256(content).hexdigest()}"'
        resumed = server.ranges and self.headers["If-Range"] == tag
        start = int(self.headers["Range"][6:-1]) if resumed else 0
        server.asked.append((self.path[1:], start))
        self.send_response(206 if resumed else 200)
        self.send_header("ETag", tag)
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        self.wfile.write(content[start:][: server.allowance.pop(0) if server.allowance else None])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch, cli):
    """`get` runs `data download` with every address of the card on this local server."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.files = {"a.json": TRUTH, "train.h5": hdf5("a", 0), "valid.h5": hdf5("b", 1)}
    server.asked, server.allowance, server.ranges = [], [], True
    server.folder = tmp_path / "local"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def get(*options, file="a.json", **hashes):
        address = f"http://127.0.0.1:{server.server_port}"
        parts = tuple(Download(f"{address}/{name}.h5") for name in ("train", "valid"))
        card = structs.replace(
            CARDS["activitynet13"],
            downloads=(Download(f"{address}/{file}", **(hashes or {"git_sha1": GIT_SHA1})),),
            releases={"tsp": Release("tsp-activitynet", parts, "they leak")},
        )
        monkeypatch.setitem(CARDS, "local", card)
        return cli("data", "download", "local", "--data", tmp_path, *options)

    server.get = get
    yield server
    server.shutdown()
    server.server_close()


def second_video(server):
    return open_features("local", data=server.folder.parent).load("b")


@pytest.mark.parametrize("hashes", [{}, {"sha256": hashlib.sha256(TRUTH).hexdigest()}])
def test_annotations_are_verified_and_never_replaced(server, hashes):
    status, out, _ = server.get(**hashes)
    assert status == 0 and "--features tsp" in out
    assert [file.read_bytes() for file in (server.folder / "annotations").iterdir()] == [TRUTH]
    status, out, err = server.get(**hashes)
    assert (status, out.split()[0], err, len(server.asked)) == (0, "Kept", "", 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"git_sha1": "0"}, "checksum"), ({"sha256": "0"}, "checksum"), ({"file": "gone"}, "404")],
)
def test_a_failed_download_leaves_no_annotations(server, options, message):
    status, _, err = server.get(**options)
    assert status == 2 and message in err and not (server.folder / "annotations").exists()
    assert server.get()[0] == 0


def test_an_oversized_download_is_stopped(server, monkeypatch):
    monkeypatch.setattr(download, "MAX_ANNOTATION_BYTES", 10)
    status, _, err = server.get()
    assert status == 2 and "larger than the limit" in err


def test_features_come_with_their_lineage_and_a_progress_bar(server, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    status, _, err = server.get("--features", "TSP")
    assert status == 0 and "100%" in err
    features = open_features("local", data=server.folder.parent)
    assert features.card.pretrained_on[0] == "activitynet13"
    np.testing.assert_array_equal(features.load("a"), rows(0))
    assert server.get("--features", "tsp")[0] == 0 and len(server.asked) == 3
    assert "There is one for: tsp" in server.get("--features", "i3d")[2]


@pytest.mark.parametrize("later", ["resumes", "has no ranges", "has another file"])
def test_an_interrupted_download_goes_on(server, later):
    server.allowance = [None, None, 1 << 16, 1 << 16, 0]
    status, _, err = server.get("--features", "tsp")
    assert status == 2 and "131,072 bytes so far are kept" in err
    assert not (server.folder / "features").exists()
    server.asked, server.ranges, seed = [], later != "has no ranges", 1
    if later == "has another file":
        server.files["valid.h5"] = hdf5("b", seed := 2)
    assert server.get("--features", "tsp")[0] == 0
    assert server.asked == [("valid.h5", 1 << 17 if later == "resumes" else 0)]
    np.testing.assert_array_equal(second_video(server), rows(seed))


def test_a_file_that_is_cut_short_on_the_server_is_refused(server):
    server.files["valid.h5"] = server.files["valid.h5"][:-100]
    status, _, err = server.get("--features", "tsp")
    assert status == 2 and "not a whole HDF5 file" in err


def test_every_address_is_secure_and_every_annotation_file_is_pinned():
    for card in CARDS.values():
        assert "http:" not in repr(card)
        assert all(file.git_sha1 or file.sha256 for file in card.downloads)
        assert all(release.preset in PRESETS for release in card.releases.values())
