"""An option that takes one value keeps its last, and never in silence."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand

from irt.errors import notify


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        values, _, order = self.make_parser(ctx).parse_args(list(args))
        for option, n in Counter(order).items():
            if n > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                last = values[str(option.name)]
                notify(f"{option.opts[0]} was given {n} times, and only the last holds: {last}.")
        return super().parse_args(ctx, args)
