"""Make docs/playground.gif, the README's animation, from the playground's first recorded run.

    python benchmarks/animation.py

It needs the `teaching` and `browser` extras, and chromium on the PATH. It uses no network.
"""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from minilee.course.playground.learners import EPOCHS
from minilee.course.site import pages

GIF = Path(__file__).parents[1] / "docs" / "playground.gif"
SHOWN = [*range(25), *range(25, EPOCHS + 1, 5)]  # the later epochs change little
MILLISECONDS = 160
LAST_MILLISECONDS = 4000
HIDDEN = ".origin, .transport button, .pointer { display: none !important; }"  # a GIF has no input


def screenshots(folder: Path) -> list[Image.Image]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        size = {"width": 1280, "height": 720}
        page = browser.new_page(viewport=size, offline=True, reduced_motion="reduce")
        page.goto((folder / "playground.html").as_uri())
        page.add_style_tag(content=HIDDEN)
        page.wait_for_selector(".winner")
        bench = page.locator(".bench").bounding_box()
        square = page.locator(".square").bounding_box()
        margin = 8
        clip = {
            "x": bench["x"] - margin,
            "y": bench["y"] - margin,
            "width": square["x"] + square["width"] - bench["x"] + 2 * margin,
            "height": bench["height"] + 2 * margin,
        }
        pictures = []
        for epoch in SHOWN:
            page.evaluate("(epoch) => Playground.player.seek(epoch)", epoch)
            pictures.append(Image.open(io.BytesIO(page.screenshot(clip=clip))).convert("RGB"))
        return pictures


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in pages.files().items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        pictures = screenshots(Path(folder))

    # With one palette for all frames, the file holds only what changes between them.
    palette = pictures[-1].quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)
    frames = [picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures]
    durations = [MILLISECONDS] * (len(frames) - 1) + [LAST_MILLISECONDS]
    frames[0].save(GIF, save_all=True, append_images=frames[1:], duration=durations, loop=0)
    print(f"Wrote {GIF}: {len(frames)} frames, {GIF.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
