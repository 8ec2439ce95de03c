"""What every engine, or method of estimation, returns. `estimation.py` makes it a `Fit`."""

from dataclasses import dataclass, field

from irt.arrays import Floats
from irt.models.details import Details
from irt.models.draws import Draws
from irt.models.prediction import Predictor


@dataclass(frozen=True, eq=False)
class Estimates:
    """Estimates as arrays, for just the subjects and items that have responses.

    Attributes:
        predictor: The abilities and the items' curves.
        items: The items' columns: `difficulty`, its `se`, `discrimination`, `discrimination_se`,
            and any more that the model has.
        subjects: The subjects' columns besides ability: `se`, and any more.
        advice: What to do about a fit that did not converge. It is empty if the fit did.
        log_likelihood: The engine's own. If None, it is worked out from the predictor.
        details: The engine's settings and diagnostics.
        draws: The posterior draws, if the engine has any.
        hyperprior: That of the items' prior, if the engine learnt one.
    """

    predictor: Predictor
    items: dict[str, Floats]
    subjects: dict[str, Floats] = field(default_factory=dict)
    advice: str = ""
    log_likelihood: float | None = None
    details: Details = field(default_factory=Details)
    draws: Draws | None = None
    hyperprior: Floats | None = None
