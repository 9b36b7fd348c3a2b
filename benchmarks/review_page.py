"""Times a review page in headless Chromium: opening it, and each key until its frame is drawn.

python -m benchmarks scaling --only large-project
cu2cl diff build/benchmarks/scaling/large-project-298/opencl --html review.html
python benchmarks/review_page.py review.html
"""

import argparse
import shutil
import statistics
from pathlib import Path

from playwright.sync_api import sync_playwright

QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
DRAWN = "await new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
OPEN = f"async () => {{ {DRAWN}; return performance.now(); }}"
PRESS = f"""async (key) => {{
    const start = performance.now();
    document.dispatchEvent(new KeyboardEvent("keydown", {{ key }}));
    {DRAWN};
    return performance.now() - start;
}}"""


def main() -> None:
    parser = argparse.ArgumentParser(description="Times a review page in headless Chromium.")
    parser.add_argument("page", type=Path)
    path = parser.parse_args().page.resolve()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.goto(path.as_uri())
        print(f"{path.stat().st_size / 1e6:.1f} MB, open in {page.evaluate(OPEN):.0f} ms")
        for title, key, count in [("change", "j", 1000), ("file", "]", 100), ("unfold", "f", 20)]:
            times = [page.evaluate(PRESS, key) for _ in range(count)]
            median, slow = statistics.median(times), statistics.quantiles(times, n=20)[-1]
            print(f"{title}: median {median:.0f} ms, 95th percentile {slow:.0f} ms")


if __name__ == "__main__":
    main()
