"""What a recipe, a spec or a known corpus says about its data: `[data]` and `[task.NAME]`."""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from affront._base.errors import AffrontError, option, unknown
from affront._base.validation import Strict
from affront.tables.frames import is_column
from affront.tables.names import name_key

_TASK = '[task.sexist]\ncolumn = "label_sexist"\n'
_EXAMPLES = {
    "data": '[data]\ntrain = "posts.csv"\ntext = "text"\nsplit = "split"\nmissing = ["none"]',
    "corpus": '[corpus.gab]\ntrain = "gab.tsv"\ntask.hate = { column = "hd" }',
    "task": f'{_TASK}harmless = "not sexist"',
    "classes": f'{_TASK}classes = ["not sexist", "sexist"]',
    "f1_of": f'{_TASK}f1_of = "sexist"',
    "parent": '[task.category]\ncolumn = "label_category"\nparent = { sexist = "sexist" }',
    "filler": '[task.target]\ncolumn = "target"\nparent = { hate = "1" }\nfiller = "0"',
    "refines": '[task.vector]\ncolumn = "label_vector"\nrefines = "category"',
    "columns": '[task.abuse]\ncolumns = ["hd", "cv", "vo"]',
    "separator": '[task.abuse]\ncolumn = "labels"\nseparator = ","',
    "soft": '[task.rude]\ncolumn = "hard_label"\nsoft = "soft_label.1"',
    "votes": '[task.rude]\nvotes = "annotations"',
    "map": '[task.rude]\ncolumn = "class"\nmap = { hate = "yes", insult = "yes", neither = "no" }',
}
# The keys of `[data]` that say where the rows are, and not how to read them.
SOURCE_KEYS = ("train", "dev", "test")


def example_of(key: str) -> str:
    """A valid example of a key, to follow the message about a wrong one."""
    return f"\nA valid example:\n{_EXAMPLES.get(key, _EXAMPLES['task'])}"


def wrong_task(name: str, key: str, problem: object) -> AffrontError:
    return AffrontError(f"[task.{name}]: {problem}{example_of(key)}")


def _as_text(value: Any) -> Any:
    """A class such as 1 or true needs no quotes."""
    return str(value).lower() if isinstance(value, int | float) else value


def _as_list(value: Any) -> Any:
    return list(value) if is_column(value) else [value]


def _as_header(names: tuple[str, ...]) -> tuple[str, ...]:
    names = tuple(name.strip() for listed in names for name in listed.split(","))
    if "" in names or len(set(map(name_key, names))) < len(names):
        raise AffrontError(
            f"{option('--columns')} takes a name of its own for each column, such as text,label."
        )
    return names


def _as_sources(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _distinct(names: tuple[str, ...]) -> tuple[str, ...]:
    if repeated := [name for name in names if names.count(name) > 1]:
        raise AffrontError(f"{repeated[0]!r} is listed twice. Keep one.")
    return names


Word = Annotated[str, BeforeValidator(_as_text)]
WordList = Annotated[tuple[Word, ...], BeforeValidator(_as_list), AfterValidator(_distinct)]


class TaskKeys(Strict):
    """Without `column`, the labels are those under the task's name, or the raters' majority."""

    column: Word | None = None
    columns: WordList = ()
    separator: str | None = Field(default=None, min_length=1)
    soft: Any = None
    votes: WordList = ()
    map: dict[Word, Word] = {}
    classes: WordList = ()
    harmless: Word | None = None
    f1_of: Word | None = None
    parent: dict[str, Word] = {}
    filler: Word | None = None
    refines: str | None = None

    @property
    def has_several_labels(self) -> bool:
        """Whether a row may have several labels. With `votes`, a separator only parts the votes."""
        return bool(self.columns or (self.separator and not self.votes))

    @property
    def is_rated(self) -> bool:
        return bool(self.soft or self.votes)

    @property
    def named_columns(self) -> list[str]:
        soft = self.soft.values() if isinstance(self.soft, Mapping) else [self.soft]
        return [name for name in (self.column, *self.columns, *soft, *self.votes) if name]

    @property
    def above(self) -> list[str]:
        """The tasks that it depends on."""
        return [*self.parent, *filter(None, [self.refines])]


class DataKeys(Strict):
    """A source is a corpus's name, a path or a table in memory."""

    train: Any = None
    dev: Any = None
    test: Annotated[tuple[Any, ...], BeforeValidator(_as_sources)] = ()
    # Several are joined by a line break. Of `a|b`, a row gives the first that is filled.
    text: WordList = ()
    id: Word | None = None
    labels: WordList = ()
    split: Word | None = None
    context: Word | None = None
    group: Word | None = None
    # Accepts an official split that has a group on both sides.
    shared_groups: bool = False
    missing: WordList = ()
    # Only the rows that have one of these values in each of these columns are read.
    where: dict[Word, WordList] = {}
    columns: Annotated[WordList, AfterValidator(_as_header)] = ()
    encoding: str | None = None
    max_rows: int | None = Field(default=None, ge=10)
    # A run writes these two. Its tasks were `inferred` if it was given none.
    inferred: bool = False
    digests: dict[str, str] = {}


class CorpusKeys(DataKeys):
    """A corpus under a name of the user's. Its keys replace those of `[data]` and `[task.NAME]`."""

    task: dict[str, TaskKeys] = {}


class Declaration(Strict):
    data: DataKeys = DataKeys()
    task: dict[str, TaskKeys] = {}
    corpus: dict[str, CorpusKeys] = {}
    # As `TASK.CLASS`, for tasks that are not declared.
    f1_of: WordList = ()

    @classmethod
    def example(cls, path: Sequence[str]) -> str:
        if not path or path[0] not in ("data", "task", "corpus"):
            return ""
        return example_of(path[2] if path[0] == "task" and len(path) > 2 else path[0])

    @model_validator(mode="after")
    def _tasks_are_sound(self) -> Self:
        in_order(self.task)
        for own in self.corpus.values():
            in_order(merged_tasks(self.task, own.task))
        return self

    def declared(self) -> "Declaration":
        """The declaration alone, without the other keys of a recipe or a spec."""
        return Declaration(**{key: getattr(self, key) for key in Declaration.model_fields})


K = TypeVar("K", DataKeys, TaskKeys)


def stated(keys: Strict) -> dict[str, Any]:
    """The keys that have a value."""
    return {key: value for key, value in vars(keys).items() if value}


def as_written_keys(value: Any) -> Any:
    """The stated keys as plain nested dicts, which TOML can hold."""
    if isinstance(value, Strict | Mapping):
        own = stated(value) if isinstance(value, Strict) else value
        tables = {key: as_written_keys(each) for key, each in own.items()}
        return {k: v for k, v in tables.items() if v or isinstance(value, Mapping)}
    return value


def merged(under: K, over: K) -> K:
    own = {key: value for key, value in stated(over).items() if key in type(under).model_fields}
    return under.model_copy(update=own)


def merged_tasks(
    under: Mapping[str, TaskKeys], over: Mapping[str, TaskKeys]
) -> dict[str, TaskKeys]:
    return {
        name: merged(under.get(name, TaskKeys()), over.get(name, TaskKeys()))
        for name in {**under, **over}
    }


def only_tasks(tasks: Mapping[str, TaskKeys], names: Sequence[str]) -> dict[str, TaskKeys]:
    """The tasks with these names, without their links to any other task."""

    def alone(keys: TaskKeys) -> TaskKeys:
        changes: dict[str, Any] = {} if keys.refines in names else {"refines": None}
        if not keys.parent.keys() <= set(names):
            changes |= {"parent": {}, "filler": None}
        return keys.model_copy(update=changes)

    return {name: alone(tasks[name]) for name in names if name in tasks}


def in_order(tasks: Mapping[str, TaskKeys]) -> list[str]:
    """The tasks' names as written, but each after those that it depends on. Checks their keys."""
    owners = {name: name for name, keys in tasks.items() if not keys.has_several_labels}
    for name, keys in tasks.items():
        _check_keys(name, keys)
        if keys.has_several_labels:
            owners |= dict.fromkeys(keys.columns or keys.classes, name)
    for name, keys in tasks.items():
        for other in keys.above:
            if other not in owners:
                key = "refines" if other == keys.refines else "parent"
                raise wrong_task(name, key, unknown(f"task in {key}", other, owners))
    above = {name: [owners[other] for other in keys.above] for name, keys in tasks.items()}
    try:
        TopologicalSorter(above).prepare()
    except CycleError as error:
        circle = " → ".join(error.args[1])
        raise wrong_task(error.args[1][0], "parent", f"it depends on itself: {circle}.") from None

    def with_ancestors(name: str) -> list[str]:
        return [*(each for other in above[name] for each in with_ancestors(other)), name]

    return list(dict.fromkeys(each for name in tasks for each in with_ancestors(name)))


_EXCLUSIVE = (
    (
        "columns",
        ("column", "separator", "classes", "harmless", "soft", "votes", "refines", "f1_of"),
    ),
    ("soft", ("votes", "separator")),
)


def _check_keys(name: str, keys: TaskKeys) -> None:
    given = stated(keys).keys()
    if not name.strip():
        raise wrong_task(name, "task", "a task needs a name.")
    several = [("separator", ("refines", "f1_of"))] * keys.has_several_labels
    for key, others in (*_EXCLUSIVE, *several):
        if key in given and (other := next((each for each in others if each in given), None)):
            raise wrong_task(name, key, f"{key} cannot go with {other}. Keep one.")
    if len(keys.parent) > 1:
        raise wrong_task(name, "parent", "parent takes one task and one of its classes.")
    if keys.filler and not keys.parent:
        raise wrong_task(name, "filler", "filler needs a parent.")
    if len(keys.classes) == 1 and not keys.has_several_labels:
        raise wrong_task(name, "classes", "classes needs two or more.")
    columns = keys.soft.values() if isinstance(keys.soft, Mapping) else [keys.soft or ""]
    if not all(isinstance(column, str) for column in columns):
        raise wrong_task(
            name, "soft", "soft takes a column, or a table of a column for each class."
        )
