"""`hf-dst train`."""

import json
import shlex
from argparse import Namespace
from pathlib import Path

from hf_dst.core.errors import DSTError
from hf_dst.hub.upload import Destination, create_repository
from hf_dst.training.recipe import Recipe, load_recipe


def _recipe(arguments: Namespace) -> tuple[Recipe, str]:
    """The recipe, and a name for its run."""
    overrides = [*filter(None, [arguments.recipe]), *arguments.overrides]
    if overrides and ("=" not in overrides[0] or Path(overrides[0]).is_file()):
        name = overrides.pop(0)
        start = {"checkpoint": arguments.model} if arguments.model else {}
        return load_recipe(name, overrides, **start), Path(name).stem
    if not (arguments.schema or arguments.model):
        raise DSTError("nothing to train; name a recipe, or fine-tune with --data and --schema")

    from hf_dst.training.fine_tuning import fine_tuning_recipe

    return fine_tuning_recipe(arguments.model, overrides), Path(arguments.schema or "finetune").stem


def _destination(arguments: Namespace) -> Destination | None:
    """The repository is made first, so that a wrong token fails before the training does."""
    if not arguments.push_to_hub:
        if arguments.private:
            raise DSTError("--private is for a repository; add --push-to-hub OWNER/NAME")
        return None
    to = Destination(arguments.push_to_hub, arguments.private)
    create_repository(to, "model", "run the same command again")
    return to


def run(arguments: Namespace) -> None:
    recipe, name = _recipe(arguments)
    out = arguments.out or Path("runs", f"{recipe.method}-{name}")
    to = _destination(arguments)

    from hf_dst.hub.model import push_model  # slow to import, so a wrong recipe fails first
    from hf_dst.tracking.backends import load_model
    from hf_dst.training.run import train

    if summary := train(recipe, arguments.data, out, arguments.schema, arguments.validation):
        result = {"model": str(out), "stopped": summary["stopped"], **summary["best"]}
        if to:
            flags = ["--model", str(out), *["--private"] * bool(to.private)]
            retry = f"run `{shlex.join(['hf-dst', 'push', to.repo_id, *flags])}`"
            result["pushed"] = push_model(load_model(str(out), "cpu"), to, retry=retry)
        print(json.dumps(result))
