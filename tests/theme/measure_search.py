"""Time search from each key to the next painted frame, on 1,000 generated posts.

python tests/theme/measure_search.py
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

sys.path.insert(0, str(Path(__file__).parent.parent / "benchmarks"))
import blogs

QUERIES = ("gradient descent", "梯度下降的学习率", "the model loss", "e t a o i n", "zzzqx")
STOPWATCH = """() => {
    window.times = [];
    addEventListener("input", ({ timeStamp }) => {
        requestAnimationFrame(() => setTimeout(() => times.push(performance.now() - timeStamp)));
    });
}"""


def key_times(page, public):
    page.route("**", lambda route: route.fulfill(path=public / urlsplit(route.request.url).path[1:]))
    page.goto("https://notes.test/index.html")
    page.keyboard.press("/")
    page.keyboard.insert_text("e")
    expect(page.get_by_role("status")).to_have_text("1000 results", timeout=60_000)
    page.evaluate(STOPWATCH)
    for query in QUERIES:
        page.get_by_role("combobox").select_text()
        for key in query:
            page.keyboard.insert_text(key)
            page.wait_for_timeout(150)
    return page.evaluate("times")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        blogs.write_notes(folder, 1000)
        subprocess.run([sys.executable, "-m", "mlblog", "build"], cwd=folder, check=True)
        browser = playwright.chromium.launch(
            executable_path=os.getenv("CHROMIUM") or shutil.which("chromium")
        )
        times = key_times(browser.new_page(), Path(folder, "public"))
    print(f"{len(times)} keys: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")
