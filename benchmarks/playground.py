"""Time the playground in Chromium, as a reader meets it: each preset, trained live.

    python benchmarks/playground.py PYODIDE_DIR

It needs the `teaching` and `browser` extras, and chromium on the PATH. It uses no network.
"""

import shutil
import sys
import threading
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from minilee.course.playground.learners import EPOCHS
from minilee.course.playground.server import pyodide_files, server
from minilee.course.playground.settings import PRESETS
from minilee.course.site import pages


def time_presets(page) -> None:
    print(f"{'preset':<12} {'shown after':>12} {'learned after':>14} {'pictures a second':>18}")
    for name in PRESETS:
        page.evaluate("() => { window.before = Playground.view.run; }")
        start = time.perf_counter()
        page.dispatch_event(f"[data-preset={name}]", "click")
        page.wait_for_function("Playground.view.run !== before", polling=10)
        shown = time.perf_counter() - start
        page.wait_for_function("Playground.player.isOver", polling=100)
        learned = time.perf_counter() - start
        print(f"{name:<12} {shown:>10.2f} s {learned:>12.1f} s {EPOCHS / learned:>18.1f}")


def main(pyodide: Path) -> None:
    files = pyodide_files(pyodide) | pages.files()
    with server(files, 0) as serving, sync_playwright() as playwright:
        threading.Thread(target=serving.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.set_default_timeout(180_000)
        start = time.perf_counter()
        page.goto(f"http://127.0.0.1:{serving.server_port}/playground.html")
        page.wait_for_function("Playground.runs.isReady()", polling=100)
        print(f"Python was ready after {time.perf_counter() - start:.1f} s")
        time_presets(page)
        serving.shutdown()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
