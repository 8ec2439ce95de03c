"""The report's section on whether the benchmark is still worth running."""

from functools import partial
from typing import Any

from irt.present.items.health import health_table
from irt.present.pages.images import plot_of
from irt.present.pages.listings import listed
from irt.present.plots.records import dates_of, draw_records
from irt.present.study import Study


def context(study: Study) -> dict[str, Any]:
    """Return the variables of health.html. There is a picture only if the subjects have dates."""
    has_dates = dates_of(study.health) is not None
    return {
        "vitals": listed(health_table(study.health), study),
        "picture": plot_of(partial(draw_records, study.health)) if has_dates else None,
    }
