"""Refuses slips in a command line that Typer would accept in silence, or would not explain."""

from collections import Counter
from itertools import pairwise
from typing import Any

from typer import BadParameter
from typer.core import TyperCommand

from irt.errors import IrtError

_WHERE_IT_TAKES_A_VALUE = {
    "--items": "To add a table about the items, give it to irt build table.",
    "--dry-run": "Only irt publish writes a preview into a folder.",
}
_SOMETIMES_A_FLAG = set(_WHERE_IT_TAKES_A_VALUE)  # In other commands they take none.


class CheckedCommand(TyperCommand):
    """A command that checks its words before it runs."""

    allow_extra_args = True  # so that they are refused here, with the likely cause

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        is_shell_completion = ctx.resilient_parsing
        if is_shell_completion:
            return super().parse_args(ctx, args)
        option_names = {name for parameter in self.get_params(ctx) for name in parameter.opts}
        _check_model_is_known(args, option_names, ctx.command_path)
        # A parser uses up its list, so each gets a copy.
        _, _, typed = self.make_parser(ctx).parse_args(list(args))
        options = [parameter for parameter in typed if parameter.param_type_name == "option"]
        _check_not_repeated(options)
        _check_values_given(options, args, option_names)
        try:
            left_over = super().parse_args(ctx, list(args))
        except BadParameter as error:
            if error.param is not None and error.param.param_type_name == "argument":
                _check_argument_not_taken(error.param.metavar or "An argument", options, args)
            raise
        if left_over:
            raise IrtError(_why_left_over(left_over[0], options, args, ctx.command_path))
        return left_over


def _check_model_is_known(words: list[str], option_names: set[str], command: str) -> None:
    """Explain `--model` where a command takes a saved fit instead. It may be meant in two ways."""
    if "--model" in words and "--model" not in option_names and "--fit" in option_names:
        raise IrtError(
            f"{command} has no --model. For another IRT model, save a fit with irt fit --model and "
            "pass it as --fit. To take only some subjects, pass --where."
        )


def _check_not_repeated(options: list[Any]) -> None:
    """Refuse `--items a --items b`, of which Typer would drop `a`."""
    for option, n_times in Counter(options).items():
        if n_times > 1 and not (option.multiple or option.is_flag):
            raise IrtError(
                f"{option.opts[0]} was given {n_times} times, and takes one value. Give it once."
            )


def _check_values_given(options: list[Any], words: list[str], option_names: set[str]) -> None:
    """Refuse `--dry-run --public`, where Typer would take `--public` for the name of a folder."""
    for option in options:
        if option.is_flag:
            continue
        for name, value in _words_after(option, words):
            if value.startswith("--") or (value.startswith("-") and value in option_names):
                raise IrtError(
                    f"{name} needs a value, and is followed by {value}. Write "
                    f"{name} {option.metavar or 'VALUE'}."
                )


def _check_argument_not_taken(argument: str, options: list[Any], words: list[str]) -> None:
    """Explain a missing argument, if an option that is elsewhere a flag took it as its value."""
    for option in options:
        for name, value in _words_after(option, words):
            if name in _SOMETIMES_A_FLAG and not option.is_flag:
                raise IrtError(
                    f'{argument} is missing. Here {name} takes a value, and took "{value}". Write '
                    f"{name} {option.metavar}."
                )


def _why_left_over(word: str, options: list[Any], words: list[str], command: str) -> str:
    """Explain a word for which the command has no place. It may have been meant for a flag."""
    for option in options:
        if not option.is_flag:
            continue
        for name, next_word in _words_after(option, words):
            may_be_its_value = name in _SOMETIMES_A_FLAG and not next_word.startswith("-")
            if next_word == word or may_be_its_value:
                advice = _WHERE_IT_TAKES_A_VALUE.get(name, "Leave that word out.")
                return f'In {command}, {name} takes no value, and is given "{next_word}". {advice}'
    return (
        f'{command} has no use for "{word}". Leave it out, or put quotes around a value that has '
        "spaces."
    )


def _words_after(option: Any, words: list[str]) -> list[tuple[str, str]]:
    """Return each use of an option, as its name and the word that follows."""
    return [(word, following) for word, following in pairwise(words) if word in option.opts]
