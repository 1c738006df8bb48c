"""Train and score SAVN: `accelerate launch examples/train_savn.py [KEY=VALUE ...]`.

Builds the dataset if it is missing, trains the value normaliser and then slot attention, saves both
in one folder and scores the test split. Uses the `paper` recipe where there is a GPU and the `cpu`
recipe otherwise, unless `--recipe` names another.
"""

import os
import sys
from argparse import ArgumentParser
from pathlib import Path

import torch
from filelock import FileLock

from hf_dst.cli.main import main


def run(*command: str) -> None:
    if status := main(command):
        sys.exit(status)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument(
        "--recipe", default="savn/paper" if torch.cuda.is_available() else "savn/cpu"
    )
    parser.add_argument("--data", default="multiwoz_sp")
    parser.add_argument("--out")
    own, overrides = parser.parse_known_args()
    out = own.out or f"runs/savn-{Path(own.recipe).stem}"
    print(f"Recipe: {own.recipe}", file=sys.stderr)
    with FileLock(Path(out, "data.lock")):  # of several processes, the first builds it
        if not Path(own.data, "manifest.json").exists():
            run("data", "multiwoz", "--out", own.data)
    run("train", own.recipe, *overrides, "--data", own.data, "--out", out)
    if os.environ.get("RANK", "0") == "0":
        run("evaluate", "--model", out, "--data", own.data)
