"""A paragraph to copy into a paper."""

from typing import Any

from irt.present.methods import methods_of
from irt.present.study import Study


def context(study: Study) -> dict[str, Any]:
    return {"methods": methods_of(study)}
