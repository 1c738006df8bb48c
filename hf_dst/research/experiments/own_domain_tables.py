"""Draw the records of the learning curves, and of the study of other corpora, as Markdown."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

from hf_dst.cards.tables import table, with_interval
from hf_dst.core.errors import DSTError
from hf_dst.core.files import read_text, read_versioned
from hf_dst.core.outputs import write_text
from hf_dst.research.experiments.own_domain import FORMAT_VERSION, Figures
from hf_dst.research.experiments.own_domain_curves import DISTILLED, START, Cell, read_cells

_ACCURACY = "joint_goal_accuracy"
_PROTOCOLS = {"sgd": "fuzzy, by frame"}
_BLOCK = re.compile(r"(<!-- learning curves -->\n).*?(<!-- end -->)", re.DOTALL)
_CURVE_HEADER = (
    *("domain", "labelled dialogues", "seeds", "protocol", "test dialogues", _ACCURACY),
    *("predict nothing", "errors removed", "worst change", "start kept", "minutes (threads)"),
)

Cells = Mapping[Cell, Figures]


class _Gain(NamedTuple):
    errors_removed: float  # as a share of the start's
    worst_change: float  # of any seed, in points


def _protocol(scores: Mapping[str, Any]) -> str:
    return _PROTOCOLS.get(scores["protocol"], scores["protocol"])


def _corpus_rows(records: Mapping[str, Figures]) -> Iterator[tuple[str, Mapping[str, Any]]]:
    for group in ("unseen", "seen", "all"):
        if scores := records.get("sgd", {}).get(group):
            yield f"SGD validation, {group} services", scores
    for key, name in (("schema_only", "only a schema"), ("trained", "fine-tuned")):
        if result := records.get("woz", {}).get(key):
            yield f"WOZ 2.0 test, {name}", result["scores"]


def own_domain_tables(out: Path) -> str:
    """The table of the records that `OwnDomain.run` wrote into `out`."""
    records = {
        path.stem: read_versioned(path, FORMAT_VERSION, "experiment record")
        for path in sorted(out.glob("records/*.json"))
    }
    rows = [
        (name, _protocol(one), with_interval(one, _ACCURACY), f"{one['baseline'][_ACCURACY]:.2f}")
        for name, one in _corpus_rows(records)
    ]
    header = ("corpus", "protocol", "joint goal accuracy (95% interval)", "predict nothing")
    return table(header, rows)


def _gain(group: Sequence[Cell], cells: Cells) -> _Gain | None:
    """What a domain's point gains over its start, if every seed's start is recorded."""
    starts = [cells.get(cell._replace(point=START)) for cell in group]
    if group[0].point == START or not all(starts):
        return None
    before = [start["scores"][_ACCURACY] for start in starts if start]
    changes = [cells[c]["scores"][_ACCURACY] - one for c, one in zip(group, before, strict=True)]
    errors = 100 - mean(before)
    return _Gain(mean(changes) / errors if errors else 0, min(changes))


def _gain_cells(gain: _Gain | None) -> tuple[str, str]:
    return (f"{gain.errors_removed:.0%}", f"{gain.worst_change:+.2f}") if gain else ("", "")


def _minutes(records: Sequence[Figures]) -> str:
    """The mean time of the runs that had the most threads, and that number."""
    threads = max(record["threads"] for record in records)
    seconds = mean(record["seconds"] for record in records if record["threads"] == threads)
    return f"{seconds / 60:.1f} ({threads})"


def _curve_row(group: Sequence[Cell], cells: Cells) -> tuple[object, ...]:
    records, point = [cells[cell] for cell in group], group[0].point
    scores = [record["scores"] for record in records]
    accuracies = [one[_ACCURACY] for one in scores]
    accuracy = with_interval(scores[0], _ACCURACY)
    if len(group) > 1:
        accuracy = f"{mean(accuracies):.2f} (seeds {min(accuracies):.2f} to {max(accuracies):.2f})"
    if point == DISTILLED:
        teacher = mean(record["teacher_scores"][_ACCURACY] for record in records)
        point = f"{DISTILLED} (teacher {teacher:.2f})"
    trained = [record for record in records if "training" in record]
    kept = sum(record["training"]["comparison"]["kept_start"] for record in trained)
    return (
        *(group[0].domain, point, len(group), _protocol(scores[0]), scores[0]["dialogues"]),
        *(accuracy, f"{mean(one['baseline'][_ACCURACY] for one in scores):.2f}"),
        *_gain_cells(_gain(group, cells)),
        kept if trained else "",
        _minutes(trained) if trained else "",
    )


def _order(cell: Cell) -> tuple[str, bool, int, str]:
    """The start, generated data, each size, and then the distilled model."""
    size = int(cell.point) if cell.point.isdecimal() else 0
    return cell.domain, cell.point == DISTILLED, size, cell.point


def _averages(groups: Iterable[Sequence[Cell]], cells: Cells) -> Iterator[tuple[object, ...]]:
    """A row for each point that several domains have, in which each domain counts the same."""
    by_point = defaultdict(list)
    for group in groups:
        if gain := _gain(group, cells):
            by_point[group[0].point].append(gain)
    for point, gains in by_point.items():
        if len(gains) > 1:
            removed, changes = zip(*gains, strict=True)
            figures = _gain_cells(_Gain(mean(removed), min(changes)))
            yield f"mean of {len(gains)}", point, *[""] * 5, *figures, "", ""


def curves_table(out: Path) -> str:
    """A row for each domain and point in `out`, averaged over its seeds, and then their means."""
    cells, groups = read_cells(out), defaultdict(list)
    for cell in sorted(cells, key=_order):
        groups[cell.domain, cell.point].append(cell)
    if not groups:
        return "No cell has been recorded."
    header = [name.replace("_", " ") for name in _CURVE_HEADER]
    rows = [_curve_row(group, cells) for group in groups.values()]
    return table(header, [*rows, *_averages(groups.values(), cells)])


def refresh_page(page: Path, out: Path) -> None:
    """Put the table of curves between a page's `<!-- learning curves -->` and `<!-- end -->`."""
    drawn = curves_table(out)
    text, count = _BLOCK.subn(lambda found: f"{found[1]}\n{drawn}\n\n{found[2]}", read_text(page))
    if not count:
        raise DSTError(f"{page}: has no <!-- learning curves --> and <!-- end -->; add both lines")
    write_text(page, text)
