"""Serves the site to this computer alone, from memory, for `minilee playground`."""

from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

# Not the computer's own table, which on some Windows machines calls a script plain text.
TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".mjs": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".wasm": "application/wasm",
    ".png": "image/png",
    ".svg": "image/svg+xml",
}


def pyodide_files(folder: Path) -> dict[str, Path]:
    """A local copy of Pyodide, by the paths at which the site looks for one."""
    if not (folder / "pyodide.mjs").is_file():
        raise ValueError(f"{folder} is not a copy of Pyodide: it has no file pyodide.mjs")
    return {f"pyodide/{path.name}": path for path in folder.iterdir() if path.is_file()}


def server(files: Mapping[str, bytes | Path], port: int) -> ThreadingHTTPServer:
    """It sends these files and no others. With port 0, the system picks a free one."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            name = unquote(urlsplit(self.path).path).removeprefix("/") or "index.html"
            if name not in files:
                return self.send_error(HTTPStatus.NOT_FOUND)
            found = files[name]
            content = found if isinstance(found, bytes) else found.read_bytes()
            media_type = TYPES.get(PurePosixPath(name).suffix, "application/octet-stream")
            with suppress(ConnectionError):  # a page that closes breaks off its downloads
                self.send_response(HTTPStatus.OK)
                self.send_header("Content-Type", media_type)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

        def log_message(self, format: str, *values: Any) -> None:
            pass

    return ThreadingHTTPServer(("127.0.0.1", port), Handler)
