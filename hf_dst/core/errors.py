"""The one error that users are meant to see, and helpers that word it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class DSTError(ValueError):
    """Bad input. The message is one line: the file, the place, the cause and the remedy."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` in front of any `DSTError` raised inside the block."""
    try:
        yield
    except DSTError as error:
        raise DSTError(f"{place}: {error}") from None


def suggest(name: str, known: Iterable[str]) -> str:
    """The remedy for a name that is not among `known`."""
    names = list(known)
    close = get_close_matches(name, names, n=1)
    if close:
        return f"did you mean {close[0]!r}?"
    return "use one of " + ", ".join(names[:16]) + (", ..." if len(names) > 16 else "")


def first_line(error: BaseException) -> str:
    """A library's message, shortened to fit inside one of ours."""
    return (str(error).strip() or type(error).__name__).splitlines()[0]
