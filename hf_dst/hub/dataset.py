"""Publish a dataset folder."""

from dataclasses import replace
from pathlib import Path

from hf_dst.core.errors import DSTError
from hf_dst.core.schema import SCHEMA_FILE
from hf_dst.corpora.labeled import MANIFEST_FILE, read_manifest
from hf_dst.hub.upload import Destination, create_repository, upload

_RETRY = "run the same command again"


def push_dataset(folder: Path, to: Destination) -> str:
    """Only what the builder wrote is sent, whatever else the folder holds."""
    splits = [split["file"] for split in read_manifest(folder)["splits"].values()]
    files = [MANIFEST_FILE, SCHEMA_FILE, "README.md", *splits]
    if lost := [name for name in files if not (folder / name).is_file()]:
        raise DSTError(f"{folder}: lacks {lost[0]}; build it again with `hf-dst data multiwoz`")
    to = replace(to, repo_id=create_repository(to, "dataset", _RETRY))
    return upload(folder, to, "dataset", _RETRY, ["data/*.parquet"], only=files)
