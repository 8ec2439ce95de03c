"""A paragraph to copy into a paper."""

from typing import Any

from irt.analysis.methods import methods_of
from irt.analysis.study import Study


def context(study: Study) -> dict[str, Any]:
    return {"methods": methods_of(study)}
