"""The page in Chromium at phone size, and its server's rules. Everything is on loopback."""

import http.client
import json
import stat

import pytest
from playwright.sync_api import expect

from fielddaemon.errors import UserError
from fielddaemon.station.settings.sections import WebSettings
from tests.app.station.browser import phone, tap
from tests.app.station.rig import listening, table, until, write_config
from tests.support import free_port, succeeds

MARKUP = "<img src=x onerror=alert(1)>"
JSON = {"Content-Type": "application/json"}


@pytest.fixture
def port():
    return free_port()


def call(port, path, headers, command=None):
    link = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    try:
        link.request("POST" if command else "GET", path, command and json.dumps(command), headers)
        return link.getresponse().status
    finally:
        link.close()


def test_a_morning_on_the_phone(bench, simulator, spad_model, six_species, port):
    (bench.folder / "list.csv").write_text(f"sample_id\n{MARKUP}\nB\nC\nD\nE\n")
    settings = f'[measuring]\nsample_list = "list.csv"\n[web]\nport = {port}\nalways_token = true\n'
    bench.launch(write_config(bench.folder, simulator.port, models=[spad_model], state_dir=".", more=settings))
    paired = succeeds("ctl", "--config", bench.config, "page")
    assert "█" in paired.stderr
    leaf = six_species.reflectance[3]

    with phone() as page:

        def sound():
            return tuple(page.evaluate("heard.splice(0)"))

        page.goto(f"http://127.0.0.1:{port}/")
        expect(page.locator("#verdict")).to_contain_text("not paired")
        page.goto(paired.stdout.strip())
        expect(page.locator("#step-name")).to_have_text("Take reference")
        assert "#" not in page.url
        tap(page, "#step", "good for 10 min")
        sound()

        simulator.show("empty")
        tap(page, "#step", "The clip looks empty")
        sounds = {sound()}
        simulator.show("half", leaf)
        tap(page, "#step", "seems not to fill the clip")
        sounds.add(sound())
        tap(page, "#undo", "withdrawn")
        expect(page.locator("#latest")).to_be_hidden()
        sound()
        simulator.show("leaf", leaf)
        tap(page, "#step", f"Accepted: {MARKUP}")
        assert len((sounds | {sound()}) - {()}) == 3
        assert page.locator("img").count() == 0
        assert float(page.locator("#values b").inner_text()) == pytest.approx(bench.column("pred_spad")[0], abs=0.5)
        expect(page.locator("#plot canvas")).to_be_visible()
        expect(page.locator("#progress")).to_have_text("1 of 5")
        button = page.locator("#step").bounding_box()
        assert button["height"] > 120
        assert 750 < button["y"] + button["height"] <= 780
        assert page.evaluate("document.documentElement.scrollWidth") == 390

        page.tap("#meter")
        for key in "41←2.5":
            page.get_by_role("button", name=key, exact=True).tap()
        tap(page, "#sheet-ok", "42.5 SPAD")
        expect(page.locator("#agreement")).to_contain_text("n = 1")

        tap(page, "#skip", "Next is C")
        for keys, name in ("\n", "C"), ("E\n", "E"):  # a pedal, then a barcode reader
            page.wait_for_selector("body:not(.sending)")
            page.keyboard.type(keys)
            expect(page.locator("#verdict")).to_contain_text(f": {name}")
        page.locator("#recent li", has_text="C").get_by_role("button", name="Undo").first.tap()
        tap(page, "#sheet-ok", "C is withdrawn")

        # The answer to a command is lost, so the page sends it again.
        simulator.show("leaf", six_species.reflectance[4])
        page.route("**/command", lambda route: (route.fetch(), route.abort()), times=1)
        tap(page, "#step", ": B")  # which was skipped, and comes again after the last row
        with page.expect_download() as download:
            page.tap("#download")
        page.wait_for_selector("body:not(.sending)")
        day = [(row["sample_id"], row["meter_value"]) for row in table(download.value.path().read_text())]
        assert day == [(MARKUP, "42.5"), ("E", ""), ("B", "")]
        assert len(bench.rows()) == 3

        bench.clock.now = 590
        bench("operator", name="A")
        simulator.show("panel")
        tap(page, "#warnings button", "good for 10 min")

        page.context.set_offline(True)
        bench.launch(bench.config)
        bench.reference()
        expect(page.locator("#step-name")).to_have_text("No connection")
        page.context.set_offline(False)
        expect(page.locator("#step-name")).to_have_text("Measure")


def test_warming_up_positions_and_corrections_on_the_phone(bench, simulator, tobacco, port):
    settings = f"[measuring]\npositions = 3\n[web]\nport = {port}\n"
    config = write_config(bench.folder, simulator.port, state_dir=".", more=settings)
    config.write_text(config.read_text().replace("warmup_minutes = 0", ""))
    bench.launch(config)
    with phone() as page:
        page.goto(f"http://127.0.0.1:{port}/")
        expect(page.locator("#step-name")).to_contain_text("Warming up 14:")
        page.tap("#step")
        tap(page, "#sheet-ok", "good for 10 min")
        page.tap("#next")
        page.keyboard.type("plot-01")
        tap(page, "#sheet-ok", "Next is plot-01")
        for position, share in enumerate([1.25, 1, 1], 1):
            simulator.show("leaf", tobacco.reflectance[0] * share)
            tap(page, "#step", f"position {position}")
        tap(page, "#warnings button", "Accepted: plot-01, position 1")
        page.tap("#recent .sample")
        page.get_by_role("button", name="Relabel").tap()
        page.keyboard.type("plot-02")
        tap(page, "#sheet-ok", "plot-01 is now plot-02")
        expect(page.locator("#next-id")).to_have_text("plot-03")
    assert bench.column("sample_id", "flags", "positions") == [("plot-02", "", 3)]


def test_other_sites_cannot_drive_it(bench, port):
    bench.start(f"[web]\nport = {port}\n")
    measure = {"command": "measure"}
    assert call(port, "/command", JSON | {"Origin": "http://other.example"}, measure) == 403
    assert call(port, "/command", JSON | {"Origin": "null"}, measure) == 403
    assert call(port, "/state", {"Host": f"other.example:{port}"}) == 403
    assert call(port, "/day.csv", {"Sec-Fetch-Site": "cross-site"}) == 403
    assert call(port, "/command", {"Content-Type": "text/plain"}, measure) == 400
    assert call(port, "/command", JSON, {"command": "load", "path": "x"}) == 400
    assert call(port, "/../journal.sqlite", {}) == 404
    assert [call(port, path, {}) for path in ("/spectrum?id=none", "/sample?id=none", "/list?start=0")] == [400] * 3
    assert call(port, "/command", JSON | {"Origin": f"http://127.0.0.1:{port}"}, measure) == 202
    assert (result := bench.measure())["seq"] == 2
    assert call(port, f"/sample?id={result['id']}", {}) == call(port, "/list", {}) == 200
    bench.close()
    until(lambda: not listening(port))


def test_the_token_guards_all_but_the_page_s_own_files(bench, port):
    bench.start(f"[web]\nport = {port}\nalways_token = true\n")
    file = bench.folder / "web-token"
    assert not file.stat().st_mode & stat.S_IRWXO
    for path, command in ("/state", None), ("/day.csv", None), ("/spectrum", None), ("/command", {"command": "skip"}):
        for wrong in {}, {"Authorization": "Bearer "}, {"Authorization": "Bearer é"}:
            assert call(port, path, JSON | wrong, command) == 403
    assert call(port, "/", {}) == call(port, "/state", {"Authorization": f"Bearer {file.read_text()}"}) == 200
    assert file.read_text() not in bench.status.to_json()


@pytest.mark.parametrize(
    ("host", "needed"),
    [("127.0.0.1", False), ("::1", False), ("localhost", False), ("0.0.0.0", True), ("::", True), ("pi.local", True)],
)
def test_beyond_loopback_a_token_is_needed(host, needed):
    assert WebSettings(host=host).needs_token == needed  # only the setting: nothing is bound


def test_a_port_in_use_gives_one_sentence(bench, simulator):
    with pytest.raises(UserError, match="choose another host or port"):
        bench.start(f"[web]\nport = {simulator.port}\n")
