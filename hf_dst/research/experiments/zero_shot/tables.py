"""Make the Markdown tables of a leave-one-domain-out study from its records."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import mean, stdev
from typing import Any

from hf_dst.cards.tables import markdown_text, table
from hf_dst.research.experiments.records import Records
from hf_dst.research.experiments.tables import NOT_RUN
from hf_dst.research.experiments.zero_shot.plan import PLAIN, SOURCES, LeaveOneOut
from hf_dst.research.experiments.zero_shot.special_tokens import EVEN, GROUPS

Cells = dict[tuple[str, str], list[dict[str, Any]]]  # by model and domain, a record a seed

BETAS_PLOT, ATTENTION_PLOT = "betas.png", "attention.png"
_SETUPS = {
    PLAIN: "none",
    "oracle": "β = 0, oracle",
    "detector": "β = 0, detector",
    "oracle-chosen": "chosen β, oracle",
    "detector-chosen": "chosen β, detector",
}
_METRICS = ("joint_goal_accuracy", "slot_f1", "empty")


def cells(records: Records) -> Cells:
    """Group the records of held-out runs by model and domain."""
    found = defaultdict(list)
    for record in records.values():
        if "domain" in (settings := record["settings"]):
            found[settings["model"], settings["domain"]].append(record)
    return dict(found)


def _spread(values: Sequence[float]) -> str:
    return f"{mean(values):.2f}" + (f" ± {stdev(values):.2f}" if len(values) > 1 else "")


def _row(by_domain: Sequence[Sequence[Mapping[str, Any]]], setup: str) -> list[str]:
    """A cell for each domain's records, then the mean once all domains have some."""
    figures = [[[r["test"][setup][key] for r in seeds] for key in _METRICS] for seeds in by_domain]
    row = [" / ".join(map(_spread, cell)) if cell[0] else NOT_RUN for cell in figures]
    if not all(by_domain):
        return [*row, ""]
    means = (mean(map(mean, metric)) for metric in zip(*figures, strict=True))
    return [*row, " / ".join(f"{figure:.2f}" for figure in means)]


def scores_table(plan: LeaveOneOut, found: Cells) -> str:
    """Tabulate every model and setup by held-out domain, beside the paper's figures."""
    any_run = {domain: seeds[:1] for (_, domain), seeds in found.items()}
    rows = [["predict nothing", "", *_row([any_run.get(d, []) for d in plan.domains], "nothing")]]
    for model in plan.models:
        by_domain = [found.get((model, domain), []) for domain in plan.domains]
        for setup, name in _SETUPS.items() if any(by_domain) else [(PLAIN, "")]:
            rows.append([model, name, *_row(by_domain, setup)])
        for setup, paper in plan.paper.get(model, {}).items():
            figures = (f"{figure:.2f}" for figure in (*paper, mean(paper)))
            rows.append([f"{model} (paper)", _SETUPS[setup], *figures])
    return table(("model", "modulation", *map(markdown_text, plan.domains), "mean"), rows)


def _gain(gain: Mapping[str, Any]) -> str:
    return "{:+.2f} ({:+.2f} to {:+.2f})".format(gain["points"], *gain["interval"])


def gains_table(found: Cells) -> str:
    """Tabulate each setup's gain over predicting nothing and over no modulation."""
    rows = [
        (
            *(model, markdown_text(domain), len(seeds), name, f"{result['beta']:g}"),
            *(_gain(result["over_nothing"]), "" if setup == PLAIN else _gain(result["over_plain"])),
        )
        for (model, domain), seeds in found.items()
        for setup, name in _SETUPS.items()
        for result in [seeds[0]["test"][setup]]
    ]
    header = ("model", "domain", "seeds run", "modulation", "β")
    return table((*header, "over predicting nothing", "over no modulation"), rows)


def answers_table(found: Cells, model: str) -> str:
    """Tabulate for the manual what the paper's β gains in each of one model's runs."""
    rows = []
    for record in (one for (name, _), seeds in found.items() if name == model for one in seeds):
        settings, test, [training] = record["settings"], record["test"], record["models"].values()
        scores = (training["best"], test["nothing"], test[PLAIN])
        rows.append(
            [
                *(markdown_text(settings["domain"]), settings["seed"]),
                *(f"{figures['joint_goal_accuracy']:.2f}" for figures in scores),
                *(_gain(test[source]["over_plain"]) for source in SOURCES),
            ]
        )
    header = ("held out", "seed", "seen domains", "predict nothing", "no modulation")
    return table((*header, *(_SETUPS[source] for source in SOURCES)), rows)


def detector_table(plan: LeaveOneOut, found: Cells) -> str:
    """Tabulate the domain detector's precision and recall for each domain."""
    measured = {
        domain: [f"{seeds[0]['detector'][key]:.2f}" for key in ("precision", "recall")]
        for (_, domain), seeds in found.items()
    }
    rows = [[domain, *measured.get(domain, [NOT_RUN, ""])] for domain in plan.domains]
    return table(("domain", "precision", "recall"), rows)


def special_tokens_table(found: Cells) -> str:
    """Tabulate the share of attention on special tokens, for the cells that have recorded it."""
    columns, rows = (EVEN, *GROUPS.values()), []
    for (model, domain), seeds in found.items():
        if shares := [one for record in seeds if (one := record.get("special_tokens"))]:
            figures = (_spread([s[c] for s in shares]) if c in shares[0] else "" for c in columns)
            rows.append([model, markdown_text(domain), *figures])
    return table(("model", "held out", *columns), rows) if rows else ""


def sections(plan: LeaveOneOut, records: Records) -> Iterator[str]:
    """Yield the headings, paragraphs and tables of the study's page."""
    found = cells(records)
    yield "## Scores on the held-out domain"
    yield (
        "Each cell is joint goal accuracy / slot F1 / share of slots predicted empty, on the test "
        "split,\nwith the standard deviation where several seeds were run. A chosen β is the best "
        "on the held-out\ndomain's validation dialogues, so unlike β = 0 it uses labels of that "
        "domain, though no test label."
    )
    yield scores_table(plan, found)
    if not found:
        return
    yield "## Gains"
    yield (
        "Points of joint goal accuracy for the first seed, with 95% intervals from resampling the "
        "same test\ndialogues for both sides."
    )
    yield gains_table(found)
    yield from ("## The detector", "Against the oracle, over all test turns.")
    yield detector_table(plan, found)
    yield from ("## β on the validation split", f"![Accuracy by β]({BETAS_PLOT})")
    if shares := special_tokens_table(found):
        yield "## Attention on special tokens"
        yield (
            "The percentage of a slot's attention that is on `[CLS]` and `[SEP]` with no "
            "modulation, in up to 100\ntest dialogues that use the held-out domain. A slot's own "
            "turns are those about its domain."
        )
        yield shares
    if any("attentions" in seeds[0] for seeds in found.values()):
        yield from ("## Attention", f"![Attention before and after modulation]({ATTENTION_PLOT})")
