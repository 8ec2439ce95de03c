"""A Parquet file from outside may be damaged anywhere."""

import pyarrow as pa
import pyarrow.parquet as pq

import irt
from irt.io.parquet import read_records


def test_a_damaged_footer_is_an_error_and_does_not_end_the_process(tmp_path):
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"a": [[1, 2], [3]], "b": ["x", "y"]}), path, store_schema=False)
    sound = path.read_bytes()
    end_of_footer = len(sound) - 8
    footer_length = int.from_bytes(sound[end_of_footer:-4], "little")
    n_refused = 0
    for position in range(end_of_footer - footer_length, end_of_footer):
        content = bytearray(sound)
        content[position] ^= 2
        path.write_bytes(content)
        try:
            read_records(path, lambda name: name == "b")
        except irt.IrtError:
            n_refused += 1
    assert n_refused > 0
