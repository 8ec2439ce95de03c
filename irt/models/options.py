"""The choices that `fit` offers, and which go together."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from irt.data import Cells
from irt.data.scales import Scale
from irt.errors import IrtError
from irt.text.phrases import listing, quoted

Model = Literal["rasch", "2pl", "3pl", "4pl", "partial", "graded"]
Method = Literal["auto", "em", "mml", "nuts", "svi"]


class Specification(NamedTuple):
    """What a model gives each item: a slope, a difficulty, and perhaps a floor and a ceiling."""

    n_parameters: int
    common_slope: bool = False
    partial_credit: bool = False
    is_graded: bool = False

    @property
    def is_2pl(self) -> bool:
        return self == SPECIFICATIONS["2pl"]


SPECIFICATIONS = {
    "rasch": Specification(2, common_slope=True),
    "2pl": Specification(2),
    "3pl": Specification(3),
    "4pl": Specification(4),
    "partial": Specification(2, partial_credit=True),
    "graded": Specification(2, is_graded=True),
}


@dataclass(frozen=True)
class Sampling:
    """Settings that only `nuts` and `svi` use."""

    dimensions: int = 1
    draws: int = 500
    chains: int = 4
    seed: int = 0
    device: str = "cpu"

    def __post_init__(self) -> None:
        for name, least in (("dimensions", 1), ("draws", 10), ("chains", 1), ("seed", 0)):
            if getattr(self, name) < least:
                raise IrtError(f"{name} is {getattr(self, name)}. It must be {least} or more.")


def resolve_method(model: str, method: str, sampling: Sampling) -> str:
    """The engine to run: `em`, `mml`, `nuts` or `svi`."""
    for name, value, allowed in (
        ("model", model, get_args(Model)),
        ("method", method, get_args(Method)),
    ):
        if value not in allowed:
            raise IrtError(
                f"There is no {name} {quoted(value)}. Choose {listing(allowed, last='or')}."
            )
    if sampling.dimensions > 1 and not SPECIFICATIONS[model].is_2pl:
        raise IrtError(f"Only the 2pl has several dimensions. Leave out the model {model}.")
    needs_pyro = SPECIFICATIONS[model].partial_credit or sampling.dimensions > 1
    if needs_pyro and method in ("em", "mml"):
        raise IrtError(
            f"{method} fits neither partial credit nor several dimensions. Use svi or nuts."
        )
    engine = method if method != "auto" else "svi" if needs_pyro else "em"
    if engine in ("em", "mml") and sampling.device != "cpu":
        raise IrtError(f"Only nuts and svi can run on {sampling.device}. Choose one as the method.")
    return engine


def check_responses(model: str, engine: str, cells: Cells, scale: Scale) -> None:
    """Refuse what would have to round the scores."""
    if not cells.is_binary and SPECIFICATIONS[model].partial_credit:
        raise IrtError(
            f"The model partial is for passes and failures with a score beside them, and these are "
            f"{scale}. Use the default model, or graded."
        )
    if not cells.is_binary and engine == "mml" and not SPECIFICATIONS[model].is_graded:
        raise IrtError(
            f"mml fits the {model} only to passes and failures, and these are {scale}. Use the "
            "default method, or the model graded."
        )
