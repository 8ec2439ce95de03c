"""The sheet on which someone labels sampled responses. It hides what the grader said of them."""

import numpy as np
import pandas as pd

from irt.data import ResponseMatrix
from irt.data.columns.secrets import rewritten
from irt.data.privacy import notice_protected
from irt.data.suite import item_scales
from irt.io.ids import as_text
from irt.text.secrets import without_credentials_in_code

_ABOUT_ITEMS = ("text", "choices", "key")


def sheet_of(sample: pd.DataFrame, matrix: ResponseMatrix) -> pd.DataFrame:
    """Lay out a sample from `irt.subjects.labels.sampling`, with a row for each response.

    A row has the ids, what it takes to judge the response, and a `label`, which is empty unless the
    response had one already.
    """
    sheet = pd.DataFrame({role: as_text(sample[role]) for role in ("subject", "item")})
    evidence = {
        name: sheet["item"].map(matrix.items[name]) for name in _ABOUT_ITEMS if name in matrix.items
    }
    if "answer" in sample:  # A sheet goes to other people, so credentials are masked.
        evidence["answer"] = rewritten(sample["answer"], without_credentials_in_code)
    notice_protected(matrix.benchmark, list(evidence), "The sheet")

    scales = item_scales(matrix.items, matrix.benchmark)
    labels = [
        "" if np.isnan(share) else scales[item].written_label(share)
        for item, share in zip(sheet["item"], sample["label"], strict=True)
    ]
    return sheet.assign(trial=sample["trial"], **evidence, label=labels).reset_index(drop=True)
