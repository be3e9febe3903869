"""The Run button, with Pyodide from a folder and every request off this machine blocked.

``make test`` runs one chapter and one lab. ``make test-browser`` runs them all, and times them.
"""

import json
import shutil
import time
from pathlib import Path
from urllib.parse import urlsplit

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from book._course.grade import main as grade
from tests.book.browser import HTML, PATIENCE, Running, chromium, serving
from tests.book.course import LABS
from tests.conftest import ROOT, tool

CHAPTERS = sorted(path.stem for path in ROOT.glob("book/*.ipynb"))
NEEDS_PROCESSES = sorted(tool("first_cell").NEEDS_PROCESSES)
QUICK_CHAPTER, QUICK_LAB = "04-distance-and-adaptation", 3


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def site(browser, shared, tmp_path_factory):
    """The book in a subfolder of its server, as on GitHub Pages, built for a classroom."""
    folder = tmp_path_factory.mktemp("server") / "our-book"
    shutil.copytree(HTML, folder, ignore=shutil.ignore_patterns("pyodide"))
    tool("browser_site").use_pyodide(folder / "run", shared / "pyodide")
    with serving(folder.parent) as (address, sent):
        yield folder, f"{address}/{folder.name}", sent


@pytest.fixture(scope="module")
def running(browser, site):
    """A first visit to a chapter, and a click on Run. Nothing may be requested from elsewhere.

    Starting takes longer than most notebooks do, so the tests take turns in this one page.
    """
    _, address, sent = site
    context, requested = browser.new_context(viewport={"width": 1100, "height": 900}), []
    context.on("request", lambda request: requested.append(request.url))
    start = time.perf_counter()
    running = Running.from_page(context, f"{address}/book/{QUICK_CHAPTER}.html")
    megabytes = sum(size for path, size in sent.items() if "/run/" in path) / 1e6
    took = f"{time.perf_counter() - start:.0f} s ({running.seconds():.0f} s of processor)"
    print(f"\n{megabytes:.0f} MB, ready in {took}")
    yield running
    context.close()
    assert {urlsplit(url).hostname for url in requested} <= {"127.0.0.1", None}


@pytest.fixture
def run(running, site):
    def run(name):
        """Open the notebook that this page's Run button names."""
        page = BeautifulSoup((site[0] / f"book/{name}.html").read_bytes(), "html.parser")
        path = page.select_one("a.btn-run-button")["href"].partition("?path=")[2]
        running.replace_with(site[0] / "run/files" / path)
        print(f"\n{name}", end="")
        return running

    return run


def run_to_the_end(running):
    start, used = time.perf_counter(), running.seconds()
    assert running.run_all() == []
    took = f"{time.perf_counter() - start:.0f} s ({running.seconds() - used:.0f} s of processor)"
    print(f", ran in {took}", end="")


def move_sliders(running, name):
    """Each slider is live, stands in for its static form, and redraws its figure."""
    page, stored = running.page, (ROOT / "book" / f"{name}.ipynb").read_bytes()
    live = page.locator(".jp-OutputArea:has(.widget-slider)")
    expect(live).to_have_count(stored.count(b"<Slider:"))
    expect(page.locator(".slider[oninput]:visible")).to_have_count(0)
    for slider in live.all():
        figure, handle = slider.locator("img.widget-image"), slider.locator(".noUi-handle").first
        before = figure.get_attribute("src")
        handle.press("Home" if float(handle.get_attribute("aria-valuenow")) else "End")
        expect(figure).not_to_have_attribute("src", before, timeout=120_000)


def change_a_number(running):
    """Change it, run the chapter, and return the output that shows the result."""
    old = "old = np.array([[0.6, 0.7], [0.6, 0.8]])"
    [cell] = [cell for cell in running.notebook().cells if old in cell.source]
    running.write(cell.id, cell.source.replace(old, old.replace("0.8", "1.0")))
    run_to_the_end(running)
    return running.page.locator(".jp-Cell", has_text="[0.6, 1.0]").locator(".jp-OutputArea")


def test_a_reader_changes_a_number_and_sees_the_result(running):
    expect(change_a_number(running)).to_contain_text("0.18")  # 0.1² + 0.1² + 0.4²
    move_sliders(running, QUICK_CHAPTER)


@pytest.mark.parametrize(
    "number", [pytest.param(n, marks=() if n == QUICK_LAB else pytest.mark.slow) for n in LABS]
)
def test_a_lab_passes_its_checks_and_its_download_is_graded(run, number, tmp_path):
    lab = LABS[number]
    running = run(f"course/{lab.name}")
    for cell, blank in zip(lab.solution.cells, lab.handout.cells, strict=True):
        if cell.source != blank.source:
            running.write(cell.id, cell.source)
    run_to_the_end(running)
    with running.page.expect_download() as download:
        running.page.get_by_role("button", name="Download", exact=True).click()
    download.value.save_as(tmp_path / "in" / "student" / download.value.suggested_filename)
    grade([str(number), str(tmp_path / "in"), "--out", str(tmp_path / "out")])
    assert pd.read_csv(tmp_path / "out/grades.csv")["code_marks"].tolist() == [20]


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in CHAPTERS if name not in NEEDS_PROCESSES])
def test_a_chapter_runs_to_its_end_with_live_sliders(run, name):
    running = run(name)
    run_to_the_end(running)
    move_sliders(running, name)


@pytest.mark.slow
@pytest.mark.parametrize("name", NEEDS_PROCESSES)
def test_a_chapter_that_needs_processes_stops_at_once_and_says_why(run, name):
    running = run(name)
    expect(running.page.locator("blockquote").first).to_contain_text("Colab")
    [error] = running.run_all()
    assert "cannot run in a browser" in error


@pytest.mark.slow
def test_saved_work_outlasts_a_new_edition_and_reopens_with_its_sliders_figure(run, site):
    running = run(QUICK_CHAPTER)
    result = change_a_number(running)
    running.save()
    served = site[0] / "run/files" / f"{QUICK_CHAPTER}.ipynb"
    edition = served.read_text(encoding="utf-8")
    served.write_text(nbformat.writes(nbformat.v4.new_notebook()), encoding="utf-8")
    running.page.reload()
    running.wait_until_ready()
    served.write_text(edition, encoding="utf-8")
    expect(result).to_contain_text("0.18")
    running.page.wait_for_timeout(3000)  # a widget looks for its model for two seconds
    expect(running.page.locator(".jp-OutputArea img[alt^='A borrowed']:visible")).to_have_count(1)
    expect(running.page.get_by_text("model not found")).to_be_hidden()


def test_run_all_goes_to_the_error_that_stopped_it_and_says_so(running):
    page, status = running.page, running.page.locator("#book-status [role=status]")
    running.replace_with_code(*["1"] * 20, "1 / 0", *["2"] * 40)
    assert len(running.run_all()) == 1
    expect(status).to_have_text("Stopped at an error: ZeroDivisionError")
    error = page.locator(".jp-OutputArea", has_text="division by zero")
    expect(error).to_be_in_viewport()
    page.locator(".jp-Cell").first.scroll_into_view_if_needed()
    expect(error).not_to_be_in_viewport()
    page.get_by_role("button", name="Show the error").click()
    expect(error).to_be_in_viewport()
    running.replace_with_code("3")
    assert running.run_all() == []
    expect(status).to_have_text("Ready")


@pytest.mark.parametrize(
    "code", ["from lib import BudgetSearch", "from lib.tables import read_table", "import nothing"]
)
def test_a_part_of_the_library_that_a_browser_cannot_run_says_so_in_a_sentence(running, code):
    running.replace_with_code(code)
    [error] = running.run_all()
    if "lib" in code:
        assert "on your own computer" in error and "\n" not in error
    else:
        assert "No module named 'nothing'" in error


def test_stop_offers_a_restart_that_ends_a_loop(running):
    page, bar = running.page, running.page.locator("#book-status")
    running.replace_with_code("import time\nwhile True: time.sleep(0.01)")
    page.get_by_role("button", name="Run all", exact=True).click()
    expect(bar).to_have_attribute("data-state", "busy", timeout=PATIENCE)
    page.locator("[data-jp-item-name=interrupt] jp-button").click()
    page.get_by_role("button", name="Restart Python").click()
    expect(bar).to_have_attribute("data-state", "starting")
    running.wait_until_ready()
    running.replace_with_code("from lib.tables import read_table")
    assert "on your own computer" in running.run_all()[0]


def test_a_lab_finds_a_table_that_was_uploaded_from_it_and_a_lost_package_is_named(browser, site):
    """Two matters in one test, since each needs Python to start afresh."""
    folder, address, _ = site
    [wheel] = (folder / "run/pyodide").glob("kiwisolver-*.whl")  # matplotlib needs it
    aside = wheel.rename(wheel.with_suffix(".aside"))
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE)
        page = context.new_page()
        page.goto(f"{address}/run/notebooks/index.html?path=course/{LABS[1].name}.ipynb")
        try:
            page.wait_for_selector("#book-status:not([data-state=starting])[data-state]")
        finally:
            aside.rename(wheel)
        expect(page.locator("#book-status")).to_contain_text("kiwisolver could not be downloaded")

        page.get_by_role("menuitem", name="File", exact=True).click()
        with context.expect_page() as opened:
            page.get_by_role("menuitem", name="Open…").click()
        files = opened.value
        files.get_by_text(f"{LABS[2].name}.ipynb").wait_for()
        with files.expect_file_chooser() as choosing:
            files.get_by_role("button", name="Upload").click()
        choosing.value.set_files({"name": "mine.csv", "mimeType": "text/csv", "buffer": b"a\n42\n"})
        files.get_by_text("mine.csv").first.wait_for()
        reply = page.evaluate(
            """(code) => window.jupyterapp.shell.currentWidget.sessionContext.session.kernel
              .requestExecute({ code }).done.then((reply) => reply.content)""",
            "assert open('mine.csv').read().split() == ['a', '42']",
        )
        assert reply["status"] == "ok", reply


def test_with_no_network_the_bar_says_so(browser):
    settings = json.loads((HTML / "run/jupyter-lite.json").read_text(encoding="utf-8"))
    if tool("browser_site").RELEASE not in json.dumps(settings):
        pytest.skip("the book was built with its own copy of Pyodide")
    with serving(HTML) as (address, _), browser.new_context() as context:
        context.route("https://**", lambda route: route.abort())
        page = context.new_page()
        page.goto(f"{address}/run/notebooks/index.html?path={QUICK_CHAPTER}.ipynb")
        expect(page.locator("#book-status progress")).to_be_visible()
        expect(page.locator("#book-status")).to_contain_text("not be downloaded", timeout=120_000)


def test_from_a_file_the_page_gives_the_command_that_serves_it(browser):
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.goto(f"{(HTML / 'run/notebooks/index.html').as_uri()}?path={QUICK_CHAPTER}.ipynb")
        command = page.locator("#book-status pre").inner_text()
    assert "-m http.server" in command
    assert Path(command.partition("--directory ")[2].strip("'\"")) == HTML


def test_saves_that_overlap_are_not_taken_for_another_tabs(running):
    running.replace_with_code(f"'{'x' * 10**6}'")
    running.page.wait_for_timeout(1000)  # closer times count as the same
    running.page.evaluate(
        """async () => {
          const { context } = window.jupyterapp.shell.currentWidget;
          const saves = [];
          for (let i = 0; i < 20; i++) {
            saves.push(context.save());
            await new Promise((resolve) => setTimeout(resolve, 2));
          }
          Promise.all(saves).then(() => { window.allSaved = true; });
        }"""
    )
    running.page.wait_for_function("window.allSaved || document.querySelector('.jp-Dialog')")
    expect(running.page.locator(".jp-Dialog")).to_have_count(0)
