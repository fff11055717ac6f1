import shutil
from urllib.parse import urlsplit

import pytest

pytestmark = pytest.mark.browser

OFFLINE = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        context = browser.new_context(viewport={"width": 1800, "height": 1100})
        context.set_default_timeout(120_000)
        context.route(lambda url: urlsplit(url).hostname != "127.0.0.1", lambda r: r.abort())
        yield context.new_page()
        browser.close()


def test_a_run_launched_in_the_ui_shows_in_the_lineage_and_in_mlflow(project, page):
    with project.ui() as dagster:
        page.goto(f"{dagster}/locations/ranking_ops/jobs/rank_wells")
        page.get_by_text("wells", exact=True).first.click()
        page.get_by_text("screening", exact=True).first.wait_for()
        page.get_by_role("button", name="Materialize all").click()

        def has_finished():
            # Playwright lets the page's requests through only while it is being called.
            page.wait_for_timeout(2000)
            return any(run.is_finished for run in project.dagster_runs())

        project.wait_for(has_finished)
        (run,) = project.dagster_runs()
        assert run.is_success

        page.goto(f"{dagster}/assets/wells/source?view=lineage&lineageScope=downstream")
        page.get_by_text("4 / 4 Passed").wait_for()
        page.get_by_text("raw_table").first.wait_for()

        page.goto(run.tags["mlflow/url"])
        link = page.get_by_role("link", name=f"Dagster run {run.run_id[:8]}")
        assert link.get_attribute("href") == f"{dagster}/runs/{run.run_id}"
