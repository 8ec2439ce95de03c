"""The review page's server, over plain HTTP, and the sheet."""

import http.client
import json
import subprocess
from urllib.parse import urlsplit

import openpyxl
import pandas as pd
import pytest

import irt
from tests.support import IRT, refused, write
from tests.support.quizzes import quiz
from tests.support.reviews import saved

BLANK = {"verdict": "", "new_key": "", "note": ""}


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
