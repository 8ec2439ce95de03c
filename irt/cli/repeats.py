"""An option that takes one value is refused if it is given two."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand

from irt.errors import IrtError


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, order = self.make_parser(ctx).parse_args(list(args))
        for option, n_times in Counter(order).items():
            takes_one_value = not (option.multiple or getattr(option, "is_flag", False))
            if n_times > 1 and takes_one_value and not ctx.resilient_parsing:
                raise IrtError(
                    f"{option.opts[0]} was given {n_times} times, and takes one value. "
                    "Give it once."
                )
        return super().parse_args(ctx, args)
