"""The review page, in a real browser and over plain HTTP, and the sheet."""

import http.client
import json
import subprocess
from urllib.parse import urlsplit

import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import expect

import irt
from tests.support import IRT, refused, write
from tests.support.quizzes import HOSTILE, quiz

BLANK = {"verdict": "", "new_key": "", "note": ""}


def saved(path):
    """Return each row that has a verdict, as its filled cells joined by spaces."""
    table = pd.read_csv(path, dtype="str").dropna(subset="verdict").fillna("")
    return [" ".join(filter(None, row)) for row in table.to_numpy()]


def call(url, route="", content=None, **headers):
    """Make a request of the review's server, and return the reply's status."""
    address = urlsplit(url)
    connection = http.client.HTTPConnection(address.netloc, timeout=30)
    headers["Content-Type"] = "application/json"
    connection.request(
        "POST" if content else "GET", address.path + route, content and json.dumps(content), headers
    )
    with connection.getresponse() as reply:
        status = reply.status
    connection.close()
    return status


def drop(url, item, **headers):
    return call(
        url,
        "verdict",
        {"item": item, "entry": BLANK | {"verdict": "drop"}, "seen": BLANK},
        **headers,
    )


@pytest.fixture
def review(tmp_path):
    with irt.review(quiz(), tmp_path / "v.csv", reviewer="me") as started:
        yield started


@pytest.fixture
def tab(browser, review):
    context = browser.new_context()
    faults = []
    context.on("weberror", lambda fault: faults.append(fault))
    context.on("dialog", lambda fault: faults.append(fault))

    def note_request(request):
        if not request.url.startswith(review.url):
            faults.append(request.url)

    context.on("request", note_request)

    def open_tab():
        page = context.new_page()
        page.goto(review.url)
        return page

    yield open_tab
    context.close()
    assert not faults


def press(page, *keys):
    """Press each key when the page is ready for it, and then wait until it is ready again."""
    for key in (*keys, None):
        page.wait_for_function("() => 'ready' in document.body.dataset")
        if key:
            page.keyboard.press(key)


def test_every_action_is_on_one_key(tab, review):
    page = tab()
    expect(page.locator(".question")).to_contain_text(HOSTILE)
    expect(page.locator(".answers li", has_text="south").locator(".n")).to_have_text("12")
    press(page, "a", "n", "k", "d", "Enter", "d")
    assert saved(review.path) == ["q00 rekey B me", "q01 drop kd me"]
    expect(page.locator("#progress")).to_contain_text("flaws in the last 2: 2")
    skipped = page.inner_text("h2 .id")
    press(page, "s")
    page.reload()
    press(page)
    assert page.inner_text("h2 .id") != skipped
    press(page, "u", "u")
    expect(page.locator("h2 .id")).to_have_text("q01")
    assert saved(review.path) == ["q00 rekey B me"]
    press(page, "c", "F", "Enter")
    expect(page.locator("#status")).to_contain_text("Give one of A, B, C or D")
    press(page, "Backspace", "a", "|", "c", "Enter")
    assert saved(review.path)[1] == "q01 rekey A | C kd me"


def test_a_second_tab_and_edits_to_the_file_lose_nothing(tab, review):
    first = tab()
    second = tab()
    press(second)
    press(first, "d")
    press(second, "k")
    expect(second.locator("#status")).to_contain_text("Nothing was saved")
    write(review.path, "Item;Verdict;Mine\nq00;drop;007\nq20;keep;NA\n")
    press(first, "k")
    assert review.path.read_text("utf-8-sig").splitlines() == [
        "Item,Verdict,Mine,new_key,note,reviewer",
        "q00,drop,007,,,",
        "q20,keep,NA,,,",
        "q01,keep,,,,me",
    ]


def test_the_page_never_claims_what_it_could_not_save(tab, review):
    page = tab()
    press(page)
    review.close()
    press(page, "k")
    expect(page.locator("#status")).to_contain_text("may or may not have been saved")
    assert not saved(review.path)


def test_only_the_printed_address_is_admitted(review):
    root = review.url.rsplit("/", 2)[0]
    assert call(f"{root}/") == 403
    assert call(f"{root}/wrong/") == 403
    assert call(review.url, Host="example.invalid") == 403
    assert drop(review.url, "q00", Origin="http://example.invalid") == 403
    assert not saved(review.path)
    through_a_tunnel = {"Host": "localhost:9", "Origin": "http://localhost:9"}
    assert drop(review.url, "q00", **through_a_tunnel) == 200
    with refused("Cannot listen"):
        irt.review(quiz(), review.path, port=urlsplit(root).port)


def test_a_verdict_outlasts_a_kill(tmp_path):
    quiz().save(tmp_path / "m")
    words = [IRT, "review", "m", "-o", "v.csv", "--no-browser", "--reviewer", "me"]
    with subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert drop(server.stdout.readline().split()[-1], "q03") == 200
        finally:
            server.kill()
    assert saved(tmp_path / "v.csv") == ["q03 drop me"]


def test_another_file_is_never_taken_for_verdicts(tmp_path):
    path = write(tmp_path / "v.csv", "item,score\nq00,1\n")
    with refused("has no column verdict"):
        irt.review(quiz(), path)
    with refused("not known as irt's own review sheet"):
        irt.review(quiz(), path, sheet=5)


@pytest.mark.parametrize("name", ["v.csv", "v.xlsx"])
def test_a_sheet_reads_back_with_its_ids_and_is_never_written_over(tmp_path, name):
    ids = ["007", "7", "1e5", "3/4", "SEPT2", "TRUE", "-5", "=A1", "1.10", "1234567890123456789"]
    matrix = quiz(ids)
    path = tmp_path / name
    irt.review(matrix, path, sheet=50)
    if name == "v.csv":
        table = pd.read_csv(path, dtype="str")
        assert [item for item in table["item"] if not item.startswith("'")] == ["7"]
        table.assign(verdict="keep").to_csv(path, sep=";", index=False, encoding="utf-16")
    else:
        workbook = openpyxl.load_workbook(path)
        for row in list(workbook.active.rows)[1:]:
            assert (row[0].data_type, row[0].number_format) == ("s", "@")
            row[6].value = "keep"
        workbook.save(path)
    assert set(irt.revise(matrix, path).errata["item"]) == set(ids)
    with refused("changed after irt wrote the review sheet"):
        irt.review(matrix, path, sheet=5)


def test_a_test_is_dropped_on_the_page_and_the_report_has_the_same_grid(browser, tmp_path):
    lists = {name: [True, True, False, True] for name in "abc"} | {"d": [True, -1, False, True]}
    for name, results in lists.items():
        write(
            tmp_path / f"runs/{name}/all_results.json",
            {"20": [results], "21": [[True, name < "c"]]},
        )
    matrix = irt.read_apps(tmp_path / "runs")
    page = browser.new_page()
    with irt.review(matrix, tmp_path / "v.csv", reviewer="me") as review:
        page.goto(review.url)
        expect(page.locator(".grid-of-tests .fail")).to_have_count(5)
        grid = page.locator(".grid-of-tests tr, p.said").all_text_contents()
        press(page, "t")
        expect(page.locator("#test")).to_have_value("3")
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_have_text("Saved: drop test 3 of test/0020.")
    assert irt.revise(matrix, tmp_path / "v.csv").wide()["test/0020"].tolist() == [1, 1, 1, 0]
    page.goto(irt.report(matrix, tmp_path / "r.html").as_uri() + "#item=test/0020")
    expect(page.locator("#details .grid-of-tests .fail")).to_have_count(5)
    assert page.locator(".grid-of-tests tr, #details p.voters.said").all_text_contents() == grid
    page.close()
