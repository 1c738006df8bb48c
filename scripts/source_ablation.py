"""Train briefly on each source of the general model, and write the records. See docs/general.md."""

import logging
import sys
from argparse import ArgumentParser
from pathlib import Path

from hf_dst import DSTError
from hf_dst.core.outputs import write_json
from hf_dst.research.experiments.any_schema.ablation import Ablation, runs_of
from hf_dst.research.experiments.any_schema.tables import FORMAT_VERSION, ablation_table
from hf_dst.training import provenance
from hf_dst.training.recipe import load_recipe

RECIPE = "general/small"
RUNS = runs_of(load_recipe(RECIPE))

parser = ArgumentParser(description=__doc__)
parser.add_argument("--run", action="append", choices=RUNS, help="one run; by default, all")
parser.add_argument("--corpora", default=".", help="has the recipe's public sources")
parser.add_argument("--start-turns", type=int, default=2500, help="of a run from the encoder")
parser.add_argument("--added-turns", type=int, default=500, help="of each source, to continue")
parser.add_argument("--teacher", default="general-large", help="a name, folder or Hub id")
parser.add_argument("--work", type=Path, default="runs/source-ablation/work", help="for weights")
parser.add_argument("--out", type=Path, default="runs/source-ablation", help="for the records")
given = parser.parse_args()

logging.getLogger("hf_dst").setLevel(logging.ERROR)  # each tool warns of what cannot be tracked
try:
    recipe = load_recipe(RECIPE, corpora=given.corpora)
    ablation = Ablation(recipe, given.work, given.start_turns, given.added_turns, given.teacher)
    facts = {"format_version": FORMAT_VERSION, "commit": provenance.commit()}
    for run in given.run or RUNS:
        write_json(given.out / f"{run}.json", facts | ablation.measure(run))
    print(ablation_table(given.out, RUNS))
except DSTError as error:
    sys.exit(str(error))
