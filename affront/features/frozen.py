"""Frozen passes, which run once for each distinct text. The pool remembers what they gave."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set, Sized
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from affront._base.files import digest
from affront._base.progress import progress
from affront.features.texts import Texts
from affront.store.lots import Kept

# Takes inputs, and yields in any order each one's position and an array for each output.
RunPass = Callable[[Sequence[Any]], Iterator[tuple[int, Sequence[np.ndarray]]]]
# Token ids or strings, by a digest of each.
Inputs = Mapping[str, Sized]
Computed = np.ndarray | Kept


@dataclass(frozen=True)
class FrozenPass:
    """An encoder that learns nothing. Passes that differ only in their `outputs` can run as one.

    `digest` stands for its weights and its code, and `name` says where they came from.
    """

    digest: str
    name: str = field(compare=False)
    outputs: tuple[Any, ...]
    # The summed length of the inputs that are encoded between two writes to the store.
    lot_size: int

    def __str__(self) -> str:
        return self.name

    def key(self, output: Any) -> str:
        """What this output is stored and remembered under."""
        return digest([self.digest, output])[:32]

    def loaded(self) -> AbstractContextManager[RunPass]:
        """The encoder is let go after the block."""
        raise NotImplementedError

    def share_of_time(self, output: Any) -> float:
        """How much of the pass's time this output would take alone."""
        return 1.0

    def expected_bytes(self, inputs: Inputs) -> int:
        """The size of its outputs, where they are large and that is known beforehand."""
        return 0

    def expected_seconds(self, inputs: Inputs) -> float | None:
        return None


@dataclass(frozen=True, eq=False)
class Need:
    """What a member reads of a pass. The outputs belong in the pool of `texts`."""

    frozen: FrozenPass
    texts: Texts
    inputs: Inputs

    def remembered(self, output: Any) -> dict[str, Computed]:
        """The pool's outputs by name. Training fills this from the store."""
        return self.texts.once(self.frozen.key(output), lambda _: {})


def gaps(
    needs: Iterable[Need], present: Callable[[Need, Any], Set[str]]
) -> list[tuple[FrozenPass, Inputs]]:
    """The fewest passes that give what is needed, given the names `present` for each output."""
    lacking: defaultdict[tuple[FrozenPass, str], set[Any]] = defaultdict(set)
    inputs: dict[str, Sized] = {}
    for need in needs:
        encoder = replace(need.frozen, outputs=())
        inputs |= need.inputs
        for output in need.frozen.outputs:
            for name in need.inputs.keys() - present(need, output):
                lacking[encoder, name].add(output)
    grouped: defaultdict[tuple[FrozenPass, frozenset[Any]], list[str]] = defaultdict(list)
    for (encoder, name), outputs in lacking.items():
        grouped[encoder, frozenset(outputs)].append(name)
    return [
        (replace(encoder, outputs=tuple(sorted(outputs))), {n: inputs[n] for n in sorted(names)})
        for (encoder, outputs), names in grouped.items()
    ]


def in_lots(frozen: FrozenPass, inputs: Inputs) -> Iterator[dict[Any, dict[str, np.ndarray]]]:
    """Run a pass, and yield each lot's arrays by output and name. The longest inputs go first."""
    names = sorted(inputs, key=lambda name: -len(inputs[name]))
    sizes = np.array([max(1, len(inputs[name])) for name in names])
    starts = np.flatnonzero(np.diff((np.cumsum(sizes) - sizes) // frozen.lot_size)) + 1
    description = f"Running {frozen} on {len(names):,} texts"
    with progress(description, sizes.sum()) as advance, frozen.loaded() as run:
        for lot in np.split(np.arange(len(names)), starts):
            found = {}
            for position, arrays in run([inputs[names[at]] for at in lot]):
                found[lot[position]] = arrays
                advance(sizes[lot[position]])
            yield {
                output: {names[at]: found[at][column] for at in lot}
                for column, output in enumerate(frozen.outputs)
            }


def compute(needs: Sequence[Need]) -> None:
    """Put what the pools lack into their memory. Nothing is stored."""
    made: defaultdict[str, dict[str, np.ndarray]] = defaultdict(dict)
    for frozen, inputs in gaps(needs, lambda need, output: need.remembered(output).keys()):
        for lot in in_lots(frozen, inputs):
            for output, arrays in lot.items():
                made[frozen.key(output)] |= arrays
    for need in needs if made else ():
        for output in need.frozen.outputs:
            arrays = made[need.frozen.key(output)]
            need.remembered(output).update({n: arrays[n] for n in need.inputs if n in arrays})


def outputs_of(need: Need, names: Sequence[str]) -> list[tuple[Computed, ...]]:
    """Each named input's outputs. The pass runs on those that the pool lacks."""
    compute([need])
    by_output = [need.remembered(output) for output in need.frozen.outputs]
    return [tuple(known[name] for known in by_output) for name in names]


def as_array(output: Computed) -> np.ndarray:
    return output.read() if isinstance(output, Kept) else output
