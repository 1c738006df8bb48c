"""Keep a run record: a folder with a model's training summary, scores, predictions and card."""

import gzip
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hf_dst.cards.card import model_card
from hf_dst.cards.runs import main_corpus
from hf_dst.cards.summary import SUMMARY_FILE, read_summary
from hf_dst.core.errors import DSTError
from hf_dst.core.files import PathLike, read_versioned
from hf_dst.core.outputs import staged, write_json
from hf_dst.core.prediction import Prediction
from hf_dst.corpora.dataset_folder import MANIFEST_FILE
from hf_dst.corpora.identify import identify_corpus
from hf_dst.registry.methods import NAMED_MODELS

FORMAT_VERSION = 1
METRICS_FILE = "metrics.json"


def read_record(folder: Path) -> dict[str, Any]:
    return read_versioned(folder / METRICS_FILE, FORMAT_VERSION, "run record")


def open_record(folder: Path, model: Path, fingerprint: str) -> dict[str, Any]:
    """The record in `folder`, or a new one, once it is certain to be about these weights."""
    if (folder / METRICS_FILE).exists():
        record, source = read_record(folder), folder / METRICS_FILE
    elif (folder / "README.md").exists():
        raise DSTError(f"{folder}: has a README.md and no record; choose another --record folder")
    else:
        record = {**read_summary(model), "format_version": FORMAT_VERSION, "results": {}}
        record["name"], source = folder.resolve().name, model / SUMMARY_FILE
        if names := [name for name, home in NAMED_MODELS.items() if home == model]:
            record["named_model"] = names[0]
        elif folder.resolve() == model.resolve() and not folder.is_absolute():
            record["folder"] = folder.as_posix()
    if record.get("weights_sha256") != fingerprint:
        raise DSTError(f"{source}: is about other weights; finish training, and use a new folder")
    return record


def describe_data(data: PathLike, schema: PathLike | None = None) -> dict[str, Any]:
    """What a result records of the `--data` and `--schema` that it was scored with.

    A file is named with its folder, as `pizza-test`, since many files are called `test`.
    """
    path = Path(data).absolute()
    if corpus := identify_corpus(path if (path / MANIFEST_FILE).is_file() else None):
        name, kind, title = corpus["name"], corpus["name"], corpus["title"]
    else:
        stem = path.name.partition(".")[0]
        name = title = path.resolve().name if path.is_dir() else f"{path.parent.name}-{stem}"
        kind = "custom"
    described = {"dataset": {"name": name, "type": kind, "title": title}}
    return {**described, "schema_file": Path(schema).name} if schema else described


def _result_name(record: dict[str, Any], result: dict[str, Any]) -> str:
    """The split, and whatever else sets this result apart from a plain one on the model's data."""
    dataset, split = result.get("dataset", {}).get("name", ""), result["split"]
    if dataset == (main_corpus(record) or {}).get("name"):
        dataset = ""
    schema = result.get("schema_file", "").partition(".")[0]
    parts = [
        dataset,
        "" if dataset and split == "test" else split,
        "" if dataset and (schema == "schema" or dataset.endswith(schema)) else schema,
        *([] if result["protocol"] == "strict" else [result["protocol"], result["domain"]]),
        "unnormalized" if "normalizer" in record and not result["normalized"] else "",
        result["backend"].removeprefix("torch"),
    ]
    return "-".join(filter(None, parts))


def predictions_file(result: str) -> str:
    """The name of the file that holds a result's predicted states."""
    return "predictions.jsonl.gz" if result == "test" else f"predictions-{result}.jsonl.gz"


def write_states(path: Path, predictions: Sequence[Prediction]) -> None:
    """Write predicted states as gzipped JSON Lines. The same states give the same bytes."""
    rows = (json.dumps({"id": p.id, "turn": p.turn, "state": p.state}) + "\n" for p in predictions)
    path.write_bytes(gzip.compress("".join(rows).encode(), mtime=0))


def add_result(
    folder: Path,
    record: dict[str, Any],
    result: dict[str, Any],
    predictions: Sequence[Prediction],
) -> None:
    """Store one split's scores, with the setup that gave them, and write the card again."""
    name = _result_name(record, result)
    record = {**record, "results": {**record["results"], name: result}}
    with staged(folder, last=METRICS_FILE) as scratch:
        write_states(scratch / predictions_file(name), predictions)
        write_json(scratch / METRICS_FILE, record)
        (scratch / "README.md").write_text(model_card(record), encoding="utf-8")
