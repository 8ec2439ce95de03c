"""A few items, from the hardest to the easiest."""

from typing import Any

from irt.data.columns.choices import labelled_choices, with_choices, without_choices
from irt.data.suite import item_scales
from irt.errors import without_notices
from irt.items.sampling import sample
from irt.present.pages.packing import TEXT_LENGTH
from irt.present.study import Study
from irt.present.tables.table import rows_of

N_SHOWN = 6


def context(study: Study) -> dict[str, Any]:
    with without_notices():
        samples = sample(study.matrix, N_SHOWN)
    described = with_choices(study.matrix.items.loc[samples.index]).reindex(
        columns=["choices", "key"]
    )
    choices = {item: labelled_choices(*pair) for item, *pair in described.itertuples()}
    texts = [
        without_choices(text, choices[item]) for item, text in samples["text"].fillna("").items()
    ]
    return {
        "samples": rows_of(samples.assign(text=texts).rename_axis("id")),
        "choices": choices,
        "keys": {
            item: [one.label for one in study.view(item).answers if one.is_key]
            for item in choices
            if choices[item]
        },
        "text_length": TEXT_LENGTH,
        "scales": item_scales(study.matrix.items.loc[samples.index], study.matrix.benchmark),
    }
