"""The models and methods that `irt.fit` offers, and which of them go together.

A method is what the user asks for. An engine is what runs: any method but `auto`. The engines are
`em` (variational EM), `mml` (marginal maximum likelihood), and the Bayesian `nuts` (the No-U-Turn
sampler) and `svi` (stochastic variational inference).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from irt.data import Cells
from irt.data.scales import Scale
from irt.errors import IrtError
from irt.models.logistic import GUESS, SLIP
from irt.text.phrases import listing, quoted

Model = Literal["auto", "rasch", "2pl", "3pl", "4pl", "partial", "graded"]
Method = Literal["auto", "em", "mml", "nuts", "svi"]

_BAYESIAN_ENGINES = ("nuts", "svi")
_LEAST_OF_SETTING = {"dimensions": 1, "draws": 10, "chains": 1, "seed": 0}


class Specification(NamedTuple):
    """What a model gives each item.

    Attributes:
        asymptotes: Which it has beside its slope and difficulty: a floor (`GUESS`), and a ceiling
            (`SLIP`).
        common_slope: Whether all items share one slope.
        partial_credit: Whether the curve also learns from the scores of failed attempts.
        is_graded: Whether each grade has a threshold too.
        learns_asymptotes: Whether a floor and a ceiling are added where the responses show them.
    """

    asymptotes: tuple[int, ...] = ()
    common_slope: bool = False
    partial_credit: bool = False
    is_graded: bool = False
    learns_asymptotes: bool = False


SPECIFICATIONS = {
    "auto": Specification(learns_asymptotes=True),
    "rasch": Specification(common_slope=True),
    "2pl": Specification(),
    "3pl": Specification((GUESS,)),
    "4pl": Specification((GUESS, SLIP)),
    "partial": Specification(partial_credit=True),
    "graded": Specification(is_graded=True),
}


@dataclass(frozen=True)
class Sampling:
    """The settings that only `nuts` and `svi` use. `draws` is for each chain."""

    dimensions: int = 1
    draws: int = 500
    chains: int = 4
    seed: int = 0
    device: str = "cpu"

    def __post_init__(self) -> None:
        for name, least in _LEAST_OF_SETTING.items():
            value = getattr(self, name)
            if value < least:
                raise IrtError(f"{name} is {value}. It must be {least} or more.")


def is_bayesian_only(model: str, sampling: Sampling) -> bool:
    """Whether only `nuts` and `svi` can fit this: partial credit, or several dimensions."""
    return SPECIFICATIONS[model].partial_credit or sampling.dimensions > 1


def choose_engine(model: str, method: str, sampling: Sampling) -> str:
    """Check that the options go together, and return `em`, `mml`, `nuts` or `svi`.

    The method `auto` is `em`, or `svi` where only the Bayesian engines can fit the model.
    """
    _check_choice("model", model, get_args(Model))
    _check_choice("method", method, get_args(Method))
    if sampling.dimensions > 1 and model not in ("auto", "2pl"):
        raise IrtError(f"Only the 2pl has several dimensions. Leave out the model {model}.")

    needs_bayes = is_bayesian_only(model, sampling)
    default_engine = "svi" if needs_bayes else "em"
    engine = default_engine if method == "auto" else method
    if engine in _BAYESIAN_ENGINES:
        return engine
    if needs_bayes:
        raise IrtError(
            f"{method} fits neither partial credit nor several dimensions. Use svi or nuts."
        )
    if sampling.device != "cpu":
        raise IrtError(f"Only nuts and svi can run on {sampling.device}. Choose one as the method.")
    return engine


def check_responses(model: str, engine: str, cells: Cells, scale: Scale) -> None:
    """Refuse a model or an engine that would have to round scores to passes and failures."""
    if cells.is_binary:
        return
    if SPECIFICATIONS[model].partial_credit:
        raise IrtError(
            "The model partial is for passes and failures with a score beside them, and these are "
            f"{scale}. Use the default model, or graded."
        )
    if engine == "mml" and not SPECIFICATIONS[model].is_graded:
        raise IrtError(
            f"mml fits the {model} only to passes and failures, and these are {scale}. Use the "
            "default method, or the model graded."
        )


def _check_choice(name: str, value: str, allowed: Sequence[str]) -> None:
    if value not in allowed:
        choices = listing(allowed, len(allowed), last="or")
        raise IrtError(f"There is no {name} {quoted(value)}. Choose {choices}.")
