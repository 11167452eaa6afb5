"""Declaring a command: each option is stated once, and reaches it under its name in Python."""

from collections.abc import Callable
from copy import copy
from functools import wraps
from inspect import Parameter, Signature
from typing import Annotated, Any, NamedTuple

import typer
from typer.core import TyperCommand, TyperOption

from affront._base.errors import AffrontError, argument_of

Command = Callable[..., None]
REQUIRED = Parameter.empty


class Declared(NamedTuple):
    """`parse` turns what was typed into what the command gets. If it gives `...`, that is none."""

    parameter: Parameter
    parse: Callable[[Any], Any] | None = None


def argument(name: str, kind: Any, help: str, default: Any = REQUIRED) -> Declared:
    annotation = Annotated[kind, typer.Argument(help=help)]
    return Declared(Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation))


def flag(
    usage: str,
    help: str,
    kind: Any = str,
    default: Any = None,
    name: str = "",
    parse: Callable[[Any], Any] | None = None,
    **rules: Any,
) -> Declared:
    """`usage` is such as `--out DIR`, `--test SOURCE...` if it is repeatable, or a lone switch."""
    written, _, value = usage.partition(" ")
    if value.endswith("..."):
        kind, help = list[kind], f"{help} Repeatable."
    elif not value and kind is str:
        kind, default = bool, False
    option = typer.Option(written, metavar=value.removesuffix("...") or None, help=help, **rules)
    kind = kind | None if default is None else kind
    annotation = Annotated[kind, option]
    name = name or argument_of(written)
    parameter = Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
    return Declared(parameter, parse)


def takes(*declared: Declared) -> Callable[[Command], Command]:
    """Give a command these arguments and options, in the signature that typer reads."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def call(**given: Any) -> None:
            given |= {p.name: parse(given[p.name] or ()) for p, parse in declared if parse}
            command(**{name: value for name, value in given.items() if value is not ...})

        vars(call)["__signature__"] = Signature([each.parameter for each in declared])
        call.__annotations__ = {parameter.name: parameter.annotation for parameter, _ in declared}
        return call

    return decorate


class OptionsOnce(TyperCommand):
    """An option that takes one value may not be given two, of which only the last would count."""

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
                both = " and ".join(v if isinstance(v, str) else " ".join(v) for v in values)
                raise AffrontError(f"{option.opts[0]} takes one value, not {both}. Keep one.")
        return super().parse_args(ctx, args)
