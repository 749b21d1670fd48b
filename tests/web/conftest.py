import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import ROOT

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PATIENCE_MS = 180_000


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The built page, below a sub-path of what is served."""
    if not shutil.which("npm"):
        pytest.skip("needs npm")
    folder = tmp_path_factory.mktemp("host") / "tools" / "doctor"
    subprocess.run([sys.executable, ROOT / "web" / "build.py", "--build", folder], check=True)
    return folder


@pytest.fixture(scope="session")
def server(site):
    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            made.requests.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=site.parents[1])) as made:
        made.requests, made.url = [], f"http://127.0.0.1:{made.server_port}/tools/doctor/"
        threading.Thread(target=made.serve_forever, daemon=True).start()
        yield made
        made.shutdown()


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("needs Chromium")
    with api.sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_context(
            permissions=["clipboard-read", "clipboard-write"]
        )
        context.set_default_timeout(PATIENCE_MS)
        yield context


@pytest.fixture(scope="module")
def page(browser, server):
    """One loaded page for all tests, as a user keeps one tab. `page.problems` lists its script errors."""
    page = browser.new_page()
    page.problems = []
    page.on("pageerror", lambda error: page.problems.append(error))
    page.goto(server.url)
    page.wait_for_selector("body[data-state=ready]")
    assert page.text_content("#message") == ""
    yield page
    assert page.problems == []
