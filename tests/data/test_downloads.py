import functools
import hashlib
import threading
import zipfile
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import pytest

from recbole_ggcf import InputError
from recbole_ggcf.data.downloads import SOURCES
from tests.helpers import pairs, read

CONTENTS = {
    "ml-1m": "1::10::5::978300760\n1::11::2::978300761\n2::11::3::978300762\n",
    "lastfm": "userID\tartistID\tweight\r\n1\t10\t99\r\n2\t11\t7\r\n",
}


@pytest.fixture
def publisher(tmp_path, monkeypatch):
    """A folder of small archives, served on loopback in place of the publishers'."""
    (folder := tmp_path / "publisher").mkdir()
    handler = functools.partial(SimpleHTTPRequestHandler, directory=folder)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        for name, text in CONTENTS.items():
            source, path = SOURCES[name], folder / f"{name}.zip"
            with zipfile.ZipFile(path, "w") as archive:
                archive.writestr(source.member, text)
            local = source._replace(
                url=f"http://127.0.0.1:{server.server_port}/{path.name}",
                checksum=f"md5:{hashlib.md5(path.read_bytes()).hexdigest()}",
            )
            monkeypatch.setitem(SOURCES, name, local)
        monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield folder
        server.shutdown()


@pytest.mark.parametrize("name", CONTENTS)
def test_a_set_is_downloaded_converted_and_kept(publisher, name):
    assert pairs(read(name)) == [("1", "10"), ("2", "11")]  # ml-1m keeps ratings from 3.
    (publisher / f"{name}.zip").unlink()
    assert len(read(name)) == 2


@pytest.mark.parametrize("name", CONTENTS)
def test_a_wrong_archive_is_refused(publisher, name, tmp_path):
    with zipfile.ZipFile(publisher / f"{name}.zip", "w") as archive:
        archive.writestr(SOURCES[name].member, CONTENTS[name] * 2)
    with pytest.raises(InputError, match=r"checksum is wrong|not the publisher's file"):
        read(name)
    assert not list(tmp_path.glob("dataset/*/*.inter"))


def test_offline_the_message_says_which_file_to_put_where(publisher, tmp_path):
    archive, place = (publisher / "ml-1m.zip").rename("kept"), tmp_path / "dataset/ml-1m/ml-1m.zip"
    with pytest.raises(InputError, match=f"Get {SOURCES['ml-1m'].url}, save it as {place}"):
        read("ml-1m")
    archive.rename(place)
    assert len(read("ml-1m")) == 2


def test_a_download_that_fails_once_is_tried_again(publisher, monkeypatch):
    archive = (publisher / "lastfm.zip").rename("away")
    comes_back = SimpleNamespace(sleep=lambda seconds: archive.rename(publisher / "lastfm.zip"))
    monkeypatch.setattr("pooch.core.time", comes_back)
    assert len(read("lastfm")) == 2
