import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

import tumordyn as td
from tumordyn.data import public

CONTENT = b"ID\tTime\tObservation\n1\t7\t50.5\n"
FILE = public.PublicFile("mice.txt", "lab/study", "abc123", hashlib.sha256(CONTENT).hexdigest())


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The path from which a loopback server answers for FILE."""
    path = tmp_path / "site/lab/study/abc123/data/mice.txt"
    path.parent.mkdir(parents=True)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(public, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("TUMORDYN_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("TUMORDYN_DATA", raising=False)
        yield path
        server.shutdown()


def test_a_download_is_made_once(served):
    served.write_bytes(CONTENT)
    assert FILE.fetch().read_bytes() == CONTENT
    served.unlink()
    assert FILE.fetch().read_bytes() == CONTENT


def test_an_altered_download_is_refused_and_not_kept(served, tmp_path):
    served.write_bytes(CONTENT + b"!")
    with pytest.raises(RuntimeError, match="SHA256"):
        FILE.fetch()
    assert not list((tmp_path / "cache/data").iterdir())


def test_a_failed_download_gives_the_other_route(served):
    with pytest.raises(RuntimeError, match=r"Could not download mice\.txt.*TUMORDYN_DATA"):
        FILE.fetch()


def test_a_local_folder_is_checked_too(served, tmp_path, monkeypatch):
    monkeypatch.setenv("TUMORDYN_DATA", str(tmp_path))
    with pytest.raises(ValueError, match="does not exist"):
        FILE.fetch()
    (tmp_path / FILE.name).write_bytes(b"other")
    with pytest.raises(ValueError, match="differs from the published file"):
        FILE.fetch()
    (tmp_path / FILE.name).write_bytes(CONTENT)
    assert FILE.fetch() == tmp_path / FILE.name


@pytest.mark.real
@pytest.mark.parametrize(("study", "patients"), [(1, 76), (2, 165), (3, 387), (4, 701), (5, 143)])
def test_every_patient_of_each_trial_is_read(study, patients):
    table = td.load_lesions(study)
    assert table.subject.nunique() == patients
    assert table["size"].min() == 5


@pytest.mark.real
def test_the_other_data_sets_have_their_published_sizes():
    for table, subjects, rows in [(td.load_prostate(), 68, 453), (td.load_xenografts(), 8, 159)]:
        assert (table.subject.nunique(), len(table)) == (subjects, rows)
    assert td.load_untreated_mice("breast").subject.nunique() == 66
    assert td.load_untreated_mice("lung").subject.nunique() == 20
