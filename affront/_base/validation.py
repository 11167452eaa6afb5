"""Pydantic's findings, worded as a cause and a fix."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError

from affront._base.errors import AffrontError, unknown

M = TypeVar("M", bound=BaseModel)


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def validate(model: type[M], values: Mapping[str, Any], where: str) -> M:
    """Build `model`, or report the first thing wrong with `values`.

    A model may have a method `example`, which gives a valid one for the path of a key.
    """
    try:
        return model.model_validate(values)
    except ValidationError as error:
        found = error.errors()[0]
    # The location also holds list positions, and for a union the name of the type that it tried.
    path = [p for p in found["loc"] if isinstance(p, str) and p not in ("str", "constrained-int")]
    key = ".".join(path)
    if found["type"] == "extra_forbidden":
        problem = str(unknown("key", path[-1], _owner(model, path[:-1]).model_fields))
    elif found["type"] == "literal_error":
        choices = re.findall(r"'([^']*)'", found["ctx"]["expected"])
        problem = str(unknown(key, str(found["input"]), choices))
    elif found["type"] == "missing":
        problem = f"The key {key!r} is missing."
    elif found["type"] == "tuple_type":
        problem = f"{key} takes a list, such as [{found['input']!r}]."
    elif isinstance(cause := found.get("ctx", {}).get("error"), AffrontError):
        problem = str(cause)
    elif key:
        problem = f"{key} cannot be {found['input']!r:.60}. {found['msg']}."
    else:
        problem = found["msg"].removeprefix("Value error, ") + "."
    example = getattr(model, "example", lambda _: "")(path)
    raise AffrontError(f"{where}: {problem}{example}")


def _owner(model: Any, path: list[str]) -> Any:
    for part in path:
        if get_origin(model) is dict:
            model = get_args(model)[1]
        else:
            model = model.model_fields[part].annotation
            model = get_args(model)[0] if get_origin(model) is tuple else model
    return model
