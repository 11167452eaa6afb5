"""Self-contained pages. Everything that a template prints is escaped."""

from collections.abc import Sequence
from typing import Any

import jinja2

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("affront.reports"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["f3"] = "{:.3f}".format
_TEMPLATES.filters["count"] = "{:,.0f}".format


def some_classes(names: Sequence[str]) -> str:
    """Their names, unless those would crowd a table's cell."""
    listed = " and ".join(names)
    return listed if len(names) == 1 or len(listed) <= 30 else f"{len(names)} classes"


_TEMPLATES.filters["some_classes"] = some_classes


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)
