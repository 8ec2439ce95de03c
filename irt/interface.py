"""The decorator `public`, which every function that users call has."""

import dataclasses
import functools
import inspect
import numbers
import os
from collections.abc import Callable, Iterable, Sequence
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, ParamSpec, TypeVar, Union, get_args, get_origin

import pandas as pd

from irt.errors import ArgumentTypeError, Notice, collecting_notices

P = ParamSpec("P")
T = TypeVar("T")


class _Kind(NamedTuple):
    """The types that an annotation lets through, and what a message calls them."""

    types: type | tuple[type, ...]
    name: str


_ANYTHING = _Kind(object, "anything")
_LIST = _Kind((Iterable, numbers.Real), "a list")  # An index, an array or one id does as well.
_PATH_AS_TEXT = _Kind(str, "a path")
_KINDS: dict[Any, _Kind] = {
    str: _Kind((str, numbers.Real), "a string"),  # An id may be a number.
    Literal: _Kind(str, "a string"),
    int: _Kind(numbers.Integral, "a whole number"),
    float: _Kind(numbers.Real, "a number"),
    bool: _Kind(object, "True or False"),  # Anything is true or false.
    os.PathLike: _Kind(os.PathLike, "a path"),
    NoneType: _Kind(NoneType, "None"),
    list: _LIST,
    Sequence: _LIST,
    Iterable: _LIST,
    Any: _ANYTHING,
    inspect.Parameter.empty: _ANYTHING,
}
# What to add to the message, by the name of the kind that was wanted.
_HINTS = {
    "a ResponseMatrix": " Make one with irt.read(path) or irt.ResponseMatrix.from_wide(frame).",
    "a Fit": " Make one with irt.fit(matrix).",
    "a path": " Give several paths as separate arguments, and a frame to "
    "irt.ResponseMatrix.from_long or from_wide.",
}


def public(function: Callable[P, T]) -> Callable[P, T]:
    """Make a function check its arguments against its annotations, and keep its notices.

    A notice is a warning that something was assumed, skipped or is uncertain. A frame that the
    function returns gets the notices of the call in `attrs["notices"]`. A dataclass gets them in
    its field `notices`, if it has one.
    """
    signature = inspect.signature(function)

    @functools.wraps(function)
    def checked(*arguments: P.args, **keywords: P.kwargs) -> T:
        _check_call(function.__qualname__, signature, arguments, keywords)
        with collecting_notices() as notices:
            result = function(*arguments, **keywords)
        return _with_notices(result, notices)

    return checked


def check_type(value: object, annotation: Any, place: str) -> None:
    """Raise `ArgumentTypeError` unless the value fits the annotation. `place` opens the message.

    The check is loose. `list[str]` lets through any iterable, and a single text or number, which
    stands for a list of one. `str` takes a number too, unless it stands for a path. A `Literal`
    takes any text, and `bool` or an annotation in quotes takes anything.
    """
    kinds = _kinds_allowed_by(annotation)
    if any(isinstance(value, kind.types) for kind in kinds):
        return
    names = list(dict.fromkeys(kind.name for kind in kinds if kind.name != "None"))
    hint = _HINTS.get(names[0], "")
    raise ArgumentTypeError(
        f"{place} must be {' or '.join(names)}, not {type(value).__name__}. Check the order of "
        f"the arguments.{hint}"
    )


def _check_call(
    function_name: str,
    signature: inspect.Signature,
    arguments: tuple[Any, ...],
    keywords: dict[str, Any],
) -> None:
    try:
        call = signature.bind(*arguments, **keywords)
    except TypeError as error:
        raise ArgumentTypeError(
            f"{function_name}: {error}. It takes {', '.join(signature.parameters)}."
        ) from None
    for name, argument in call.arguments.items():
        parameter = signature.parameters[name]
        values = argument if parameter.kind is parameter.VAR_POSITIONAL else [argument]
        for value in values:
            check_type(value, parameter.annotation, f"{function_name}: `{name}`")


def _kinds_allowed_by(annotation: Any) -> list[_Kind]:
    """Return a kind for each member of a union, or the one kind of any other annotation."""
    is_union = get_origin(annotation) in (Union, UnionType)
    members = get_args(annotation) if is_union else [annotation]
    takes_path = any(get_origin(member) is os.PathLike for member in members)
    return [
        _PATH_AS_TEXT if takes_path and member is str else _kind_of(member) for member in members
    ]


def _kind_of(annotation: Any) -> _Kind:
    outer_type = get_origin(annotation) or annotation
    if outer_type in _KINDS:
        return _KINDS[outer_type]
    if isinstance(outer_type, type):
        return _Kind(outer_type, f"a {outer_type.__name__}")
    return _ANYTHING  # such as an annotation in quotes


def _with_notices(result: T, notices: list[Notice]) -> T:
    messages = tuple(dict.fromkeys(str(notice) for notice in notices))
    if isinstance(result, pd.DataFrame):
        result.attrs["notices"] = messages
    elif messages and dataclasses.is_dataclass(result) and hasattr(result, "notices"):
        return dataclasses.replace(result, notices=messages)  # type: ignore[type-var]
    return result
