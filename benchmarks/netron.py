"""Times Netron, served on loopback to a headless Chromium that can resolve no other host."""

import logging
import shutil
import time

import netron
from playwright.sync_api import sync_playwright

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def seconds_to_draw(path):
    """The clock starts with the browser and the server up, and the cookie notice answered."""
    logging.getLogger("netron").setLevel(logging.WARNING)
    host, port = netron.start(str(path), address=("127.0.0.1", 0), browse=False)
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    try:
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=chromium, args=FLAGS).new_page()
            url = f"http://{host}:{port}"
            page.context.add_cookies([{"name": "consent", "value": "1", "url": url}])
            began = time.perf_counter()
            page.goto(url)
            page.locator("body.default .node").first.wait_for(state="attached", timeout=120_000)
            return time.perf_counter() - began
    finally:
        netron.stop()
