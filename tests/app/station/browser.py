"""Chromium as a phone."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.app.station.rig import PATIENCE_S

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# Notes the pitch of each note that the page plays.
_EAR = """
window.heard = [];
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (at) { heard.push(this.frequency.value); start.call(this, at); };
"""


@contextmanager
def phone():
    """A page. A script error, or a request to anywhere but loopback, fails the test."""
    expect.set_options(timeout=1000 * PATIENCE_S)
    faults = []
    with sync_playwright() as playwright:
        program = shutil.which("chromium")
        assert program, "install chromium"
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET)
        page = browser.new_page(viewport={"width": 390, "height": 780}, is_mobile=True, has_touch=True)
        page.add_init_script(_EAR)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
        yield page
    assert not faults


def tap(page, target, then):
    """Tap, and wait for the verdict. The page takes two quick taps for one, so it is given time first."""
    page.wait_for_selector("body:not(.sending)")
    page.tap(target)
    expect(page.locator("#verdict")).to_contain_text(then)
