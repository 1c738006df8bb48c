"""Match phrases by keys that ignore case and spacing, or as whole values inside a text."""

import re

from hf_dst.values.types.base import fold

WORD = re.compile(r"[^\W_]+|&")


def squash(text: str, word: re.Pattern[str] = WORD) -> str:
    """Join the lower-case words of a text. `word` says what counts as a word.

    Example:
        >>> {squash("King's"), squash("kings"), squash("king -s")}
        {'kings'}
    """
    return "".join(word.findall(fold(text)))


def name_key(text: str) -> str:
    """Squash a name, and leave out a leading "the" unless that is all of it.

    Example:
        >>> name_key("The King's Arms"), name_key("Theatre")
        ('kingsarms', 'theatre')
    """
    key = squash(text)
    has_article = key.startswith("the") and WORD.findall(fold(text))[0] == "the"
    return (key.removeprefix("the") or key) if has_article else key


def whole_value(value: str) -> re.Pattern[str]:
    """Match a value in any case, but not inside a word or as a part of a time such as 17:30."""
    return re.compile(rf"(?<![\w:]){re.escape(value)}(?!\w|:\d)", re.IGNORECASE)
