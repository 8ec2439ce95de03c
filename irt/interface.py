"""The decorator `public`, which every function that users call has."""

import dataclasses
import functools
import importlib
import inspect
import numbers
import os
from collections.abc import Callable, Iterable, Sequence
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, ParamSpec, TypeVar, Union, get_args, get_origin

import pandas as pd

from irt.errors import ArgumentTypeError, Notice, collecting_notices
from irt.io.tables.in_memory import as_pandas, is_frame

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
    "a ResponseMatrix": " Make one with irt.read, from a path or a frame, or with "
    "irt.ResponseMatrix.from_wide(frame).",
    "a Fit": " Make one with irt.fit(matrix).",
    "a path": " Give several paths as separate arguments, and a frame of results to irt.read.",
}


def public(function: Callable[P, T]) -> Callable[P, T]:
    """Make a function check its arguments against its annotations, and keep its notices.

    A notice is a warning that something was assumed, skipped or is uncertain. A frame that the
    function returns gets the notices of the call in `attrs["notices"]`. A dataclass gets them in
    its field `notices`, if it has one.

    Where an annotation allows a pandas frame, another library's table is converted to one.
    """
    signature = inspect.signature(function)

    @functools.wraps(function)
    def checked(*arguments: P.args, **keywords: P.kwargs) -> T:
        call = _checked_call(function.__qualname__, signature, arguments, keywords)
        with collecting_notices() as notices:
            result = function(*call.args, **call.kwargs)
        return _with_notices(result, notices)

    return checked


def public_function(name: str) -> Callable[..., Any]:
    """Return `irt.<name>`, for a public method that only hands its work to that function.

    The function may be built on the method's own class, whose module then cannot import it.
    """
    function: Callable[..., Any] = getattr(importlib.import_module("irt"), name)
    return function


def check_type(value: object, annotation: Any, place: str, advice: str = "") -> None:
    """Raise `ArgumentTypeError` unless the value fits the annotation. `place` opens the message.

    The check is loose. `list[str]` lets through any iterable, and a single text or number, which
    stands for a list of one. `str` takes a number too, unless it stands for a path. A `Literal`
    takes any text, and `bool` or an annotation in quotes takes anything. `advice` ends the
    message, in place of the usual hint.
    """
    kinds = _kinds_allowed_by(annotation)
    if any(isinstance(value, kind.types) for kind in kinds):
        return
    names = list(dict.fromkeys(kind.name for kind in kinds if kind.name != "None"))
    hint = advice or _HINTS.get(names[0], "")
    raise ArgumentTypeError(
        f"{place} must be {' or '.join(names)}, not {type(value).__name__}. Check the order of "
        f"the arguments.{hint}"
    )


def _checked_call(
    function_name: str,
    signature: inspect.Signature,
    arguments: tuple[Any, ...],
    keywords: dict[str, Any],
) -> inspect.BoundArguments:
    try:
        call = signature.bind(*arguments, **keywords)
    except TypeError as error:
        raise ArgumentTypeError(
            f"{function_name}: {error}. It takes {_parameters_in_words(signature)}."
        ) from None
    for name, argument in call.arguments.items():
        parameter = signature.parameters[name]
        if _allows_frames(parameter.annotation):
            argument = _with_pandas_frames(argument)
            call.arguments[name] = argument
        values = argument if parameter.kind is parameter.VAR_POSITIONAL else [argument]
        for value in values:
            advice = _advice_if_meant_for_keyword(value, signature)
            check_type(value, parameter.annotation, f"{function_name}: `{name}`", advice)
    return call


def _parameters_in_words(signature: inspect.Signature) -> str:
    """List the parameters, with an equals sign after each that must be given by name."""
    return ", ".join(
        f"{name}=" if parameter.kind is parameter.KEYWORD_ONLY else name
        for name, parameter in signature.parameters.items()
    )


def _advice_if_meant_for_keyword(value: object, signature: inspect.Signature) -> str:
    """Say where a matrix or a fit belongs, if a keyword is for just that class."""
    kind = type(value)
    if dataclasses.is_dataclass(kind):
        for name, parameter in signature.parameters.items():
            if parameter.kind is parameter.KEYWORD_ONLY and kind in get_args(parameter.annotation):
                return f" Give the {kind.__name__} by name, as {name}=."
    return ""


def _allows_frames(annotation: Any) -> bool:
    return annotation is pd.DataFrame or pd.DataFrame in get_args(annotation)


def _with_pandas_frames(argument: Any) -> Any:
    """Convert a table, or each that a list holds, to pandas. Anything else stays as it is."""
    if is_frame(argument):
        return as_pandas(argument)
    if type(argument) in (list, tuple):
        return type(argument)(_with_pandas_frames(entry) for entry in argument)
    return argument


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
