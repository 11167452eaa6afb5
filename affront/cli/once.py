"""An option that takes one value may not be given two, of which only the last would count."""

from copy import copy
from typing import Any

from typer.core import TyperCommand, TyperOption

from affront._base.errors import AffrontError


class OptionsOnce(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # A twin in which every option is repeatable shows all the values that each was given.
        twin = copy(self)
        twin.params = [copy(param) for param in self.params]
        single = [
            p for p in twin.params if isinstance(p, TyperOption) and not (p.multiple or p.is_flag)
        ]
        for option in single:
            option.multiple = True
        given, *_ = twin.make_parser(ctx).parse_args(list(args))
        for option in single:
            if len(values := dict.fromkeys(given.get(option.name or "", ()))) > 1:
                both = " and ".join(
                    own if isinstance(own, str) else " ".join(own) for own in values
                )
                raise AffrontError(f"{option.opts[0]} takes one value, not {both}. Keep one.")
        return super().parse_args(ctx, args)
