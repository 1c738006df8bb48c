"""Dialogues that the simulator writes for a run, from the user's schema.

They are all the training data when the user has none. Beside the user's own, they rehearse what a
few dialogues seldom show, such as corrections and withdrawals, so that the model does not forget
it. In distillation a teacher model labels them.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from hf_dst.core.dialogue import LabeledDialogue, TurnLabel
from hf_dst.core.schema import Schema
from hf_dst.corpora.ontology import with_training_values
from hf_dst.data.check import check
from hf_dst.labelling.generating import generate
from hf_dst.tracking.tracker import Tracker
from hf_dst.training.recipe import Recipe

_VALIDATION_DIALOGUES = 50  # generated when the user gives no dialogue at all
_MOST_DIALOGUES = 2000  # a run that needs more goes through these again


def _count_an_epoch(recipe: Recipe, own_dialogues: int) -> int:
    """How many generated dialogues an epoch has beside this many of the user's."""
    if own_dialogues:
        return math.ceil(recipe.rehearsal * own_dialogues)
    return recipe.generated_dialogues


def for_epoch(
    generated: Sequence[LabeledDialogue], recipe: Recipe, own_dialogues: int, epoch: int
) -> list[LabeledDialogue]:
    """An epoch's share of a run's generated dialogues, which goes on where the last one ended."""
    count = _count_an_epoch(recipe, own_dialogues) if generated else 0
    return [generated[i % len(generated)] for i in range(epoch * count, (epoch + 1) * count)]


def labelled_by(teacher: Tracker, dialogues: Sequence[LabeledDialogue]) -> list[LabeledDialogue]:
    """The dialogues with a model's states in place of their labels, and spans derived for them."""
    tracked = teacher.stream(labeled.dialogue for labeled in dialogues)
    relabelled = (
        (labeled.id, replace(labeled, labels=tuple(TurnLabel(one.state) for one in predictions)))
        for labeled, predictions in zip(dialogues, tracked, strict=True)
    )
    return check(relabelled, teacher.schema).dialogues


def generate_for_run(
    recipe: Recipe, schema: Schema, own: Sequence[LabeledDialogue], needs_validation: bool
) -> tuple[list[LabeledDialogue], list[LabeledDialogue]]:
    """Generate the dialogues of all a run's epochs, and those to validate on.

    Args:
        recipe: Says how many an epoch needs, and names any teacher.
        schema: The user's schema.
        own: The user's training dialogues, whose values the simulator uses too.
        needs_validation: Whether to generate validation dialogues. No teacher relabels them.

    Returns:
        The training dialogues and the validation dialogues. Either list may be empty.
    """
    count = min(_MOST_DIALOGUES, _count_an_epoch(recipe, len(own)) * math.ceil(recipe.epochs))
    if not count:
        return [], []
    held_out = (recipe.validation_dialogues or _VALIDATION_DIALOGUES) if needs_validation else 0
    dialogues = generate(with_training_values(schema, own), held_out + count, recipe.seed)
    train = dialogues[held_out:]
    if recipe.teacher:
        train = labelled_by(Tracker.from_pretrained(recipe.teacher, schema=schema), train)
    return train, dialogues[:held_out]
