"""`fine_tune`, the public function that adapts a trained tracker to a user's own schema."""

from typing import Any

from hf_dst.core.files import PathLike
from hf_dst.data.splits import DialogueSource
from hf_dst.formats.schemas import SchemaLike
from hf_dst.tracking.tracker import Tracker
from hf_dst.training.run import train
from hf_dst.training.starting import fine_tuning_recipe


def fine_tune(
    dialogues: DialogueSource | None,
    schema: SchemaLike,
    out: PathLike,
    *,
    model: PathLike | None = None,
    validation: DialogueSource | None = None,
    **settings: Any,
) -> Tracker:
    """Fine-tune a tracker on your own labelled dialogues, save it in a folder, and load it.

    The tuned weights are kept only if they beat the starting ones on the validation dialogues. The
    scores before and after are logged, and stored under `comparison` in the folder's
    `training.json`. Calling it again with the same arguments resumes a run that was stopped.

    Args:
        dialogues: Dialogues with the whole state on every user turn: a file, a `datasets` folder
            or object, or a list. With None, dialogues are generated from the schema, and
            `general` is then changed only if `validation` shows a gain.
        schema: The slots to track, in any form that `load_schema` reads.
        out: The folder to save the model in.
        model: The tracker to start from, as a name, a folder or a Hub id. The default is `general`.
        validation: Labelled dialogues to choose the weights on. By default, the `validation` split
            of `dialogues` if they have one. Otherwise a fifth of them is set aside, and is trained
            on once the weights are chosen.
        **settings: Any setting of a training recipe, such as `epochs=5` or `seed=1`. With
            `distill_into="bundled"`, a faster model is also trained, into `out`'s folder
            `distilled`.

    Returns:
        The tracker that is saved in `out`, with your schema.

    Raises:
        DSTError: If a label does not fit the schema, a setting is unknown, or `out` holds other
            work. All of these are found before training begins.

    Example:
        >>> tracker = fine_tune("train.csv", "schema.yaml", "runs/pizza")  # doctest: +SKIP
        >>> tracker.start().step("A large margherita, please.").state  # doctest: +SKIP
        {'pizza-kind': 'margherita', 'pizza-size': 'large', 'pizza-quantity': '1'}
    """
    train(fine_tuning_recipe(model, (), **settings), dialogues, out, schema, validation)
    return Tracker.from_pretrained(out)
