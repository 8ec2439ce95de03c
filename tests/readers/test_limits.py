"""Input past a limit is refused by a process that has little memory."""

import gzip
import io
import json
import os
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import irt
from irt import limits
from irt.io import parquet
from irt.readers.appworld.bundles import write_bundle
from tests.support import matrix_of, refused, write

MIB = limits.MIB
CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (1200 * 2**20,) * 2)
from irt.cli import main
main(sys.argv[1:])
"""


def gzip_bomb(block, n_blocks):
    return gzip.compress(block * (16 * MIB // len(block)), 9) * n_blocks


def zip_declaring(sizes):
    """An archive whose index gives its members these sizes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, size in sizes.items():
            archive.writestr(name, bytes(MIB))
            archive.getinfo(name).file_size = size
    return buffer.getvalue()


def parquet_of_many_rows():
    buffer, ones = io.BytesIO(), pa.array(np.ones(10_000_000, bool))
    pq.write_table(pa.table(dict.fromkeys("abc", pa.chunked_array([ones] * 9))), buffer)
    return buffer.getvalue()


COUNTS = "subject,item,successes,trials\n"
CASES = {
    "gzip": ("table", "x.csv.gz", lambda: gzip_bomb(b"a,b,1\n", 200), "limit of 2 GiB"),
    "json size": ("apps", "all_results.json", lambda: gzip_bomb(b" ", 70), "limit of 1 GiB"),
    "member": (
        "logs",
        "x.eval",
        lambda: zip_declaring({"header.json": 3 * 2**30}),
        "limit of 256 MiB",
    ),
    "members together": (
        "logs",
        "x.eval",
        lambda: zip_declaring({f"samples/{k}": 200 * MIB for k in range(30)}),
        "limit of 4 GiB",
    ),
    "member count": ("logs", "x.eval", lambda: b"PK\x01\x02" * 1_100_000, "1,000,000 members"),
    "workbook": (
        "table",
        "x.xlsx",
        lambda: zip_declaring({"xl/workbook.xml": 3 * 2**30}),
        "limit of 256 MiB",
    ),
    "nesting": ("apps", "all_results.json", lambda: "[" * 5_000_000, "limit of 200 levels"),
    "digits": ("apps", "all_results.json", lambda: "9" * 1_000_000, "100,000 digits"),
    "line": ("apps", "x.jsonl.gz", lambda: gzip_bomb(b"x", 200), "line over the limit"),
    "table line": ("table", "x.csv.gz", lambda: gzip_bomb(b"x", 17), "line over the limit"),
    "json line": (
        "table",
        "x.jsonl.gz",
        lambda: gzip.compress(b'{"a": 1}\n{"a": "') + gzip_bomb(b"x", 17),
        "line over the limit",
    ),
    "columns": ("table", "x.csv", lambda: "a," * 20_000_000, "1,000,000 columns"),
    "ragged": ("table", "x.csv", lambda: "a," * 900_000 + "\nb" * 900_000, "250,000,000"),
    "parquet": ("table", "x.parquet", parquet_of_many_rows, "250,000,000"),
    "trials": ("table", "x.csv", lambda: COUNTS + "a,q,1,999999999999\n", "32,767 trials"),
    "trials together": (
        "table",
        "x.csv",
        lambda: COUNTS + "".join(f"a,{k},1,30000\n" for k in range(9000)),
        "200,000,000",
    ),
}


def run_capped(*arguments):
    # Threads and Arrow's own allocator reserve far more than they use, which the cap would count.
    environment = os.environ | {
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
        "ARROW_DEFAULT_MEMORY_POOL": "system",
    }
    command = [sys.executable, "-c", CAPPED, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, env=environment)


@pytest.mark.parametrize("case", CASES)
def test_input_past_a_limit(tmp_path, case):
    source, name, make, message = CASES[case]
    done = run_capped("build", source, write(tmp_path / name, make()), "-o", tmp_path / "m")
    assert done.returncode == 2
    assert message in done.stderr


def test_a_huge_bundle_is_not_read(tmp_path):
    with (tmp_path / "x.bundle").open("wb") as file:
        file.truncate(2 * 2**30)
    assert (
        "limit of 1 GiB" in run_capped("build", "appworld", tmp_path, "-o", tmp_path / "m").stderr
    )


def test_a_member_that_understates_its_size_is_damage(tmp_path):
    with refused("damaged"):
        irt.read_logs(write(tmp_path / "x.eval", zip_declaring({"header.json": 10})))


def test_only_the_members_needed_are_unpacked(tmp_path, monkeypatch):
    evaluation = '{"individual": {"a_1": {"success": true}}}'
    write_bundle(
        tmp_path / "x.bundle",
        {"bot/evaluations/dev.json": evaluation, "bot/logs/calls.md": "x" * 2000},
    )
    monkeypatch.setattr(limits, "MEMBER_BYTES", 1000)
    assert irt.read_appworld(tmp_path).shape == (1, 1)


def test_a_huge_sparse_matrix_has_no_dense_view_but_can_be_ranked_and_drawn(tmp_path):
    ids = np.arange(40_000)
    table = pd.DataFrame({"subject": ids, "item": ids, "response": ids % 2})
    irt.ResponseMatrix.from_long(table).save(tmp_path / "m")
    done = run_capped("export", tmp_path / "m", "--to", "wide-csv", "-o", tmp_path / "wide.csv")
    assert "40,000 x 40,000 cells, over the limit" in done.stderr
    assert run_capped("rank", tmp_path / "m", "--format", "csv").returncode == 0
    assert run_capped("heatmap", tmp_path / "m", "-o", tmp_path / "m.png").returncode == 0


def test_too_many_responses_are_refused_before_reading(tmp_path, monkeypatch):
    matrix_of(np.ones((3, 3))).save(tmp_path / "m")
    monkeypatch.setattr(limits, "RESPONSES", 8)
    with refused("9 responses are over the limit"):
        irt.read(tmp_path / "m")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_long_line_is_refused_wherever_lines_are_records(tmp_path, monkeypatch, encoding):
    short = {"model": "a", "item": "q", "correct": 1}
    long = short | {"item": "r" * 400}
    path = write(tmp_path / "x.jsonl", f"{json.dumps(short)}\n{json.dumps(long)}".encode(encoding))
    monkeypatch.setattr(limits, "LINE_BYTES", 300)
    with refused("line over the limit"):
        irt.read_table(path, item_column="item")
    with refused("line over the limit"):
        irt.read_apps(path)
    one_document = write(tmp_path / "x.json", (json.dumps([short, long]) + "\n").encode(encoding))
    assert irt.read_table(one_document).shape == (1, 2)


def test_values_inside_parquet_lists_count_as_cells(tmp_path, monkeypatch):
    path = tmp_path / "x.parquet"
    pq.write_table(pa.table({"item": ["q"], "correct": [[True] * 200]}), path)
    monkeypatch.setattr(limits, "DENSE_CELLS", 100)
    with refused("201 values, over the limit"):
        irt.read_table(path)
    with refused("201 values, over the limit"):
        parquet.read_records(path, bool)


def test_a_wide_frame_has_the_limit_on_responses(monkeypatch):
    monkeypatch.setattr(limits, "RESPONSES", 8)
    with refused("9 responses are over the limit"):
        matrix_of(np.ones((3, 3)))
