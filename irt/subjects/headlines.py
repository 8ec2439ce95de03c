"""TEMPORARY"""

import pandas as pd

from irt.data.blocks import FULL_RUN as FULL_RUN
from irt.data.blocks import full_runs as full_runs
from irt.present.subjects.leaders import who_leads as who_leads
from irt.subjects.leaders import Leaders as Leaders
from irt.text.phrases import count


def doubted_items(audited: pd.DataFrame, noun: str) -> str:
    flags = audited["findings"].explode()
    signs = {
        "faulty_test": "near misses all fail one test",
        "several_outputs": "several outputs may be right",
        "disputed_key": f"{noun}s agree on another answer",
        "inverted": f"weaker {noun}s do better",
    }
    if not len(doubts := flags[flags.isin(list(signs))]):
        return ""
    seen = ", or ".join(sign for flag, sign in signs.items() if flag in set(doubts))
    items = count(doubts.index.nunique(), "item")
    return f"Worth a look for a wrong key or grader: {items}, on which {seen}."
