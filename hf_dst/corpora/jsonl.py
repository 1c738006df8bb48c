"""Dialogues from a JSON Lines file, read as they are needed."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from hf_dst.core.dialogue import Dialogue, LabeledDialogue
from hf_dst.core.errors import DSTError, located
from hf_dst.core.files import PathLike, read_json_lines

_D = TypeVar("_D", Dialogue, LabeledDialogue)


def read_dialogues(path: PathLike, parse: Callable[[Any, str], _D]) -> Iterator[_D]:
    """A dialogue with no id is named after its position, counted from 0."""
    seen: set[str] = set()
    for place, row in read_json_lines(path):
        with located(place):
            dialogue = parse(row, str(len(seen)))
            if dialogue.id in seen:
                raise DSTError(f"the id {dialogue.id!r} is used twice; give each dialogue its own")
        seen.add(dialogue.id)
        yield dialogue
    if not seen:
        raise DSTError(f"{path}: has no dialogues; write one JSON object a line")
