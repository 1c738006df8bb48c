"""Labelled data for training and scoring: a dataset folder or a JSON Lines file."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hf_dst.core.dialogue import LabeledDialogue
from hf_dst.core.errors import DSTError, first_line, suggest
from hf_dst.core.files import PathLike, read_versioned
from hf_dst.core.parsing import parse_labeled
from hf_dst.core.schema import SCHEMA_FILE, Schema, load_schema
from hf_dst.corpora.jsonl import read_dialogues
from hf_dst.corpora.rows import from_row

FORMAT_VERSION = 1
MANIFEST_FILE = "manifest.json"


@dataclass(frozen=True)
class LabeledData:
    dialogues: list[LabeledDialogue]
    schema: Schema | None  # a JSON Lines file has none


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST_FILE
    if not path.exists():
        raise DSTError(f"{folder}: is not a dataset folder; build one with `hf-dst data multiwoz`")
    return read_versioned(path, FORMAT_VERSION, "dataset")


def read_split(folder: Path, split: str) -> list[LabeledDialogue]:
    import pyarrow.parquet

    splits = read_manifest(folder)["splits"]
    if split not in splits:
        raise DSTError(f"{folder}: has no split {split!r}; {suggest(split, splits)}")
    file = folder / splits[split]["file"]
    try:
        batches = pyarrow.parquet.ParquetFile(file).iter_batches(batch_size=256)
        return [from_row(row) for batch in batches for row in batch.to_pylist()]
    except (OSError, pyarrow.ArrowException) as error:
        raise DSTError(f"{file}: cannot be read ({first_line(error)}); rebuild it") from None


def load_labeled(path: PathLike, split: str | None = None) -> LabeledData:
    """One split of a folder, `test` unless another is named, or the whole of a file."""
    folder = Path(path)
    if folder.is_dir():
        return LabeledData(read_split(folder, split or "test"), load_schema(folder / SCHEMA_FILE))
    if path != "-" and not folder.exists():
        raise DSTError(
            f"{path}: no such file or folder; pass labelled dialogues, "
            "or build a dataset with `hf-dst data multiwoz`"
        )
    if split:
        raise DSTError(f"{path}: a file has no splits; leave out --split")
    return LabeledData(list(read_dialogues(path, parse_labeled)), None)


def checksum(dialogues: Iterable[LabeledDialogue]) -> str:
    """SHA-256 of ids, text and states, whatever file they came from."""
    digest = hashlib.sha256()
    for labeled in dialogues:
        for turn, label in zip(labeled.dialogue.turns, labeled.labels, strict=True):
            row = [labeled.id, turn.system, turn.user, label.state]
            digest.update(json.dumps(row, sort_keys=True).encode())
    return digest.hexdigest()
