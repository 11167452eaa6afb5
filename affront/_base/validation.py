"""Pydantic's findings, worded as a cause and a fix."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from affront._base.errors import AffrontError, unknown

M = TypeVar("M", bound=BaseModel)


def validate(model: type[M], values: Mapping[str, Any], where: str) -> M:
    """Build `model`, or report the first thing wrong with `values`."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        found = error.errors()[0]
    # The location also holds list positions, and for a union the name of the type that it tried.
    path = [p for p in found["loc"] if isinstance(p, str) and p not in ("str", "constrained-int")]
    key = ".".join(path)
    if found["type"] == "extra_forbidden":
        owner: Any = model
        for part in path[:-1]:
            annotation = owner.model_fields[part].annotation
            owner = next(iter(get_args(annotation)), annotation)
        problem = str(unknown("key", path[-1], owner.model_fields))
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
    raise AffrontError(f"{where}: {problem}")
