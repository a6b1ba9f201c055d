import hashlib
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from msgspec import structs

from fpad_bench.data import download
from fpad_bench.data.annotations.reading import read_annotations
from fpad_bench.data.cards import CARDS, Download

CONTENT = b'{"database": {"a": {"annotations": [{"segment": [1, 2], "label": "x"}]}}}'
GIT_SHA1 = hashlib.sha1(b"blob %d\0" % len(CONTENT) + CONTENT).hexdigest()


@pytest.fixture
def get(tmp_path, monkeypatch, cli):
    """Run `data download` with the card's addresses replaced by a local server's."""
    served = tmp_path / "served"
    served.mkdir()
    (served / "a.json").write_bytes(CONTENT)
    (served / "page.zip").write_text("<html>Moved</html>")
    with zipfile.ZipFile(served / "t.zip", "w") as archive:
        archive.writestr("annotation/Diving_test.txt", "b 1 2\nb 3 4\n")
        archive.writestr("../../../../Ambiguous_test.txt", "b 5 6\n")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def run(*files):
        address = f"http://127.0.0.1:{server.server_port}"
        downloads = tuple(Download(f"{address}/{name}", *checks) for name, *checks in files)
        monkeypatch.setitem(CARDS, "local", structs.replace(CARDS["thumos14"], downloads=downloads))
        return cli("data", "download", "local", "--data", tmp_path / "root")

    yield run
    server.shutdown()
    server.server_close()


def test_download_verifies_unpacks_and_never_replaces(get, tmp_path):
    status, out, err = get(("a.json", GIT_SHA1), ("t.zip", None, 2))
    folder = tmp_path / "root" / "local" / "annotations"
    assert status == 0 and "Features: put in" in out and "Downloading" in err
    assert {name: len(v.instances) for name, v in read_annotations(folder).items()} == {
        "a": 1,
        "b": 3,
    }
    assert list(tmp_path.rglob("Ambiguous*")) == [folder / "t" / "Ambiguous_test.txt"]
    status, out, err = get(("a.json", GIT_SHA1))
    assert (status, out.split()[0], err) == (0, "Kept", "")


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (("a.json", "0" * 40), "checksum"),
        (("t.zip", None, 3), "holds 2 instances"),
        (("page.zip", None, 2), "not a zip file"),
        (("gone.zip", None, 2), "404"),
    ],
)
def test_a_failed_download_leaves_nothing(get, tmp_path, second, message):
    status, _, err = get(("a.json", GIT_SHA1), second)
    assert status == 2 and message in err and "Nothing was saved" in err
    assert not list((tmp_path / "root" / "local").iterdir())


def test_an_oversized_download_is_stopped(get, monkeypatch):
    monkeypatch.setattr(download, "MAX_DOWNLOAD_BYTES", 10)
    status, _, err = get(("a.json", GIT_SHA1))
    assert status == 2 and "larger than the limit" in err
