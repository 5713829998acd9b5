"""Measure `memkit browse` in Chromium: python tests/bench/page_speed.py FOLDER_OF_NOTES [--copies N]

The targets at 10,000 notes: written within 200 times `grep -rl`, usable within 2 s of opening, and a keystroke
answered within 100 ms. A keystroke is timed from the key to the frame after the list was redrawn.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

QUERIES = ("database migration", "the", "zzqxj", "error handling test")
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# For each key: the milliseconds until its first results are painted, and until its search has ended.
STOPWATCH = """() => {
  const painted = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  addEventListener("keydown", ({ timeStamp }) => window.lap = (async () => {
    await painted();
    const first = performance.now() - timeStamp;
    while (document.querySelector("#count").textContent.endsWith("…")) await painted();
    return [first, performance.now() - timeStamp];
  })());
}"""


def seconds(*command):
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=command[0] != "grep")
    return time.perf_counter() - start


def in_browser(path):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        openings, laps = [], []
        for _ in range(3):
            page = browser.new_page()
            start = time.perf_counter()
            page.goto(path.as_uri(), timeout=120_000)
            page.wait_for_selector(".row")
            openings.append(time.perf_counter() - start)
            page.evaluate(STOPWATCH)
            for query in QUERIES:
                page.fill("#q", "")
                for letter in query:
                    page.keyboard.press(letter)
                    laps.append(page.evaluate("window.lap"))
                    page.wait_for_timeout(len(laps) % 4 * 60)  # People type unevenly, and pauses start other work.
            page.close()
    print(f"usable after: median {statistics.median(openings):.2f} s, worst {max(openings):.2f} s")
    for name, times in zip(("keystroke answered", "search ended"), zip(*laps, strict=True), strict=True):
        median, high = statistics.median(times), statistics.quantiles(times, n=20)[-1]
        print(f"{name}: median {median:.0f} ms, 95th percentile {high:.0f} ms, worst {max(times):.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--copies", type=int, default=1, help="put the folder into the store this many times")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        notes, path = Path(home, ".claude/memory"), Path(home, "page.html")
        for copy in range(given.copies):
            shutil.copytree(given.folder, notes / str(copy))
        os.environ.update(HOME=home, CLAUDE_CONFIG_DIR=str(notes.parent))
        os.chdir(home)
        grep = statistics.median(seconds("grep", "-rl", "webhook", notes) for _ in range(5))
        print(f"{sum(1 for _ in notes.rglob('*.md')):,} notes; grep -rl takes {grep:.2f} s")
        for cache in ("cold", "warm"):
            took = seconds(sys.executable, "-m", "memkit", "browse", "--no-open", "--out", path)
            print(f"written, {cache} cache: {took:.1f} s, {took / grep:.0f} times grep, {path.stat().st_size >> 20} MB")
        in_browser(path)


if __name__ == "__main__":
    main()
