"""Scales: what a benchmark's responses can be, and how its figures are shown.

`Scale` says what every scale does. Its two kinds are `PassFail` and `Scores`.
"""

from irt.data.scales.choosing import check_direction, joint_scale, stored_scale
from irt.data.scales.pass_fail import PASS_OR_FAIL, PassFail
from irt.data.scales.saving import KINDS, from_json, to_json
from irt.data.scales.scale import Scale
from irt.data.scales.scores import SHARES, Scores, scores_between

__all__ = [
    "KINDS",
    "PASS_OR_FAIL",
    "SHARES",
    "PassFail",
    "Scale",
    "Scores",
    "check_direction",
    "from_json",
    "joint_scale",
    "scores_between",
    "stored_scale",
    "to_json",
]
