"""Times Netron, served on loopback to a headless Chromium that can resolve no other host."""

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
    """The browser and the server are up before the clock starts."""
    host, port = netron.start(str(path), address=("127.0.0.1", 0), browse=False)
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    try:
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=chromium, args=FLAGS).new_page()
            began = time.perf_counter()
            page.goto(f"http://{host}:{port}")
            question, drawn = page.locator("#message-button"), page.locator("body.default .node")
            while not drawn.count():
                assert time.perf_counter() - began < 60, "Netron drew nothing."
                if question.is_visible():
                    question.click()
                time.sleep(0.05)
            return time.perf_counter() - began
    finally:
        netron.stop()
