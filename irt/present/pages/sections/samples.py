"""The report's section of example items, from the hardest to the easiest."""

from typing import Any

from irt.data.columns.choices import labelled_choices, with_choices, without_choices
from irt.data.suite import item_scales
from irt.errors import without_notices
from irt.present.items.samples import sample_frame
from irt.present.pages.packing import TEXT_LENGTH
from irt.present.study import Study
from irt.present.tables.table import rows_of

N_SHOWN = 6


def context(study: Study) -> dict[str, Any]:
    """Return what the template samples.html needs.

    `samples` has a row for each item. `choices` (the text under each label), `keys` (the labels of
    the right choices) and `scales` are by item. An item with no choices is not in `keys`.
    """
    with without_notices():
        samples = sample_frame(study.matrix, N_SHOWN, fit=study.fit)
    items = study.matrix.items.loc[samples.index]
    stored = with_choices(items).reindex(columns=["choices", "key"])
    choices = {item: labelled_choices(options, key) for item, options, key in stored.itertuples()}
    texts = [without_choices(samples["text"].fillna("")[item], choices[item]) for item in choices]
    return {
        "samples": rows_of(samples.assign(text=texts).rename_axis("id")),
        "choices": choices,
        "keys": {item: _labels_of_keys(study, item) for item in choices if choices[item]},
        "text_length": TEXT_LENGTH,
        "scales": item_scales(items, study.matrix.benchmark),
    }


def _labels_of_keys(study: Study, item: str) -> list[str]:
    return [answer.label for answer in study.view(item).answers if answer.is_key]
