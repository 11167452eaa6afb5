"""Changes to a declaration from the command line or from Python."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from affront._base.errors import AffrontError, option, unknown
from affront._base.validation import validate
from affront.corpora.data_sources import with_sources
from affront.corpora.declared import options_for
from affront.corpora.locating import CORPUS_NAMES
from affront.data.declaration import Declaration, example_of, stated
from affront.labels.columns import task_name
from affront.labels.options import ReadOptions
from affront.recipes.recipe import HoldOut, Recipe, read_toml
from affront.tables.frames import is_column

D = TypeVar("D", bound=Declaration)


class DeclaredData(Declaration):
    """A file's `hold_out` belongs to its split, so it comes along with the declaration."""

    hold_out: HoldOut | None = None


def load_declaration(source: str | Path | Mapping[str, Any]) -> DeclaredData:
    """Read a corpus's name, a TOML file or its keys. A recipe's or spec's others are left out."""
    if isinstance(source, str) and source in CORPUS_NAMES:
        source = {"data": {"train": source}}
    if isinstance(source, Mapping):
        path, values = Path("data").absolute(), source
    elif (path := Path(source).expanduser()).is_file() and path.suffix.lower() == ".toml":
        values = read_toml(path)
    else:
        raise AffrontError(
            f"{option('--data')} takes a TOML file, which {source} is not.{example_of('data')}"
        )
    # A study's spec has keys that no recipe has.
    written = values.keys() if values.keys() & {"members", "grids"} else Recipe.model_fields.keys()
    others = written - DeclaredData.model_fields.keys()
    found = validate(DeclaredData, {k: v for k, v in values.items() if k not in others}, path.name)
    return with_sources(found, path.parent)


def with_declaration(written: D, source: str | Path | Mapping[str, Any] | None) -> D:
    """A recipe or a spec with that declaration in place of its own."""
    keys = {} if source is None else vars(load_declaration(source))
    return written.model_copy(
        update={key: value for key, value in keys.items() if value is not None}
    )


def with_flags_on_data(
    written: D,
    data: str | Path | Mapping[str, Any] | None = None,
    f1_of: Any = None,
    of_tasks: Mapping[str, Mapping[str, Any]] | None = None,
    **keys: Any,
) -> D:
    """`data` replaces the whole declaration, and `keys` those of its `[data]` that they name.

    `of_tasks` has, for a key such as `parent`, its value by task. Those tasks need not be declared
    if they are among `labels`.
    """
    written = with_declaration(written, data)
    declared = written.declared()
    given = {key: _as_key(key, value) for key, value in keys.items() if value is not None}
    flags = validate(Declaration, {"data": given, "f1_of": f1_of or ()}, "Options")
    flags = flags.model_copy(update={"corpus": declared.corpus})
    changes = stated(with_sources(flags).data)
    train = with_sources(flags, Path.cwd()).data.train
    if declared.data.inferred and train not in (None, declared.data.train):
        # What a run found in its files says nothing about other ones.
        declared = Declaration(corpus=declared.corpus)
    values = vars(declared) | {"data": vars(declared.data) | changes}
    values["f1_of"] = flags.f1_of or declared.f1_of
    if any((of_tasks or {}).values()):
        values["task"] = _changed_tasks(declared, values["data"]["labels"], of_tasks or {})
        values["data"]["inferred"] = False
    return written.model_copy(update=vars(validate(Declaration, values, "Options")))


def _as_key(key: str, value: Any) -> Any:
    return (
        list(dict.fromkeys(value)) if key in ("labels", "missing") and is_column(value) else value
    )


def _changed_tasks(
    declared: Declaration, labels: tuple[str, ...], of_tasks: Mapping[str, Mapping[str, Any]]
) -> dict[str, dict[str, Any]]:
    tasks = {name: stated(keys) for name, keys in declared.task.items()}
    taken = {keys.get("column", name) for name, keys in tasks.items()} | tasks.keys()
    # A column of shares is all that its task needs.
    labels = labels or (() if tasks else tuple(of_tasks.get("soft", ())))
    tasks |= {task_name(name): {"column": name} for name in labels if name not in taken}
    for key, by_task in of_tasks.items():
        for name, value in by_task.items():
            if not tasks:
                raise AffrontError(
                    f"{option('--' + key)} needs the tasks named, each with "
                    f"{option('--label-column')}."
                )
            if name not in tasks:
                raise unknown(f"task in {option('--' + key)}", name, tasks)
            tasks[name][key] = value
    return tasks


def declared_options(data: str | Path | Mapping[str, Any] | None, **keys: Any) -> ReadOptions:
    """How to read a file of labels, by a declaration and by flags."""
    declaration = with_flags_on_data(Declaration(), data, **keys)
    return options_for(declaration.data.train or "sample", declaration)
