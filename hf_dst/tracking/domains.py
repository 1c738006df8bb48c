"""Guess what a turn is about from a schema's names and descriptions, with no training."""

import re
from collections import Counter, defaultdict

from hf_dst.core.dialogue import Turn
from hf_dst.core.schema import Schema, as_words

_NAME, _DESCRIPTION, _SLOT = 3, 2, 1  # what a word counts for, by where the schema has it
_ENOUGH = 2
_EMPTY_WORDS = (
    "a about after an and any are as at be before by can do doe find for from get go ha have how "
    "i if in is it kind many much my need of on one or other should so some such that the their "
    "there they thi to up user want what when where whether which who will with would you"
)


def _words(text: str) -> set[str]:
    """Without a final s, so that plurals match."""
    words = re.findall(r"[^\W_]+", text.lower())
    return {word.removesuffix("s") if len(word) > 2 else word for word in words}


class DomainDetector:
    """A word is a cue for the domain in which it counts most, unless another ties with it."""

    def __init__(self, schema: Schema) -> None:
        self._only = frozenset(schema.domains if len(schema.domains) == 1 else ())
        texts = [(_SLOT, s.domain, f"{s.words} {s.description}") for s in schema.slots]
        texts += [
            (_DESCRIPTION, name, schema.descriptions.get(name, "")) for name in schema.domains
        ]
        texts += [(_NAME, name, as_words(name)) for name in schema.domains]
        empty = set(_EMPTY_WORDS.split())
        uses: dict[str, dict[str, int]] = defaultdict(dict)
        for weight, domain, text in texts:
            for word in _words(text) - empty:
                uses[word][domain] = weight
        self._cues = {}
        for word, weights in uses.items():
            first, *others = Counter(weights).most_common(2)
            if not others or others[0][1] < first[1]:
                self._cues[word] = first

    def _named(self, text: str) -> frozenset[str]:
        scores: Counter[str] = Counter()
        for word in _words(text) & self._cues.keys():
            domain, weight = self._cues[word]
            scores[domain] += weight
        needed = max([_ENOUGH, *scores.values()])
        return frozenset(domain for domain, score in scores.items() if score == needed)

    def __call__(self, turn: Turn, before: frozenset[str] = frozenset()) -> frozenset[str]:
        """The domains that the user's words point to most, else the system's, else the last."""
        return self._only or self._named(turn.user) or self._named(turn.system) or before
