"""Dialogues from wherever users keep them, read as they are needed."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from hf_dst.core.dialogue import Dialogue, LabeledDialogue
from hf_dst.core.errors import DSTError, first_line, located, suggest
from hf_dst.core.files import PathLike, read_json_rows
from hf_dst.core.parsing import numbered
from hf_dst.core.schema import Schema
from hf_dst.corpora.delimited import read_table
from hf_dst.corpora.published import from_published
from hf_dst.corpora.turn_rows import grouped, is_turn_row

Source = PathLike | Iterable[Any]
Placed = Iterator[tuple[str, Any]]
_D = TypeVar("_D", Dialogue, LabeledDialogue)

_TABLES = (".csv", ".tsv", ".tab")
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


def is_path(source: Source) -> bool:
    return isinstance(source, str | os.PathLike)


def name_of(source: Source) -> str:
    return str(source) if is_path(source) else "the data"


def opened(source: Source) -> Source:
    """A folder that `save_to_disk` wrote, as the `datasets` object that it holds."""
    folder = Path(str(source)) if is_path(source) else None
    if not folder or not any((folder / f).is_file() for f in ("dataset_dict.json", "state.json")):
        return source
    import datasets

    try:
        return datasets.load_from_disk(str(folder))
    except (OSError, ValueError, KeyError) as error:
        raise DSTError(f"{folder}: cannot be read ({first_line(error)}); save it again") from None


def parquet_rows(path: Path, remedy: str = "write it again") -> Iterator[dict[str, Any]]:
    import pyarrow.parquet

    try:
        for batch in pyarrow.parquet.ParquetFile(path).iter_batches(batch_size=256):
            yield from batch.to_pylist()
    except (OSError, pyarrow.ArrowException) as error:
        raise DSTError(f"{path}: cannot be read ({first_line(error)}); {remedy}") from None


def file_rows(path: PathLike) -> Placed:
    if Path(path).is_dir():
        if not (files := sorted(Path(path).glob("dialogues_*.json"))):
            raise DSTError(f"{path}: is not a dataset folder; pass a file of dialogues")
        return chain.from_iterable(map(read_json_rows, files))
    name = os.fspath(path).lower().removesuffix(".gz")
    if name.endswith(_WORKBOOKS):
        raise DSTError(f"{path}: is a workbook; save its sheet as CSV in UTF-8")
    if name.endswith(".parquet"):
        return numbered(parquet_rows(Path(path)), f"{path}, row")
    return read_table(path) if name.endswith(_TABLES) else read_json_rows(path)


def _rows(source: Source, split: str | None, usual: str) -> Placed:
    name, held = name_of(source), opened(source)
    if isinstance(held, Mapping):
        split = split or (next(iter(held)) if len(held) == 1 else usual)
        if split not in held:
            raise DSTError(f"{name}: has no split {split!r}; {suggest(split, map(str, held))}")
        return numbered(held[split], f"{name}, {split} row")
    if split:
        raise DSTError(f"{name}: has no splits; leave out --split")
    return (
        file_rows(held) if isinstance(held, str | os.PathLike) else numbered(held, f"{name}, row")
    )


def as_dialogue_rows(rows: Placed, schema: Schema | None) -> Placed:
    """Rows of any known shape, as one row in our own form for each dialogue."""
    if first := next(rows, None):
        rows = chain([first], rows)
        for place, row in grouped(rows, schema) if is_turn_row(first[1]) else rows:
            with located(place):
                ours = from_published(row)
            yield place, ours


def read_placed(
    source: Source,
    parse: Callable[[Any, str], _D],
    split: str | None = None,
    schema: Schema | None = None,
    usual: str = "test",
) -> Iterator[tuple[str, _D]]:
    """Each dialogue and its place. One with no id is named after its position, counted from 0.

    `schema` says which slots a table's columns mean, and `usual` which of several splits to read.
    """
    seen: set[str] = set()
    for place, row in as_dialogue_rows(_rows(source, split, usual), schema):
        with located(place):
            dialogue = parse(row, str(len(seen)))
            if dialogue.id in seen:
                raise DSTError(f"the id {dialogue.id!r} is used twice; give each dialogue its own")
        seen.add(dialogue.id)
        yield place, dialogue
    if not seen:
        raise DSTError(f"{name_of(source)}: has no dialogues; check that it is the right one")


def read_dialogues(
    source: Source, parse: Callable[[Any, str], _D], split: str | None = None
) -> Iterator[_D]:
    return (dialogue for _, dialogue in read_placed(source, parse, split))
