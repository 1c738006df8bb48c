"""Train SUMBT: `accelerate launch examples/train_sumbt.py [KEY=VALUE ...] [--data D] [--out DIR]`.

Uses the `paper` recipe where there is a GPU and the `cpu` recipe otherwise, unless `--recipe`
names another. Build the dataset first with `hf-dst data multiwoz`.
"""

import sys
from argparse import ArgumentParser

import torch

from hf_dst.cli.main import main

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument(
        "--recipe", default="sumbt/paper" if torch.cuda.is_available() else "sumbt/cpu"
    )
    own, rest = parser.parse_known_args()
    print(f"Recipe: {own.recipe}", file=sys.stderr)
    sys.exit(main(["train", own.recipe, *rest]))
