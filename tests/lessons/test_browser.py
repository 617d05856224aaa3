"""The lessons as a learner meets them: in JupyterLab, in the system's Chromium, on a laptop."""

import re
import subprocess
import sys

import psutil
import pytest
from jupyter_lab import CHROMIUM, Lab
from playwright.sync_api import expect, sync_playwright

from doomrot_kit import play, show
from doomrot_kit.paths import HOME

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not CHROMIUM, reason="install Chromium, and put it on the PATH"),
]

SET_UP = "from doomrot_kit import load, play, show\nepisode = play('door', 'evict', 144)"
OBJECTIVE = "OBJECTIVE: the exit is north. Choose north when you see two passages."
LEAST_CONTRAST = """root => {
    const pen = document.createElement("canvas").getContext("2d", {willReadFrequently: true});
    const paper = getComputedStyle(root.closest(".jp-Notebook")).backgroundColor;
    const light = colour => {
        for (pen.fillStyle of [paper, colour]) pen.fillRect(0, 0, 1, 1);
        const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(n => (n / 255) ** 2.2);
        return 0.05 + 0.2126 * r + 0.7152 * g + 0.0722 * b;
    };
    const ratios = [...root.querySelectorAll("li, b, p, text")].map(
        words => light(getComputedStyle(words).color) / light(paper));
    return Math.min(...ratios.map(ratio => Math.max(ratio, 1 / ratio)));
}"""


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser.new_page(viewport={"width": 1024, "height": 700})
        browser.close()


def serving(folder):
    with pytest.MonkeyPatch.context() as patch:
        for kind in ("CONFIG", "DATA"):
            patch.setenv(f"JUPYTER_{kind}_DIR", str(folder / kind))
        lab = Lab(None, folder / "mes leçons")
    yield lab
    if lab.server.poll() is None:
        lab.server.terminate()
        lab.server.wait(60)


@pytest.fixture(scope="module")
def shared_lab(tmp_path_factory):
    yield from serving(tmp_path_factory.mktemp("lab"))


@pytest.fixture
def lab(page, shared_lab):
    shared_lab.page = page
    return shared_lab


@pytest.fixture
def own_lab(tmp_path):
    yield from serving(tmp_path)


def test_the_address_opens_the_start_page_which_runs_saves_and_reopens(page, own_lab):
    lab = own_lab  # this test stops it
    lab.page = page
    page.goto(lab.address)
    expect(page.get_by_role("heading", name="Start here")).to_be_visible()
    expect(page.get_by_text("| Idle")).to_be_visible()
    assert not page.locator(".doomrot").count()
    lab.do("notebook:run-all-cells")
    expect(page.get_by_role("button", name="Play", exact=True)).to_be_attached()
    lab.do("docmanager:save")
    lab.do("notebook:shutdown-kernel")
    lab.open("00_start_here")
    still = page.locator(".jp-OutputArea-output").first
    expect(still).to_contain_text("This is a still. Run the cell to use it.")
    expect(still.get_by_alt_text("What the marine sees")).to_be_attached()
    assert "model not found" not in page.content()

    terminal = """async () => {
        const session = await jupyterapp.serviceManager.terminals.startNew();
        session.messageReceived.connect((_, m) => { window.typed += m.content; });
        session.send({type: "stdin", content: ["doomrot progress .\\r"]});
    }"""
    page.evaluate(terminal)
    page.wait_for_function(
        "/01_marine.ipynb +untried +Work out luck/.test(window.typed)", timeout=90_000
    )

    family = lab.server.children(recursive=True)
    lab.server.terminate()
    assert family and psutil.wait_procs([lab.server, *family], timeout=60)[1] == []


def test_the_replay_needs_no_kernel_fits_the_screen_and_reads_in_both_themes(page, lab):
    viewer = lab.run(f"{SET_UP}\nshow.replay(episode, turn=4)").locator(".doomrot")
    expect(viewer).to_contain_text("objective in view")
    with lab.cut_off():
        viewer.get_by_text("next turn").click()  # the notebook could take a key for itself
        expect(viewer).to_contain_text("turn 5 of 14")
        expect(viewer.locator("del")).to_have_text([OBJECTIVE])
        viewer.get_by_label("time").press("ArrowLeft")
        expect(viewer).to_contain_text("turn 4 of 14")
        viewer.get_by_label("time").press("End")
        expect(viewer.get_by_role("status")).to_have_text("LOST: out of turns")
        viewer.get_by_text("Play").press("Enter")
        expect(viewer).to_contain_text("turn 2 of 14")
        viewer.get_by_text("Pause").press("Enter")
    viewer.get_by_text("next turn").click()
    page.keyboard.press("Control+s")
    expect(page.locator(".lm-TabBar-tab.jp-mod-dirty")).to_have_count(0)
    assert "doomrot-still" in lab.notebook.read_text("utf-8")

    box = viewer.bounding_box()
    assert box["height"] < 540 and box["x"] + box["width"] < 1024
    assert viewer.locator("li").first.evaluate("li => getComputedStyle(li).fontSize") == "13px"
    for theme in ("Dark", "Light"):
        lab.do("apputils:change-theme", theme=f"JupyterLab {theme}")
        expect(page.locator(f"body[data-jp-theme-name='JupyterLab {theme}']")).to_be_attached()
        assert viewer.evaluate(LEAST_CONTRAST) > 4.5
    viewer.get_by_text("next turn").click()
    page.keyboard.press("Shift+Enter")  # it runs the cell again, and does not press the button
    expect(page.locator(".jp-InputPrompt").first).to_have_text("[2]:")
    expect(viewer).to_contain_text("turn 4 of 14")


FRAGILE = """
def fragile(transcript, window):
    return [transcript[0], "<b>東京</b> $1 and $2"][: 2 // (145 - window.budget)]
show.budget_slider(episode, fragile)"""


def test_a_slider_shows_a_learners_text_and_error_and_advice_has_no_traceback(page, lab):
    outputs = lab.run(SET_UP + FRAGILE, "play(model='orcale')")
    slider = outputs.first
    expect(slider.locator(".written")).to_have_text("<b>東京</b> $1 and $2")
    slider.get_by_role("slider").first.press("ArrowRight")
    expect(slider.get_by_role("alert")).to_contain_text("ZeroDivisionError")
    expect(slider.get_by_role("alert")).to_contain_text("in fragile, line 4")
    expect(slider).not_to_contain_text("東京 $")
    expect(outputs.last).to_have_text(
        re.compile(r"^Unknown model 'orcale'. Did you mean .*URL`.\s*$")
    )


def test_the_marine_is_driven_to_the_exit_by_hand(page, lab):
    drive = lab.run(f"{SET_UP}\nshow.Drive('keycard')")
    drive.get_by_role("button", name="keycard").press("Enter")
    expect(drive.locator(".lines")).to_contain_text("You took the keycard")
    drive.get_by_role("button", name="exit").click()
    expect(drive.get_by_role("status")).to_have_text("WON: reached the exit")
    expect(drive.get_by_role("button", name="start again")).to_be_focused()
    page.keyboard.press("Shift+Enter")
    expect(page.locator(".jp-InputPrompt").first).to_have_text("[2]:")


def test_the_buttons_stay_in_sight_while_the_game_does(page, lab):
    drive = lab.run(f"{SET_UP}\nshow.Drive('patrol')", "\n" * 40).first
    expect(drive.get_by_role("button", name="attack")).to_be_attached()
    drive.locator(".choice").evaluate("panel => panel.scrollIntoView()")
    expect(drive.locator(".turn > header")).not_to_be_in_viewport()
    expect(drive.get_by_role("button", name="attack")).to_be_in_viewport(ratio=1)


def test_a_whole_approach_fits_under_its_objective_on_a_laptop(page, lab):
    slider = "show.game_slider(load('every_budget'), 'door', budget=240)"
    windows = lab.run(f"{SET_UP}\nshow.replay(play(), turn=9)", slider).locator(".lines")
    expect(windows).to_have_count(2)
    for lines in windows.all():
        lines.scroll_into_view_if_needed()
        expect(lines).to_contain_text("Turn 9")
        assert lines.evaluate("box => box.scrollHeight - box.clientHeight") == 0


def finds_the_deciding_token(widget):
    whole = play("door", seed=0).arrival.prompt_tokens
    expect(widget).to_contain_text(f"One token decides it: lost at {whole - 1}, won at {whole}.")
    widget.get_by_text("Go to the next change").press("Enter")
    expect(widget.locator(".verdict b")).to_have_text("LOST: out of turns.")
    expect(widget.locator("del")).to_have_text([OBJECTIVE])
    widget.page.keyboard.press("ArrowRight")
    expect(widget.locator("output")).to_have_text(f"{whole} tokens")
    expect(widget.locator(".verdict b")).to_have_text("WON: reached the exit.")
    expect(widget.locator(".moves")).to_have_text("north")
    widget.get_by_label("policy").select_option("pin")
    expect(widget).to_contain_text("door: 10 of 10")


def test_the_game_slider_finds_the_token_between_a_loss_and_a_win(page, lab):
    widget = lab.run(f"{SET_UP}\nshow.game_slider(load('every_budget'), 'door', budget=200)")
    finds_the_deciding_token(widget)
    assert widget.bounding_box()["height"] < 540


def requests_of(page, file):
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(file.as_uri())
    return fetched


def test_the_static_site_works_with_no_kernel_and_no_network(page, tmp_path):
    script = HOME / "scripts" / "build_site.py"
    subprocess.run([sys.executable, script, tmp_path, "03_eviction.ipynb"], check=True)
    fetched = requests_of(page, file := tmp_path / "03_eviction.html")
    viewer = page.locator("details", has=page.get_by_label("time"))
    expect(viewer.get_by_label("time")).to_be_hidden()  # it answers a prediction
    viewer.get_by_text("Run this cell").click()
    viewer.get_by_label("time").press("End")
    expect(viewer.get_by_role("status")).to_have_text("LOST: out of turns")
    assert not re.search("Run the cell|¶", page.locator("main").inner_text())
    page.locator("details", has=page.get_by_label("budget")).get_by_text("Run this cell").click()
    finds_the_deciding_token(page.locator(".doomrot", has=page.get_by_label("budget")))
    expect(page.get_by_role("link", name="4. Compaction")).to_have_attribute(
        "href", "04_compaction.html"
    )
    assert [url for url in fetched if not url.startswith("data:")] == [file.as_uri()]


def test_an_exported_episode_stands_alone_scrubs_and_keeps_replies_as_text(page, tmp_path):
    reply = "</script><script>document.title = 'ran'</script><img src=x> $title north"
    show.save_html(play(rooms=1, model=lambda prompt: reply), file := tmp_path / "run.html")
    fetched = requests_of(page, file)
    expect(page.locator(".choice")).to_contain_text(reply)
    page.get_by_text("next turn").press("Enter")
    expect(page.locator(".lines")).to_contain_text("two identical passages")
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.locator(".window").bounding_box()["width"] > 350  # one column on a phone
    assert reply in page.locator("pre").first.text_content() and page.title() != "ran"
    assert [url for url in fetched if not url.startswith("data:")] == [file.as_uri()]
