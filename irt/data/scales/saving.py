"""A scale as JSON, which is how a saved matrix, fit or bank holds it.

A scale is the range and the direction of a benchmark's scores. Where scores were turned into passes
and failures, the field `source` holds the scale that they had before.
"""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from irt.data.scales.pass_fail import PassFail
from irt.data.scales.scale import Scale
from irt.data.scales.scores import Scores
from irt.errors import IrtError
from irt.text.phrases import quoted

# Every kind of scale that can be saved. The name of its class is its `kind` in JSON.
KINDS: tuple[type[Scale], ...] = (PassFail, Scores)


def to_json(scale: Scale) -> dict[str, Any]:
    """Return the scale's `kind`, and those of its fields that are set."""
    assert type(scale) in KINDS, "A scale that is not in KINDS could not be loaded again."
    fields = {name: value for name, value in asdict(scale).items() if value is not None}
    if "source" in fields:
        fields["source"] = to_json(scale.raw)
    return {"kind": type(scale).__name__} | fields


def from_json(content: Mapping[str, Any]) -> Scale:
    """Return the scale that `to_json` described. An empty mapping stands for pass or fail."""
    fields = dict(content)
    name = fields.pop("kind", PassFail.__name__)
    kinds = {kind.__name__: kind for kind in KINDS}
    if name not in kinds:
        raise IrtError(f"This irt does not know the scale {quoted(name)}. Upgrade irt-toolkit.")
    if "source" in fields:
        fields["source"] = from_json(fields["source"])
    return kinds[name](**fields)
