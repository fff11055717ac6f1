import shutil

import pytest

pytestmark = pytest.mark.browser

FLAGS = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip
# Text that sticks out of its own chart.
CUT_OFF = """[...document.querySelectorAll("svg text")].filter((text) => {
  const [own, frame] = [text, text.closest("svg")].map((e) => e.getBoundingClientRect());
  const isOut = own.left < frame.left - 2 || own.right > frame.right + 2;
  return own.width && text.getAttribute("opacity") !== "0" && isOut;
}).map((text) => text.textContent)"""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def show(browser, tmp_path):
    """Open a page. Afterwards, it must have logged nothing and fetched nothing."""
    file, messages, requests = tmp_path / "report.html", [], []

    def open_page(source, width=1200, **options):
        file.write_text(source, encoding="utf-8")
        page = browser.new_page(viewport={"width": width, "height": 900}, **options)
        page.set_default_timeout(120_000)
        page.on("console", lambda message: messages.append(message.text))
        page.on("pageerror", lambda error: messages.append(str(error)))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(file.as_uri())
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert messages == []
    assert requests == [file.as_uri()]


@pytest.mark.parametrize(
    "name, width", [("ranking", 390), ("loans", 1200), ("grades", 390), ("noise", 1200)]
)
def test_every_chart_draws_and_fits(show, request, name, width):
    page = show(request.getfixturevalue(name).to_html(), width)
    page.wait_for_selector("body[data-drawn]")
    assert page.locator(".chart svg").count() == page.locator(".chart").count() > 20
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.evaluate(CUT_OFF) == []


def test_hovering_names_a_well_and_a_menu_explains_another(show, ranking):
    page = show(ranking.to_html())
    page.wait_for_selector("body[data-drawn]")
    dots = page.locator("article", has_text="Each dot is a well, predicted").locator(".mark-symbol")
    dots.last.locator("path").first.hover(force=True)
    assert ranking["largest_residuals"]["id"].iloc[0] in page.inner_text("#vg-tooltip-element")

    panel, lowest = page.locator("article", has_text="Waterfall"), ranking.shap_values["prediction"]
    panel.locator("select").select_option(index=len(lowest) - 1)
    largest = ranking.explain(lowest.idxmin())["contribution"].iloc[0]
    panel.get_by_text(f"−{float(f'{-largest:.3g}'):,.0f}").first.wait_for()


def test_the_first_screen_shows_without_javascript(show, ranking):
    page = show(ranking.to_html(), java_script_enabled=False)
    assert page.locator("header svg:visible", has_text="controllable").count() == 1


def test_a_notebook_keeps_its_own_style(show, noise):
    page = show(f"<meta charset=utf-8><h1>Notebook</h1>{noise._repr_html_()}")
    page.frame_locator("iframe").locator("body[data-drawn]").wait_for()
    assert page.evaluate("getComputedStyle(document.querySelector('h1')).fontSize") == "32px"
