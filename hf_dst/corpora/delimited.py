"""The rows of a CSV or TSV file, as spreadsheets save them."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, zip_longest

from hf_dst.core.errors import DSTError, located
from hf_dst.core.files import PathLike, read_text
from hf_dst.corpora.turn_rows import role

_SEPARATORS = ",;\t|"
_TITLE_LINES = 50


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The first line that names the user's column and the id's, its separator and its cells."""
    for index, line in enumerate(lines):
        for separator in _SEPARATORS:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
                if {"id", "user"} <= set(map(role, cells)):
                    return index, separator, [cell.strip() for cell in cells]
    raise DSTError(
        "has no header with the columns 'id' and 'user'; write a row a turn, "
        "under id, system, user and a column for each slot"
    )


def _record(header: list[str], cells: list[str]) -> dict[str, str]:
    for number, (name, cell) in enumerate(zip_longest(header, cells, fillvalue=""), 1):
        if cell and not name and number > 1:  # pandas puts its index in an unnamed first column
            raise DSTError(
                f"column {number} has {cell[:40]!r} and no name; "
                "name the column, or put quotes around text that holds the separator"
            )
    return {name: cell for name, cell in zip_longest(header, cells, fillvalue="") if name}


def read_table(path: PathLike) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield the place and the named cells of each row. Empty rows and repeated headers are none."""
    lines = io.StringIO(read_text(path), newline="")
    with located(path):
        skipped, separator, header = _header(list(islice(lines, _TITLE_LINES)))
        names = [name.lower() for name in header if name]
        if len(set(names)) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise DSTError(f"two columns are named {twice!r}; keep one")
    lines.seek(0)
    body = islice(lines, skipped + 1, None)
    reader = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        place = f"{path}, line {skipped + 2 + reader.line_num}"
        with located(place):
            try:
                row = next(reader, None)
            except csv.Error as error:
                raise DSTError(
                    f"is not valid CSV ({error}); put quotes around the whole of a cell that has "
                    "quotes, and double those inside it"
                ) from None
            if row is None:
                return
            cells = [cell.strip() for cell in row]
            if not any(cells) or cells == header:
                continue
            record = _record(header, cells)
        yield place, record
