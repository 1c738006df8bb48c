"""Let the user take up the system's offer a turn late, which a corpus's users hardly ever do."""

from dataclasses import replace
from random import Random

from hf_dst.augmentation import phrases
from hf_dst.augmentation.editing import with_supports, with_turns
from hf_dst.core.dialogue import Dialogue, LabeledDialogue, Support, Turn, TurnLabel
from hf_dst.core.schema import Schema


def _is_systems(span: Support, turn: int) -> bool:
    """Whether the span is in what the system said at this turn."""
    at = span.evidence
    return at is not None and at.turn == turn and at.speaker == "system"


def with_late_reply(labeled: LabeledDialogue, schema: Schema, random: Random) -> LabeledDialogue:
    """Put small talk between the system's words and a reply that takes a value from them."""
    taking = [
        turn
        for turn, label in enumerate(labeled.labels)
        if turn and any(_is_systems(span, turn) for span in label.spans)
    ]
    if not taking:
        return labeled
    turn = random.choice(taking)
    exchange, before = labeled.dialogue.turns[turn], labeled.labels[turn - 1]
    offers = tuple(one for one in labeled.labels[turn].offers if _is_systems(one, turn))
    waiting = Turn(exchange.system, random.choice(phrases.SMALL_TALK))
    label = TurnLabel(before.state, before.domains, offers=offers)
    longer = with_turns(labeled, turn, [waiting], [label])

    def moved_back(span: Support) -> Support:
        if span.evidence and _is_systems(span, turn + 1):
            return replace(span, evidence=replace(span.evidence, turn=turn))
        return span

    turns, labels = list(longer.dialogue.turns), list(longer.labels)
    turns[turn + 1] = Turn(random.choice(phrases.REPLIES), exchange.user)
    users_own = (one for one in labels[turn + 1].offers if not _is_systems(one, turn + 1))
    labels[turn + 1] = replace(labels[turn + 1], offers=tuple(users_own))
    return LabeledDialogue(
        Dialogue(labeled.id, tuple(turns)), tuple(with_supports(one, moved_back) for one in labels)
    )
