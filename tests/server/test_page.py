"""The playground in Chromium, against the real server."""

import os
import shutil
import tomllib

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = os.environ.get("D2T_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
MARKUP = "<img src=x onerror=window.ran=1>"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH, and D2T_CHROMIUM does not name it.")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser):
    """Every visit also checks that no script fails and that nothing is asked of another host."""
    pages, faults = [], []

    def open_page(server, tab="stitch", **options):
        pages.append(page := browser.new_page(**options))
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: server.url in request.url or faults.append(request.url))
        page.goto(f"{server.url}/#{tab}")
        return page

    yield open_page
    for page in pages:
        page.context.close()
    assert not faults


@pytest.fixture
def stitch(visit, playground):
    page = visit(playground)
    expect(page.locator("#texts li")).to_have_count(8)
    return page


@pytest.fixture
def complete(visit, playground):
    page = visit(playground, "complete")
    expect(page.locator("#table tbody tr")).to_have_count(8)
    return page


def drop(page, name, content):
    transfer = page.evaluate_handle(
        """([name, bytes]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], name));
            return transfer;
        }""",
        [name, list(content)],
    )
    page.dispatch_event("main", "drop", {"dataTransfer": transfer})


def edit(page, old, new):
    page.fill("#template", page.input_value("#template").replace(old, new))


def style(locator, *properties):
    return tuple(locator.evaluate("(e, names) => names.map(name => getComputedStyle(e)[name])", properties))


def test_stitch_opens_with_an_example_that_follows_the_template(stitch):
    first = stitch.locator("#texts li").first
    expect(first).to_contain_text("The Alder")
    looks = {style(first.locator(kind).first, "color") for kind in (".value", ".template", ".pinned")}
    assert len(looks) == 3
    first.locator(".value").first.hover()
    expect(stitch.locator("#records .lit")).to_have_text("Alder")

    edit(stitch, "The {name}", "Our {name}")
    expect(first).to_contain_text("Our Alder")
    stitch.reload()
    expect(first).to_contain_text("Our Alder")


def test_doubtful_joins_stand_out(stitch):
    def doubt_the_first(route):
        answer = route.fetch().json()
        for result in answer["results"]:
            for place, join in enumerate(result["joins"]):
                join["confidence"] = 0.99 if place else 0.2
        route.fulfill(json=answer)

    stitch.route("**/playground/preview", doubt_the_first)
    edit(stitch, "The {name}", "Our {name}")
    expect(stitch.locator("#texts li").first).to_contain_text("Our Alder")
    expect(stitch.locator("#tally")).to_have_text("8 texts · 8 doubtful joins")
    doubtful, sure = stitch.locator("#texts [role=button]").all()[:2]
    assert style(doubtful, "backgroundColor") != style(sure, "backgroundColor")


def test_a_template_error_shows_at_its_line_until_it_is_mended(stitch):
    edit(stitch, "{maker}", "{makr}")
    expect(stitch.locator("#template-problem")).to_contain_text("Did you mean 'Maker'?")
    expect(stitch.locator(".line.faulty")).to_have_text('maker = "by {makr}"')
    expect(stitch.locator("#texts.stale li")).to_have_count(8)
    edit(stitch, "{makr}", "{maker}")
    expect(stitch.locator(".faulty, .stale")).to_have_count(0)


def test_a_join_is_pinned_by_click_and_both_downloads_have_it(stitch):
    stitch.locator("#texts [role=button]").first.click()
    stitch.get_by_label("Wording").fill("is our new")
    stitch.get_by_role("button", name="Pin", exact=True).click()
    expect(stitch.locator("#texts li").nth(1)).to_contain_text("The Derwent is our new armchair")

    saved = {}
    for what in ("template", "texts"):
        with stitch.expect_download() as download:
            stitch.get_by_label(f"Download the {what}").click()
        saved[what] = download.value.path().read_text(encoding="utf-8")
    assert tomllib.loads(saved["template"])["joins"]["name > type"] == " is our new "
    assert saved["texts"].count(" is our new ") == 8


def test_a_join_is_pinned_and_unpinned_by_keyboard(stitch):
    stitch.focus("#save-texts")
    for key in ("Tab", "ArrowDown", "ArrowRight", "Enter"):
        stitch.keyboard.press(key)
    expect(stitch.locator("#pin-heading")).to_have_text("Between type and maker")
    stitch.keyboard.type("designed\n")
    focused = stitch.locator("#texts li").nth(1).locator(":focus")
    expect(focused).to_have_text("designed")

    stitch.keyboard.press("Enter")
    stitch.get_by_role("button", name="Unpin").press("Enter")
    expect(focused).not_to_contain_class("pinned")
    assert "designed" not in stitch.input_value("#template")


def test_new_data_gets_a_draft_but_never_replaces_what_was_written(stitch):
    drop(stitch, "pubs.csv", "Name;Town\r\nCafé Łódź;Leeds\r\n".encode("utf-16"))
    expect(stitch.locator("#texts li")).to_contain_text(["Café Łódź"])

    stitch.fill("#template", mine := '[units]\nname = "{name}"\ntown = "in {town}"')
    stitch.locator("#records").get_by_role("button", name="Paste or edit").click()
    stitch.keyboard.insert_text("Title\tAuthor\nEmma\tAusten\n")
    expect(stitch.locator("#template-problem")).to_contain_text("{name}")
    assert stitch.input_value("#template") == mine
    stitch.click("#draft")
    expect(stitch.locator("#texts li")).to_contain_text(["Emma"])

    drop(stitch, "broken.xlsx", b"PK\x03\x04")
    expect(stitch.locator("#records .problem")).to_contain_text("broken.xlsx")


def test_markup_in_data_and_templates_shows_as_text(stitch):
    content = f"Name,{MARKUP}\n😀{MARKUP},{MARKUP}\n".encode()
    drop(stitch, "page.toml", f'[units]\n"<b" = "{{name}}"\nrest = "{MARKUP}"'.encode())
    expect(stitch.locator("#template-colours")).to_contain_text(MARKUP)
    drop(stitch, f"{MARKUP}.csv", content)
    expect(stitch.locator("#texts .value")).to_have_text([f"😀{MARKUP}"])
    stitch.locator("#texts [role=button]").click()
    expect(stitch.locator("#pin-heading")).to_have_text("Between <b and rest")
    stitch.keyboard.press("Escape")

    stitch.click("#complete-tab")
    expect(stitch.locator("#table tbody tr")).to_have_count(8)
    drop(stitch, "table.csv", content)
    expect(stitch.locator("#table td").last).to_have_text(MARKUP)
    stitch.fill("#prefix", MARKUP)
    assert stitch.locator("main img, main b, dialog img, dialog b").count() == 0
    assert stitch.evaluate("window.ran") is None


def always_suggest(page):
    """So that the tests hold however sure the model is."""
    page.route(
        "**/v1/complete", lambda route: route.continue_(post_data=route.request.post_data_json | {"threshold": 0})
    )


def test_a_suggestion_cites_its_cells_and_tab_accepts_it(complete):
    always_suggest(complete)
    complete.fill("#prefix", prefix := "In total, the shops in the North sold")
    expect(complete.locator("#ghost")).to_contain_text("85,550")
    expect(complete.locator("#sources li").first).to_contain_text(
        "sum85,550the total of Loaves sold where Region is North"
    )
    assert {"48,200", "22,400", "14,950"} <= set(complete.locator("#table .lit").all_text_contents())
    assert style(complete.locator("#ghost"), "color") != style(complete.locator("#prefix"), "color")

    suggestion = complete.text_content("#ghost")
    complete.keyboard.press("Tab")
    expect(complete.locator("#prefix")).to_have_value(prefix + suggestion)
    expect(complete.locator("#prefix")).to_be_focused()


def test_escape_dismisses_a_suggestion_and_frees_tab(complete):
    always_suggest(complete)
    complete.fill("#prefix", "Ludlow opened in")
    expect(complete.locator("#ghost")).to_contain_text("2016")
    complete.keyboard.press("Escape")
    complete.keyboard.press("Tab")
    expect(complete.locator("#prefix")).not_to_be_focused()
    expect(complete.locator("#prefix")).to_have_value("Ludlow opened in")
    expect(complete.locator("#table .lit")).to_have_count(0)


def test_a_cited_row_far_down_is_brought_into_sight(complete):
    always_suggest(complete)
    rows = [f"Depot {n},{n}" for n in range(479)] + ["Leeds,98765"]
    drop(complete, "long.csv", "\n".join(["Branch,Units sold", *rows]).encode())
    complete.fill("#prefix", "Leeds sold")
    expect(complete.locator("#table .lit", has_text="98765")).to_be_in_viewport()


def test_it_fits_a_narrow_screen_in_light_and_dark(visit, playground):
    page = visit(playground, viewport={"width": 340, "height": 700})
    for key, cells in (("Shift", "#texts li"), ("ArrowRight", "#table tbody tr")):
        page.get_by_role("tab", selected=True).press(key)
        expect(page.locator(cells)).to_have_count(8)
        assert page.evaluate("document.documentElement.scrollWidth") == 340
    light = style(page.locator("body"), "color", "backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert set(light).isdisjoint(style(page.locator("body"), "color", "backgroundColor"))


def test_the_page_asks_for_the_key_and_says_when_the_server_has_gone(visit, start):
    server = start("--playground", "--only", "stitch", key="s3cret")
    page = visit(server)
    page.get_by_label("Key", exact=True).fill("s3cret")
    page.keyboard.press("Enter")
    expect(page.locator("#texts li")).to_have_count(8)
    expect(page.locator("#complete-tab")).to_be_hidden()

    server.process.terminate()
    server.process.wait()
    edit(page, "The {name}", "Our {name}")
    expect(page.locator("#texts-problem")).to_contain_text("does not answer")
