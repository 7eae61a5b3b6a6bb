import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = [
    pytest.mark.xdist_group("server"),
    pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH"),
]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, url):
    page, faults = browser.new_page(viewport={"width": 375, "height": 700}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
    page.goto(url)
    yield page
    assert not faults and page.evaluate("document.documentElement.scrollWidth") <= 375
    page.close()


def test_marks_land_after_emoji_and_text_stays_text(page, tmp_path):
    expect(page.locator(".sentence")).to_have_count(6)  # Its example.
    (tmp_path / "notes.txt").write_text("🙂🙂 <b>Cats</b> purr. Goats sleep.", "utf-16")
    page.set_input_files("#files", tmp_path / "notes.txt")
    expect(page.get_by_label("notes.txt", exact=True)).to_be_visible()

    def as_unsupported(route):
        (verdict,) = route.fetch().json()
        place = {"passage": 0, "start": 21, "end": 33, "text": "Goats sleep."}
        wrong = {"unsupported": [{"start": 22, "end": 26}], "evidence": [place]}
        verdict["sentences"][1] |= {"label": "neutral", **wrong}
        route.fulfill(json=[verdict])

    page.route("**/v1/check", as_unsupported)
    page.fill("#answer", "🙂 Hi <img src>. Goats sing.")
    page.get_by_role("button", name="Check the answer").press("Enter")
    second = page.locator(".sentence").nth(1)
    expect(second.locator("u")).to_have_text("sing")
    second.press("Enter")
    expect(second).to_contain_text("Not supported")
    expect(page.locator("mark")).to_have_text("Goats sleep.")
    assert page.locator("main img, main b").count() == 0


def test_choosing_a_phrase_shows_where_it_looked_and_errors_are_in_words(page):
    expect(page.locator("#verdict")).to_be_visible()
    page.get_by_role("tab", name="Check").press("ArrowRight")
    expect(page.locator("#hypothesis-tree g")).to_have_count(13)
    page.get_by_role("button", name="sea", exact=True).press("Enter")
    expect(page.locator("#looked")).to_contain_text("“sea” looked at")
    expect(page.locator("#premise-tree")).to_contain_text("%")

    page.get_by_role("tab", name="Classify").click()
    expect(page.locator("#classes .bar")).to_have_count(9)
    page.fill("#labels", "one")
    page.press("#labels", "Enter")
    expect(page.locator("#classify .status")).to_contain_text("Error: give two or more labels")


def test_it_hides_what_the_run_cannot_do(page):
    about = {"model": "bow", "labels": list("abc"), "entailment": None, "signatures": []}
    page.route("**/v1/about", lambda route: route.fulfill(json=about))
    page.reload()
    expect(page.locator("#probabilities .bar")).to_have_count(3)
    expect(page.get_by_role("tab")).to_have_text(["Compare"])
    expect(page.locator("#trees")).to_be_hidden()
