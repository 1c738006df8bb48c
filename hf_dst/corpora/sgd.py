"""A split of Schema-Guided Dialogue, with what its own task and our training need of it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hf_dst.core.dialogue import LabeledDialogue, Support
from hf_dst.core.errors import DSTError, located
from hf_dst.core.files import PathLike
from hf_dst.core.parsing import parse_labeled
from hf_dst.core.prediction import Evidence
from hf_dst.core.schema import Schema, load_schema
from hf_dst.corpora.published import from_published
from hf_dst.corpora.readers import file_rows

Part = tuple[Schema, list[LabeledDialogue]]


@dataclass(frozen=True)
class Split:
    """A label's `domains` are the services that have a frame at its turn."""

    schema: Schema
    dialogues: list[LabeledDialogue]
    services: Mapping[str, tuple[str, ...]]  # by dialogue: SGD gives them to a tracker

    def parts(self, dialogues: Iterable[LabeledDialogue]) -> list[Part]:
        """Dialogues of this split, grouped under the schema of their services."""
        groups = defaultdict(list)
        for labeled in dialogues:
            groups[self.services[labeled.id]].append(labeled)
        return [(self.schema.only(services), group) for services, group in sorted(groups.items())]


def _offers(turn: int, system: Mapping[str, Any], slots: set[str]) -> Iterator[Support]:
    """The spans that SGD marks in the system's words, for the slots of a state."""
    for frame in system["frames"]:
        for span in frame["slots"]:
            if (key := f"{frame['service']}-{span['slot']}") in slots:
                start, end = span["start"], span["exclusive_end"]
                text = system["utterance"][start:end]
                yield Support(key, text, "exact", Evidence(turn, "system", start, end, text))


def _framed(row: Mapping[str, Any], slots: set[str]) -> LabeledDialogue:
    """In SGD the user speaks first, and the speakers take turns."""
    labeled = parse_labeled(from_published(row))
    systems: list[Any] = [{"frames": []}, *row["turns"][1::2]]
    exchanges = zip(labeled.labels, systems, row["turns"][::2], strict=False)
    labels = (
        replace(
            label,
            domains=tuple(frame["service"] for frame in user["frames"]),
            offers=tuple(_offers(turn, system, slots)),
        )
        for turn, (label, system, user) in enumerate(exchanges)
    )
    return replace(labeled, labels=tuple(labels))


def read_sgd(root: PathLike, split: str) -> Split:
    """`root` holds SGD's folders `train` and `dev`."""
    folder = Path(root, split)
    if not (folder / "schema.json").is_file():
        raise DSTError(f"{root}: has no {split}/schema.json; give the folder of SGD, unpacked")
    schema = load_schema(folder / "schema.json")
    slots, dialogues, services = set(schema.keys), [], {}
    for place, row in file_rows(folder):
        with located(place):
            try:
                dialogues.append(_framed(row, slots))
                services[dialogues[-1].id] = tuple(sorted(row["services"]))
            except (KeyError, TypeError) as error:
                raise DSTError(f"is not as SGD publishes it ({error}); download it again") from None
    return Split(schema, dialogues, services)
