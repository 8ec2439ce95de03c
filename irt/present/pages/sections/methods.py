"""The report's last section: a paragraph on the methods, to copy into a paper."""

from typing import Any

from irt.present.methods import methods_of
from irt.present.study import Study


def context(study: Study) -> dict[str, Any]:
    """Return what the template methods.html needs."""
    return {"methods": methods_of(study)}
