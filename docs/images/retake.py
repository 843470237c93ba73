"""Retakes the pictures of the playground in this folder: python docs/images/retake.py"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

FOLDER = Path(__file__).parent
SERVE = "import sys; from d2t.runtime.cli import main; sys.exit(main())"


def take_pictures(url: str) -> None:
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        chromium = os.environ.get("D2T_CHROMIUM") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])
        page = browser.new_page(viewport={"width": 1360, "height": 800}, device_scale_factor=1.5)
        page.goto(url)
        expect(page.locator("#texts li")).to_have_count(8)
        page.locator("#texts li").nth(1).locator(".value").nth(2).hover()
        page.screenshot(path=FOLDER / "playground-stitch.png", animations="disabled")

        page.set_viewport_size({"width": 1360, "height": 560})
        page.emulate_media(color_scheme="dark")
        page.click("#complete-tab")
        expect(page.locator("#table tbody tr")).to_have_count(8)
        page.fill("#prefix", "Lewes had the best year of all our shops. In total, the shops in the North sold")
        expect(page.locator("#ghost")).to_contain_text("85,550")
        page.screenshot(path=FOLDER / "playground-complete.png", animations="disabled", caret="initial")


if __name__ == "__main__":
    command = [sys.executable, "-c", SERVE, "http", "--playground", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            ready = re.search(r"http://[\d.]+:\d+", line := server.stderr.readline()) or sys.exit(line)
            take_pictures(ready[0])
        finally:
            server.terminate()
