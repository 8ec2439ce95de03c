"""No command loses a user's file, hides what it left out, or takes the gate's status."""

import io
import os
import pty
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import irt
from tests.support import IRT, ROOT, contents, long, matrix_of, noticed, refused, write

EXAMPLE = ROOT / "matrices/example.csv"


@pytest.mark.parametrize(
    "line",
    [
        "report a.csv -o a.csv",
        "report link.csv -o sub/../a.csv",
        "export a.csv --to csv -o link.csv",
        "export m --to parquet -o m/responses.parquet",
        "report m -o m/matrix.json",
        "export m --exclude ids.txt --to csv -o ids.txt",
        "merge m a.csv -o m",
        "build table m/responses.parquet -o m",
        "publish dry lab/quiz --dry-run dry",
        "shorten m --avoid bank/form.txt -n 3 -o bank",
    ],
)
def test_no_command_writes_over_what_it_reads(cli, tmp_path, line):
    shutil.copy(EXAMPLE, "a.csv")
    (tmp_path / "link.csv").symlink_to("a.csv")
    matrix = irt.read(EXAMPLE)
    write(tmp_path / "sub/../ids.txt", matrix.items.index[0])
    matrix.save("m")
    if "dry" in line:
        irt.publish(matrix, "lab/quiz", dry_run="dry")
    if "bank" in line:
        irt.shorten(matrix, 2).save("bank")
    before = contents(tmp_path)
    assert "is an input" in cli(*line.split(), "--force", status=2).err
    assert contents(tmp_path) == before


@pytest.mark.parametrize("file", ["m/responses.parquet", "fit/items.parquet", "bank/form.txt"])
def test_an_export_leaves_other_saved_folders_whole(cli, tmp_path, file):
    matrix = irt.read(EXAMPLE)
    matrix.save("m")
    irt.fit(matrix).save("fit")
    irt.shorten(matrix, 2).save("bank")
    for _ in range(2):
        cli("export", EXAMPLE, "--to", "parquet", "-o", Path(file).with_name("mine.parquet"))
    before = contents(tmp_path)
    done = cli("export", EXAMPLE, "--to", "parquet", "-o", file, status=2)
    assert "is part of a saved" in done.err
    assert contents(tmp_path) == before


def test_nor_does_python(tmp_path):
    path = shutil.copy(EXAMPLE, tmp_path / "a.csv")
    with refused("is an input"):
        irt.export(irt.read(path), "wide-csv", path)


def test_a_gallery_keeps_the_users_files_and_drops_its_own_old_ones(tmp_path):
    old, new = (matrix_of(np.tri(3)).with_facts(name=name) for name in ("old", "new"))
    irt.gallery([old], tmp_path / "site")
    mine = [write(tmp_path / "site/reports" / name, "mine") for name in ("new.html", "a/b.txt")]
    with refused("new.html was not written by irt"):
        irt.gallery([new], tmp_path / "site")
    assert [file.read_text() for file in mine] == ["mine", "mine"]
    mine[0].unlink()
    irt.gallery([new], tmp_path / "site")
    assert set(contents(tmp_path / "site/reports")) == {"new.html", "a/b.txt"}


@pytest.mark.parametrize("length", [0, 9, 60])
def test_a_truncated_manifest_can_be_built_again(cli, tmp_path, length):
    cli("build", "table", EXAMPLE, "-o", "m")
    os.truncate("m/matrix.json", length)
    assert "Make the matrix again, with --force" in cli("rank", "m", status=2).err
    cli("build", "table", EXAMPLE, "-o", "m", "--force")
    write(tmp_path / "theirs/matrix.json", {"rows": 3})
    cli("build", "table", EXAMPLE, "-o", "theirs", status=2)


def workbook(*rows):
    pd.DataFrame(rows).to_excel(buffer := io.BytesIO(), header=False, index=False)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        '"","item","findings"\n"1","q0001","inverted"\n"2","q0002",NA\n',
        "\ufeffFindings;Item\r\ninverted;q0001\r\n;q0002\r\n",
        ",item,findings\n0,q0001,['inverted']\n1,q0002,[]\n",
        "Audit of May\n\nitem\tfindings\tnote\nq0001\tunsolved\t\n".encode("utf-16"),
        workbook(["item", "findings"], ["q0001", "inverted"], ["q0002", None]),
        workbook(["q0001"]),
        '"","x"\n"1","q0001"\n',
        '"Item"\r\n"q0001"\r\n',
        '"q0001",,\n',
        '["q000\\u0031"]',
        "q0001",
    ],
    ids=range(11),
)
def test_a_list_of_items_reads_alike_however_it_was_saved(cli, tmp_path, content):
    matrix_of(np.tri(4)).save("m")
    done = cli(
        "fit", "m", "--items", "--exclude", write(tmp_path / "f", content), "--format", "json"
    )
    assert set(done.table["item"]) == {"q0000", "q0002", "q0003"}
    assert ("Left out 1 of 4 items" in done.err, "Not in the matrix" in done.err) == (True, False)


def test_references_read_alike_too(tmp_path):
    path = write(tmp_path / "r.csv", '"Verdict";"Item"\r\n"All fail";"q0002"\r\n')
    assert irt.audit(matrix_of(np.tri(4)), references=path).index[0] == "q0002"


@pytest.mark.parametrize(("names", "n_groups"), [("xy", 4), ("xx", 2)])
def test_merging_joins_groups_only_within_a_benchmark(names, n_groups):
    whole = matrix_of(np.ones((2, 8)), group=list("12121212"))
    halves = whole.items.index[:4], whole.items.index[4:]
    parts = [whole.without(ids).with_facts(name=n) for ids, n in zip(halves, names, strict=True)]
    assert irt.merge(parts).items["group"].nunique() == n_groups


def test_an_edit_in_place_is_followed_or_refused():
    matrix = matrix_of(np.ones((2, 2)))
    assert matrix.wide().sum().sum() == 4
    matrix.responses.loc[0, "response"] = 0
    assert matrix.wide().sum().sum() == 3
    matrix.responses["response"] = [1, 0, 0, 0]
    assert irt.rank(matrix)["n_successes"].sum() == 1
    matrix.responses["response"] = 0.5
    with refused("edited in place"):
        matrix.wide()


def test_arguments_in_the_wrong_unit_or_form(tmp_path):
    with refused("threshold is 50"):
        irt.read_logs(tmp_path, threshold=50)
    matrix = irt.ResponseMatrix.from_wide(pd.DataFrame(np.tri(3), columns=[1, 2, 12]))
    for avoid in ("12", [12]):
        bank = irt.shorten(matrix, avoid=avoid)
        assert bank.form == ("1", "2")
    with refused("margin is 3"):
        bank.is_precise({}, margin=3)


@pytest.mark.parametrize(
    ("keys", "message"), [("AA", "contradict 2 responses.*1 item: r"), ("01", "ever a key")]
)
def test_keys_that_contradict_the_responses_get_a_notice(keys, message):
    rows = ("a", "q", 1, "A"), ("a", "r", 0, "A"), ("b", "r", 0, "(a)")
    items = pd.DataFrame({"key": list(keys)}, ["q", "r"])
    with noticed(message):
        long(*rows, columns=("subject", "item", "response", "answer"), items=items)


@pytest.mark.parametrize("line", ["label -n 2 -o sheet.csv", "review --sheet 2 -o sheet.csv"])
@pytest.mark.parametrize("protected", [True, False])
def test_a_sheet_of_protected_text_says_so(cli, line, protected):
    matrix_of(np.tri(4), text=list("abcd")).with_facts(protected=protected).save("m")
    command, *rest = line.split()
    assert ("protected text" in cli(command, "m", *rest).err) == protected


def test_no_escape_reaches_a_card_or_a_terminal(tmp_path):
    table = write(tmp_path / "t.csv", "model,q,r\n\x1b[2Ja,1,0\nb,0,0\n")
    irt.publish(irt.read(table), "lab/quiz", dry_run=tmp_path / "dry")
    assert "\x1b" not in (tmp_path / "dry/README.md").read_text()
    reader, writer = pty.openpty()
    subprocess.run([IRT, "rank", table, "--format", "csv"], stdout=writer, check=True)
    shown = os.read(reader, 1 << 16)
    for end in (reader, writer):
        os.close(end)
    assert (b"[2Ja" in shown, b"\x1b" in shown) == (True, False)


@pytest.mark.parametrize(
    ("words", "status"),
    [(["rank"], 0), (["compare", "s0000", "s0001", "--max-drop", "0.02"], 1)],
)
def test_a_closed_pipe_leaves_the_status_as_it_would_be(tmp_path, words, status):
    matrix_of([[1] * 30, [0] * 30]).save(tmp_path / "m")
    reader, writer = os.pipe()
    os.close(reader)
    command = [IRT, words[0], tmp_path / "m", *words[1:]]
    assert subprocess.run(command, stdout=writer, stderr=writer).returncode == status
    os.close(writer)


def test_a_bug_is_not_a_failed_gate(cli, monkeypatch):
    monkeypatch.setattr(irt, "read", lambda *_: 1 / 0)
    said = cli("rank", EXAMPLE, status=3).err
    assert "ZeroDivisionError" in said
    assert "fault in irt" in said


@pytest.mark.parametrize(
    ("failure", "message"),
    [(EOFError, "ended early"), (BrokenPipeError, "ended early"), (MemoryError, "more memory")],
)
def test_an_outside_failure_is_no_failed_gate_and_no_bug(cli, monkeypatch, failure, message):
    def fail(*_):
        raise failure

    monkeypatch.setattr(irt, "read", fail)
    assert message in cli("rank", EXAMPLE, status=2).err


def test_a_full_disk_is_an_outside_failure():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([IRT, "rank", EXAMPLE], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, b"Traceback" in done.stderr) == (2, False)


def test_a_protected_matrixs_table_brings_its_protection(tmp_path):
    matrix = matrix_of(np.tri(3), text=list("abc")).with_facts(protected=True)
    matrix.save(tmp_path / "m")
    results = irt.export(matrix, "wide-csv", tmp_path / "r.csv")
    assert irt.read(results, items=tmp_path / "m/items.parquet").benchmark.protected


def test_true_ids_are_never_off_by_one(tmp_path):
    write(tmp_path / "run/all_results.json", {"0": [[True]], "1": [[False]]})
    for text in ("0,1604\n1,1607\n", ",0\n0,1604\n1,1607\n", "id\n1604\n1607", "[1604, 1607]"):
        matrix = irt.read_apps(tmp_path / "run", true_ids=write(tmp_path / "ids", text))
        assert list(matrix.items.index) == ["test/1604", "test/1607"]
    with refused("heading that pandas gives"):
        irt.read_apps(tmp_path / "run", true_ids=write(tmp_path / "ids", "0\n1604\n1607\n"))


def test_lost_trials_are_in_the_gates_conclusion():
    matrix = long(*[("a", "q", 1), ("a", "q", 0), ("a", "r", 1), ("b", "r", 1)] * 2, ("b", "q", 1))
    assert "short of trials on 1 item" in irt.compare(matrix, "a", "b", max_drop=0.1).conclusion


@pytest.mark.parametrize("form", [list, np.array])
def test_a_printed_list_of_ids_keeps_their_spaces_and_commas(cli, tmp_path, form):
    ids = ["high school/1", "a, b", "it's [2]", "school/1"]
    irt.ResponseMatrix.from_wide(pd.DataFrame(np.eye(4), columns=ids)).save("m")
    write(tmp_path / "ids.txt", str(form(ids[:3])))
    cli("export", "m", "--exclude", "ids.txt", "--to", "csv", "-o", "left.csv")
    assert set(pd.read_csv("left.csv")["item"]) == {"school/1"}
