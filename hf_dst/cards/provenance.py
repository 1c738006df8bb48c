"""The sections of a model card that say how the model was trained, and on whose data."""

import textwrap
from collections.abc import Iterable, Iterator

from hf_dst.cards.runs import (
    Record,
    corpora,
    dialogues_drawn,
    has_only_sources,
    has_own_data,
    is_trained,
    main_corpus,
    runs,
)
from hf_dst.cards.tables import markdown_text, table
from hf_dst.corpora.rewrites import augments
from hf_dst.registry.methods import Method


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _listed(items: Iterable[object]) -> str:
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last


def _size_and_cost(record: Record) -> Iterator[str]:
    machine = record["hardware"]
    drawn = sum(dialogues_drawn(record, source) for source in record.get("sources", ()))
    bound = "At most " if drawn and record["stopped"] != "finished" else ""
    if dialogues := record["train_dialogues"] + drawn:
        yield f"{bound}{dialogues:,} training dialogues, seed {record['seed']}."
    if generated := record.get("generated_dialogues"):
        yield f"{generated:,} generated dialogues, seed {record['seed']}."
    if size := record.get("sgd_dialogues"):
        sgd = {"dialogues": size, "weight": record["recipe"].get("sgd_weight", 1)}
        more = dialogues_drawn(record, sgd)
        yield f"{more:,} more from SGD, each under the schema of its own services."
    yield (
        f"{record['steps']:,} steps in {record['training_seconds'] / 60:.0f} minutes, feature "
        f"caching and validation included ({record['stopped']})."
    )
    yield (
        f"{markdown_text(machine['device'])}, {machine['cores']} cores, {machine['processes']} "
        f"process(es), {record['peak_memory_gib']} GiB of memory at most."
    )


def _validation(record: Record, method: Method) -> Iterator[str]:
    best, comparison = record["best"], record.get("comparison") or {}
    baseline = f" (predict nothing: {best['baseline']:.2f})" if "baseline" in best else ""
    figure = (
        f"the best joint goal accuracy on {best['dialogues']:,} validation dialogues: "
        f"{best['joint_goal_accuracy']:.2f}{baseline}."
    )
    if comparison.get("kept_start"):
        yield f"The weights are the starting model's, unchanged, since it had {figure}"
    elif final := record.get("final_steps"):
        yield f"Step {best['step']:,} had {figure}"
        yield (
            f"{final:,} more steps then trained on the validation dialogues too, so that figure is "
            "not of the final weights."
        )
    else:
        yield f"The weights are those of step {best['step']:,}, which had {figure}"
    used = comparison.get("validation")
    if used == "generated":
        yield "The validation dialogues were generated; expect less on real ones."
    elif used == "training" or record["recipe"].get("validation_split") == "train":
        yield "The validation dialogues were training dialogues; expect less on new ones."
    elif has_only_sources(record):
        yield "The validation dialogues are from domains that the sources hold out of training."
    if not method.is_tracker:
        yield "Validation gave it each gold update's span, so the figure is an oracle's."
    if record.get("calibrated", record["recipe"].get("calibrate")):
        yield "Confidences were then calibrated on the same validation dialogues."


def _stages(record: Record) -> Iterator[str]:
    """The earlier runs that the weights come from, and which runs used mixed precision."""
    stages = runs(record)
    if earlier := stages[:-1]:
        steps, seconds = (sum(run[key] for run in earlier) for key in ("steps", "training_seconds"))
        yield (
            f"This is stage {len(stages)}. It began from {len(earlier)} run(s) of {steps:,} steps "
            f"and {seconds / 60:.0f} minutes in all, which the record has under `earlier`."
        )
    for precision in ("bf16", "fp16"):
        numbers = [n for n, run in enumerate(stages, 1) if run.get("mixed_precision") == precision]
        if numbers:
            which = f"Stage{'s' * (len(numbers) > 1)} {_listed(numbers)}" if earlier else "It"
            yield f"{which} trained in {precision} mixed precision."
    yield from (markdown_text(note) for run in stages for note in run.get("notes", ()))


def _training(record: Record, method: Method) -> Iterator[str]:
    yield from _size_and_cost(record)
    yield from _validation(record, method)
    if augments(record["recipe"]):
        yield "Each epoch rewrote some dialogues; their labels are automatically derived."
    if normalizer := record.get("normalizer"):
        yield (
            f"The value normaliser trained first, for {normalizer['training_seconds'] / 60:.0f} "
            "minutes more. Results named `unnormalized` leave it out."
        )
    yield from _stages(record)
    yield f"Commit {', '.join(record['commits'])}. The record has the recipe and checksums."


def _differences_from_paper(record: Record, method: Method) -> list[str]:
    if not method.papers or record["recipe"].get("checkpoint"):
        return []
    if f"{method.name}/paper" not in method.recipe_files:
        return []
    rows = [
        (name, *(f"{v:g}" if isinstance(v, float) else markdown_text(v) for v in values))
        for name, values in record["differences_from_paper_recipe"].items()
    ]
    differences = table(("setting", "this run", "`paper` recipe"), rows)
    title = "## Differences from the paper's setup"
    return [title, differences if rows else "This run used the `paper` recipe."]


def _known_values(record: Record) -> str:
    """Where the values that the schema lists come from, as far as the record can tell."""
    if has_only_sources(record):
        return "Each dialogue was read under its own schema. The stored schema is only an example."
    if main_corpus(record) and not record.get("final_steps"):
        return "The schema's known values come from its definition and the training split alone."
    return (
        "The publisher supplied the schema. If it was drafted from the dialogues that were scored, "
        "its known values include their labels, and the figures are too high."
    )


def _data(record: Record) -> Iterator[str]:
    """Sentences on everything that was trained on, other than weighted sources."""
    public, stages = corpora(record), runs(record)
    has_own = any(map(has_own_data, stages))
    if has_own:
        yield "The publisher's own dialogues and labels, with automatically derived spans."
    generating = [run for run in stages if run.get("generated_dialogues")]
    if generating:
        has_teacher = any(run["recipe"].get("teacher") for run in generating)
        labels = "model-labelled" if has_teacher else "with automatically derived labels"
        yield f"Dialogues generated from the publisher's schema, {labels}."
    if public and (has_own or generating):
        titles = _listed(markdown_text(corpus["title"]) for corpus in public)
        yield f"The model has also trained on {titles}."
    yield from (markdown_text(corpus["credit"]) for corpus in public)


def _sources(record: Record) -> str:
    """A table of the weighted sources of this run and the earlier ones."""
    rows = [
        (
            source["title"],
            *(markdown_text(source[key]) for key in ("authors", "license", "labels")),
            f"{dialogues_drawn(run, source):,}",
        )
        for run in runs(record)
        for source in run.get("sources", ())
    ]
    return table(("source", "by", "licence", "labels", "dialogues"), rows) if rows else ""


def provenance_sections(record: Record, method: Method) -> list[str]:
    """The paragraphs of a card from its heading "Training" to the end of its section "Data"."""
    if not is_trained(record):
        unknown = "No run record came with these weights, so their training and data are unknown."
        return ["## Training", unknown]
    paragraphs = [
        "## Training",
        bullets(_training(record, method)),
        *_differences_from_paper(record, method),
        "## Data",
        textwrap.fill(" ".join(_data(record)), 100),
        _sources(record),
        textwrap.fill(_known_values(record), 100),
    ]
    return [paragraph for paragraph in paragraphs if paragraph]
