"""The site on a local server, for the tests that use a browser.

No test goes to the public Pyodide: a second local server stands in for it. Both serve the copy that
.ci/install-pyodide puts in the environment.
"""

import hashlib
import json
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from minilee.commands.cli import main

PYODIDE = Path(sys.prefix) / "pyodide"


class Server(ThreadingHTTPServer):
    """A static server, which notes what it is asked for, and can be made to go wrong."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), partial(Handler, directory=folder))
        self.address = f"http://127.0.0.1:{self.server_port}/"
        self.reset()

    def reset(self):
        self.asked = []
        self.down = False
        self.plain_text = False  # whether it knows no media types
        self.replaced = {}  # for a path, the path that is sent in its place

    def handle_error(self, request, client):
        """A page that closes breaks off its downloads, and that is no error."""


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.path = self.server.replaced.get(self.path, self.path)
        return self.send_error(503) if self.server.down else super().do_GET()

    def guess_type(self, path):
        return "text/plain" if self.server.plain_text else super().guess_type(path)

    def end_headers(self):
        self.send_header("Access-Control-Allow-Origin", "*")
        if self.path.endswith(".json"):  # a test may replace the list of packages
            self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def log_message(self, *words):
        pass


@contextmanager
def serving(folder):
    with Server(folder) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def like_the_public_pyodide(folder):
    """There the list of packages has NumPy's true checksum, which the copy's list has not."""
    for path in PYODIDE.iterdir():
        (folder / path.name).symlink_to(path)
    listing = folder / "pyodide-lock.json"
    lock = json.loads(listing.read_bytes())
    numpy = lock["packages"]["numpy"]
    numpy["sha256"] = hashlib.sha256((PYODIDE / numpy["file_name"]).read_bytes()).hexdigest()
    listing.rename(folder / "other-checksum.json")
    listing.write_text(json.dumps(lock))
    return folder


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """Its addresses, `served` and `on_disk`, and its two servers, `own` and `public`."""
    from minilee.course.site import pages

    assert (PYODIDE / "pyodide.mjs").is_file(), f"run .ci/install-pyodide {sys.prefix}"
    version = json.loads((PYODIDE / "package.json").read_bytes())["version"]
    assert f"/v{version}/" in pages.PUBLIC_PYODIDE
    folder = tmp_path_factory.mktemp("web") / "our course"
    stand_in = like_the_public_pyodide(tmp_path_factory.mktemp("public"))
    with serving(stand_in) as public, serving(folder.parent) as own:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(pages, "PUBLIC_PYODIDE", public.address)
            assert main(["course", str(folder), "--html"]) == 0
        (folder / "pyodide").symlink_to(PYODIDE)
        yield SimpleNamespace(
            public=public,
            own=own,
            served=f"{own.address}our%20course/",
            on_disk=f"{folder.as_uri()}/",
        )
