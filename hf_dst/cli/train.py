"""`hf-dst train`."""

import json
from argparse import Namespace
from pathlib import Path

from hf_dst.training.recipe import load_recipe


def run(arguments: Namespace) -> None:
    recipe = load_recipe(arguments.recipe, arguments.overrides)
    out = arguments.out or Path("runs", f"{recipe.method}-{Path(arguments.recipe).stem}")

    from hf_dst.training.run import train  # slow to import, so a wrong recipe fails first

    if summary := train(recipe, arguments.data, out):
        print(json.dumps({"model": str(out), "stopped": summary["stopped"], **summary["best"]}))
