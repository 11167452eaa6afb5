"""A trained model, as users hold it."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from affront._base.errors import AffrontError
from affront._base.files import check_output, path_digest
from affront._base.folders import check_replaceable, output_folder
from affront._base.progress import log
from affront._base.state import STATE_FILES
from affront.api.arguments import Declared, Names, PathLike, TableLike, Where, reading_keys
from affront.api.model_input import posts_to_answer, prediction_files
from affront.data.hierarchy import with_coarser
from affront.inference import flagging
from affront.inference.bundled_models import DEFAULT, bundled_model, bundled_name
from affront.inference.model import TrainedModel
from affront.inference.predicting import AnswerColumns, answers, given_votes
from affront.inference.saving import load_model, save_model
from affront.tables.frames import as_file
from affront.tables.sources import FOLLOWED_INPUT
from affront.text.language import mostly_not_english

_RECENT_TEXTS = 20
# The default model needs about ten seconds for this many texts, or for this many characters.
_MANY_TEXTS, _MANY_CHARACTERS = 5000, 500_000


class Model:
    """A trained ensemble. `affront.load` returns one, and every `Run` is one.

    It keeps its fold models loaded between calls, up to 2 GB of them.

    Attributes
    ----------
    name : str
        Its folder, or what it is in words.
    tasks : tuple of Task
        The tasks that it answers, parents first.

    Examples
    --------
    >>> import affront
    >>> model = affront.load()
    >>> [task.name for task in model.tasks]
    ['a', 'b', 'c', 'hate']
    """

    def __init__(self, trained: TrainedModel, name: str, bundled: str | None = None) -> None:
        self.tasks = trained.tasks
        self.name = name
        # Its name among the bundled models, if it is one. We know the language of those alone.
        self._bundled = bundled
        self._model = trained
        self._digests = self._digests_now()

    def __repr__(self) -> str:
        members = ", ".join(dict.fromkeys(member.name for member in self._model.members))
        tasks = ", ".join(task.name for task in self.tasks)
        return f"<affront.{type(self).__name__} {self.name}: {members} on {tasks}>"

    def predict(
        self,
        texts: str | Sequence[str] | TableLike,
        *,
        precision: float | None = None,
        recall: float | None = None,
        class_name: str | None = None,
        spans: bool = False,
        predictions: TableLike = None,
        text: Names = None,
        id: str | None = None,
        context: str | None = None,
        data: Declared = None,
        where: Where = None,
        missing: Names = None,
        encoding: str | None = None,
        columns: Names = None,
    ) -> Any:
        """Label texts.

        Parameters
        ----------
        texts : str, list of str, or table
            One text, several, or a table of them. A string is always a text, so give a file as a
            `pathlib.Path`.
        precision, recall : float, optional
            Flag as much as this precision allows, or as little as this recall allows, on the
            model's held-out rows. By default, the labels serve macro-F1.
        class_name : str, optional
            The class that `precision` or `recall` is for, as `CLASS` or `TASK.CLASS`.
        spans : bool
            Add `spans`: the start and the end of each stretch of words that makes the text
            offensive. A text has none if every task without a parent calls it harmless.
        predictions : table, or dict of tables by member, optional
            What the model's `File` members say about these rows, by id.
        text, id, context : str, optional
            The table's columns, where their names are neither the usual ones nor those in training.
            `context` holds the second text, for a model that reads one.
        data, where, missing, encoding, columns : optional
            How to read the table, as in `run`.

        Returns
        -------
        dict, or list of dict
            For one text, or for each in order. A task's label is under its name, such as `a`, and
            is None where the task's parent rules it out. A class's probability is under the
            task's and the class's names, such as `a_OFF`. If a table has ids, `id` comes first.
            A key such as `forced_b` has a task's label whatever its parent says.

        Examples
        --------
        >>> import affront
        >>> model = affront.load()
        >>> model.predict("you stupid idiot")["a"]
        'OFF'
        >>> model.predict("Have a nice day, idiot", spans=True)["spans"]
        [[17, 22]]
        >>> table = {"id": [7, 8], "text": ["Good morning", "you stupid idiot"]}
        >>> [(row["id"], row["a"]) for row in model.predict(table)]
        [('7', 'NOT'), ('8', 'OFF')]
        """
        keys, rows, tasks = reading_keys(locals()), [], [task.name for task in self.tasks]
        rule: dict[str, Any] = {"precision": precision, "recall": recall, "class_name": class_name}
        for part in self.stream(
            texts, spans=spans, predictions=predictions, data=data, **rule, **keys
        ):
            names = [name for name in part if name != "id" or part.has_ids or name in tasks]
            by_row = zip(*(part[name] for name in names), strict=True)
            rows += [dict(zip(names, row, strict=True)) for row in by_row]
        return rows[0] if isinstance(texts, str) else rows

    def stream(
        self,
        texts: str | Sequence[str] | TableLike,
        *,
        keep: bool = False,
        precision: float | None = None,
        recall: float | None = None,
        class_name: str | None = None,
        spans: bool = False,
        predictions: TableLike = None,
        data: Declared = None,
        **reading: Any,
    ) -> Iterator[AnswerColumns]:
        """Label a file of any size, a part at a time.

        Parameters
        ----------
        texts, precision, recall, class_name, spans, predictions, data, **reading
            As in `predict`. With `predictions`, which are joined by id, the file is one part.
        keep : bool
            Give all the input's columns in place of `id`.

        Returns
        -------
        iterator of dict
            Each part as a dict of columns, which are those that `affront predict` writes.

        Examples
        --------
        >>> import affront
        >>> [(part["id"], part["a"]) for part in affront.load().stream(["Hello", "you idiot"])]
        [(['1', '2'], ['NOT', 'OFF'])]
        """
        trained = self._model if self._model.is_loaded else self.trained
        threshold = flagging.choose_threshold(trained, class_name, precision, recall)
        files, recent, warned = prediction_files(trained, predictions), list[str](), False
        may_hint = self._bundled == DEFAULT and texts is not FOLLOWED_INPUT
        for posts in posts_to_answer(texts, trained, data, reading, predictions is not None):
            rows = posts.rows
            # A followed part may be one line, which alone says little about the input.
            recent = [*recent[-_RECENT_TEXTS:], *rows.texts]
            warned = warned or self.warn_of_language(recent)
            if may_hint and (
                len(rows) >= _MANY_TEXTS or sum(map(len, rows.texts)) >= _MANY_CHARACTERS
            ):
                log.info("This is a large input. --model fast is far quicker, and less accurate.")
                may_hint = False
            given = given_votes(trained, rows, self.tasks, files)
            found = answers(trained, rows.texts, threshold, given, rows.contexts, spans)
            yield AnswerColumns(posts, found, keep)

    def submit(
        self,
        table: TableLike,
        out: PathLike,
        *,
        task: str | None = None,
        format: str = "offenseval",
        language: str = "en",
        sample: TableLike = None,
        description: PathLike | None = None,
        match_shares: bool = False,
        shares: Mapping[str, float] | None = None,
        predictions: TableLike = None,
        text: Names = None,
        id: str | None = None,
        context: str | None = None,
        data: Declared = None,
        where: Where = None,
        missing: Names = None,
        encoding: str | None = None,
        columns: Names = None,
    ) -> Path:
        """Write a competition's submission file, and check it.

        Parameters
        ----------
        table : table
            The test rows, with their ids.
        out : str or Path
            The file to write. A name that ends in `.zip` gets an archive. A name without an
            ending is a folder, which gets a file for every task.
        task : str, optional
            The task to answer. By default, all.
        format : {"offenseval", "hateval", "tweeteval", "edos", "kaggle", "hasoc", "table"}
            The competition. `table` is a CSV file with the ids and a column for each task or label.
        language : {"en", "es"}
            For HatEval's file name.
        sample : table, optional
            The sample submission, which Kaggle and HASOC need.
        description : str or Path, optional
            A file that describes the system, for OffensEval's archive.
        match_shares : bool
            Set the thresholds so that the classes get their shares of the training rows.
        shares : dict, optional
            Shares to match instead, such as `{"OFF": 0.3}`.
        predictions, text, id, context, data, where, missing, encoding, columns
            As in `predict`.

        Returns
        -------
        Path
            The file or folder that was written.

        Examples
        --------
        >>> import affront
        >>> table = {"id": [7, 8], "text": ["Good morning", "you stupid idiot"]}
        >>> print(affront.load().submit(table, "a.csv", task="a").read_text(), end="")
        7,NOT
        8,OFF
        """
        from affront.reports.submission_sets import by_file
        from affront.reports.submissions import Submission, write_submission

        trained, out, file = self.trained, Path(out), as_file(table, "table")
        submission = Submission(
            format.lower(),
            task or "",
            language,
            None if sample is None else as_file(sample, "sample"),
            None if description is None else Path(description),
        )
        files = prediction_files(trained, predictions)
        outputs = by_file(submission, trained.tasks, out)
        for path in outputs:
            check_output(path, file, submission.sample, submission.description, *files.values())
        rows = next(posts_to_answer(file, trained, data, reading_keys(locals()), by_id=True)).rows
        answered = {path: each.tasks(trained.tasks) for path, each in outputs.items()}
        for path, each in outputs.items():
            each.check(rows.ids, answered[path], file)
        tasks = with_coarser([task for asked in answered.values() for task in asked], trained.tasks)
        wanted = None
        if match_shares or shares:
            usual = flagging.training_shares(trained.deciders)
            wanted = flagging.wanted_shares(tasks, usual, shares or {})
        self.warn_of_language(rows.texts)
        given = given_votes(trained, rows, tasks, files)
        decisions = trained.decide(rows.texts, tasks, given, rows.contexts)
        if wanted:
            decisions = flagging.match_shares(tasks, decisions, wanted)
            log.info("The thresholds were set on these texts. Say so beside any score.")
        for path, each in outputs.items():
            write_submission(each, rows.ids, answered[path], decisions, path)
            log.info("Wrote and checked %s: %d rows", path, len(rows))
        return out

    def save(self, folder: PathLike) -> Path:
        """Write it, without pickle, for `affront.load` and the commands to read.

        Parameters
        ----------
        folder : str or Path
            It is replaced whole, and only if it holds nothing but an earlier save.

        Returns
        -------
        Path
            The folder. That of a `Run` is the one that `affront run` writes, with its report.

        Examples
        --------
        >>> import affront
        >>> affront.load(affront.load().save("copy")).predict("you stupid idiot")["a"]
        'OFF'
        """
        self._write(Path(folder).expanduser())
        return Path(folder).expanduser()

    def _write(self, folder: Path) -> None:
        check_replaceable(folder, "model")
        with output_folder(folder, "model") as draft:
            save_model(self.trained, draft / "model")

    def warn_of_language(self, texts: Sequence[str]) -> bool:
        """Warn, and return True, if this is a bundled model and the texts are not English."""
        if is_foreign := self._bundled is not None and mostly_not_english(texts):
            log.warning(
                "Most of this does not look like English, the only language that %s knows, so it "
                "will miss most offence. Train the recipe best-multilingual on your language.",
                self.name,
            )
        return is_foreign

    @property
    def trained(self) -> TrainedModel:
        """Its members and deciders. It is for affront's own functions."""
        self.check_unchanged()
        return self._model

    def check_unchanged(self) -> None:
        """Fail if the files of the fold models, which are read late, have changed."""
        if self._digests_now() != self._digests:
            raise AffrontError(
                f"The files of {self.name} have been replaced or deleted since it was made or "
                "loaded. Load it again, or repeat its run."
            )

    def _digests_now(self) -> list[str | None]:
        files = (folder / name for folder in self._folders() for name in STATE_FILES)
        return [path_digest(file) if file.is_file() else None for file in files]

    def _folders(self) -> list[Path]:
        """The states that it has yet to read."""
        return [s for member in self._model.members for s in member.states if isinstance(s, Path)]


def as_model(model: Any) -> Model:
    """Open a `Model`, a folder, a fitted `AffrontClassifier`, or a bundled model."""
    if isinstance(model, Model):
        return model
    if isinstance(getattr(model, "model_", None), TrainedModel):
        return Model(model.model_, "the classifier")
    if not isinstance(model, str | Path | None):
        raise AffrontError(
            f"A model is a run, its folder or a fitted classifier, not this {type(model).__name__}."
        )
    if (name := bundled_name(model)) is None:
        return Model(load_model(Path(model or "").expanduser()), str(model))
    return Model(bundled_model(name), f"the {name} model", name)
