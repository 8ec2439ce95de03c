"""The choices that `fit` offers, and which go together."""

from dataclasses import dataclass
from typing import Literal, get_args

from irt.errors import IrtError
from irt.phrases import listing, quoted

Model = Literal["rasch", "2pl", "3pl", "4pl", "partial"]
Method = Literal["auto", "mml", "nuts", "svi"]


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
    if sampling.dimensions > 1 and model != "2pl":
        raise IrtError(f"Only the 2pl has several dimensions. Leave out the model {model}.")
    needs_pyro = model == "partial" or sampling.dimensions > 1
    if needs_pyro and method == "mml":
        raise IrtError("mml fits neither partial credit nor several dimensions. Use svi or nuts.")
    engine = method if method != "auto" else "svi" if needs_pyro else "em"
    if engine in ("em", "mml") and sampling.device != "cpu":
        raise IrtError(f"Only nuts and svi can run on {sampling.device}. Choose one as the method.")
    return engine
