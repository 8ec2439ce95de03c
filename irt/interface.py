"""What every public function does: it checks its arguments' types, and keeps its notices."""

import dataclasses
import functools
import inspect
import numbers
import os
from collections.abc import Callable, Iterable
from types import NoneType, UnionType
from typing import Any, Literal, ParamSpec, TypeVar, Union, get_args, get_origin

import pandas as pd

from irt.errors import ArgumentTypeError, collecting_notices

P = ParamSpec("P")
T = TypeVar("T")

# What an annotation accepts, and its name. Ids may be numbers, and anything is true or false.
_KINDS: dict[Any, tuple[type | tuple[type, ...], str]] = {
    str: ((str, numbers.Real), "a string"),
    int: (numbers.Integral, "a whole number"),
    float: (numbers.Real, "a number"),
    bool: (object, "True or False"),
    Any: (object, "anything"),
    os.PathLike: (os.PathLike, "a path"),
    NoneType: (NoneType, "None"),
}
_HINTS = {
    "a ResponseMatrix": " Make one with irt.read(path) or irt.ResponseMatrix.from_wide(frame).",
    "a Fit": " Make one with irt.fit(matrix).",
    "a path": " Give several paths as separate arguments, and a frame to "
    "irt.ResponseMatrix.from_long or from_wide.",
}


def public(function: Callable[P, T]) -> Callable[P, T]:
    """A frame that it returns has the notices in `attrs["notices"]`; any other, in `notices`."""
    signature = inspect.signature(function)

    @functools.wraps(function)
    def checked(*arguments: P.args, **keywords: P.kwargs) -> T:
        try:
            given = signature.bind(*arguments, **keywords).arguments
        except TypeError as error:
            raise ArgumentTypeError(
                f"{function.__qualname__}: {error}. It takes {', '.join(signature.parameters)}."
            ) from None
        for name, value in given.items():
            parameter = signature.parameters[name]
            for one in value if parameter.kind is parameter.VAR_POSITIONAL else [value]:
                check_type(one, parameter.annotation, f"{function.__qualname__}: `{name}`")
        with collecting_notices() as notices:
            result = function(*arguments, **keywords)
        return _with_notices(result, tuple(dict.fromkeys(map(str, notices))))

    return checked


def check_type(value: object, annotation: Any, place: str) -> None:
    is_union = get_origin(annotation) in (Union, UnionType)
    members = get_args(annotation) if is_union else [annotation]
    is_path = any(get_origin(member) is os.PathLike for member in members)
    kinds = [(str, "a path") if is_path and m is str else _kind(m) for m in members]
    if not any(isinstance(value, accepted) for accepted, _ in kinds):
        names = list(dict.fromkeys(name for _, name in kinds if name != "None"))
        hint = _HINTS.get(names[0], "")
        raise ArgumentTypeError(
            f"{place} must be {' or '.join(names)}, not {type(value).__name__}. Check the order of "
            f"the arguments.{hint}"
        )


def _kind(annotation: Any) -> tuple[type | tuple[type, ...], str]:
    origin = get_origin(annotation) or annotation
    if origin is Literal:
        return str, "a string"
    if origin in _KINDS:
        return _KINDS[origin]
    if not isinstance(origin, type) or origin is inspect.Parameter.empty:
        return _KINDS[Any]
    if origin.__name__ in ("list", "Sequence", "Iterable"):  # An index or an array does as well.
        return (Iterable, numbers.Real), "a list"
    return origin, f"a {origin.__name__}"


def _with_notices(result: T, notices: tuple[str, ...]) -> T:
    if isinstance(result, pd.DataFrame):
        result.attrs["notices"] = notices
    elif notices and dataclasses.is_dataclass(result) and hasattr(result, "notices"):
        return dataclasses.replace(result, notices=notices)  # type: ignore[type-var]
    return result
