import errno
import os

import pytest

from minilee import LEERegressor
from minilee.util import files


def write(path):
    with files.atomic(path) as file:
        file.write(b"new")


@pytest.mark.parametrize("attempt", [write, files.check_writable])
@pytest.mark.parametrize("name", ["folder", "file/under", "x" * 300, "x" * 300 + "/under", "pipe"])
def test_an_error_names_the_users_file_and_leaves_nothing(attempt, name, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "file").touch()
    getattr(os, "mkfifo", os.mkdir)(tmp_path / "pipe")
    with pytest.raises(OSError, match="cannot write it") as raised:
        attempt(tmp_path / name)
    assert raised.value.filename == str(tmp_path / name) and ".minilee-" not in str(raised.value)
    assert sorted(os.listdir(tmp_path)) == ["file", "folder", "pipe"]


def test_a_check_makes_no_folder(tmp_path):
    files.check_writable(tmp_path / "a" / "b" / "c.csv")
    assert os.listdir(tmp_path) == []


@pytest.mark.filterwarnings("ignore")
def test_a_full_disk_keeps_the_old_model_and_names_it(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    model = LEERegressor(epochs=1, engine="numpy", hidden=()).fit(list("abab"), [1, 2, 1, 2])
    (path := tmp_path / "old.minilee").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left.*old\.minilee"):
        model.save(path)
    assert path.read_bytes() == b"old" and os.listdir(tmp_path) == ["old.minilee"]


@pytest.mark.parametrize("error", [KeyboardInterrupt, PermissionError])
@pytest.mark.parametrize("step", range(7))
def test_files_are_replaced_together_or_not_at_all(step, error, tmp_path, monkeypatch):
    """Two drafts reach the disk, three old files step aside, and two new ones take their names."""
    old = {tmp_path / name: name.encode() for name in ("a", "b", "outdated", "own")}
    for path, content in old.items():
        path.write_bytes(content)
    new, steps = dict.fromkeys(list(old)[:2], b"new"), iter(range(100))

    def failing(real):
        def call(*arguments):
            if next(steps) == step:
                raise error
            real(*arguments)

        return call

    monkeypatch.setattr(os, "fsync", failing(os.fsync))
    monkeypatch.setattr(os, "replace", failing(os.replace))
    with pytest.raises((KeyboardInterrupt, OSError)):
        files.write_together(new, [tmp_path / "outdated"])
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == old
    files.write_together(new, [tmp_path / "outdated"])
    assert {a: a.read_bytes() for a in tmp_path.iterdir()} == new | {tmp_path / "own": b"own"}


def test_a_folder_that_refuses_is_asked_once(tmp_path, monkeypatch):
    """On Windows `os.access` passes such a folder, and `tempfile` then tries name after name."""
    asked = []

    def refuse(path, *mode):
        asked.append(path)
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(os, "mkdir", refuse)
    monkeypatch.setattr("tempfile.mkdtemp", None)
    with pytest.raises(OSError, match="cannot write it: Access is denied"):
        files.check_writable(tmp_path / "out" / "a.csv")
    assert len(asked) == 1
