"""The page's download, its start, and its time on 10 MB logs against the command's. Needs Chromium and Playwright.

python benchmarks/page.py [LOG ...]
"""

import gzip
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

ROOT = Path(__file__).resolve().parents[1]
DOCTOR = Path(sys.executable).with_name("nccl-doctor")
MAX_MEGABYTES, MAX_RATIO, RUNS = 10, 10, 3


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


def measure(page: Page, address: str, log: Path) -> tuple[float, float, float]:
    """Returns the seconds to load the page, to diagnose the log there, and to do so with the command."""
    started = time.perf_counter()
    page.goto(address)
    page.wait_for_selector("body[data-state=ready]")
    loaded = time.perf_counter()
    page.set_input_files("#files", log)
    heading = page.text_content("#result h2") or ""
    answered = time.perf_counter()
    report = subprocess.run([DOCTOR, "parse", log], capture_output=True, text=True).stdout
    if heading.split(" ", 1)[1] not in " ".join(report.split()):
        sys.exit(f"The page and the command disagree on {log}.")
    return loaded - started, answered - loaded, time.perf_counter() - answered


def main(scratch: Path) -> int:
    site, logs = scratch / "site", [Path(name) for name in sys.argv[1:]]
    subprocess.run([sys.executable, ROOT / "web/build.py", "--build", site], check=True)
    files = [path for path in site.rglob("*") if path.is_file() and path.parent.name != "rules"]
    megabytes = sum(len(gzip.compress(path.read_bytes(), 6)) for path in files) / 1e6
    print(f"Download: {megabytes:.1f} MB compressed (bound {MAX_MEGABYTES})")
    if not logs:
        logs = [scratch / "big.log"]
        subprocess.run([sys.executable, ROOT / "benchmarks/make_big_log.py", logs[0], "--megabytes", "10"], check=True)
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=site))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    ratios = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.set_default_timeout(300_000)
        for log in logs:
            runs = [measure(page, f"http://127.0.0.1:{server.server_port}/", log) for _ in range(RUNS)]
            ready, own, command = map(statistics.median, zip(*runs, strict=True))
            ratios.append(own / command)
            print(f"{log.name}: ready in {ready:.1f} s; {own:.2f} s against {command:.2f} s: {ratios[-1]:.1f} times")
    return int(megabytes > MAX_MEGABYTES or max(ratios) > MAX_RATIO)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(folder)))
