"""The snippets of the manual run, where tiny models and data have the names that they use."""

import json
import re
import shlex

import pytest
import served
import toy
from conftest import ROOT

from hf_dst.cli.arguments import parse
from hf_dst.core.files import parse_yaml
from hf_dst.formats.dialogues import parse_dialogue
from hf_dst.formats.schemas import load_schema
from hf_dst.registry.methods import NAMED_MODELS
from hf_dst.research.experiments.study import load_study
from hf_dst.scoring.alignment import collect
from hf_dst.training.recipe import load_recipe

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
CARDS = sorted(ROOT.glob("model_cards/*/README.md"))
# These take hours, download, or need what such a command wrote. Only their flags are checked.
LONG = re.compile(
    r"hf-dst (experiment|benchmark|serve|train \S+/(cpu|paper|small|large)"
    r"|data multiwoz(?! --source)|.*/no-taxi|data (generate|label) .*--llm )"
)


def blocks(page, language=r"\w+"):
    return re.findall(rf"```({language})\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture
def folder(tmp_path, monkeypatch, hub, encoder, dataset, trained, streaming, savn, exported):
    links = {
        **{"examples": ROOT / "examples", "multiwoz_sp": dataset, "tracker-onnx": exported},
        "runs/mine": streaming,
        **{"model_cards/sumbt-triple-attn": trained, "model_cards/savn": savn},
        "sentence-transformers/all-MiniLM-L6-v2": encoder(),
        "MultiWOZ_2.1.zip": dataset.parent / "all.zip",
    }
    for name, target in links.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).symlink_to(target)
    toy.write_lines(tmp_path / "predictions.jsonl", toy.SPLITS["test"])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("datasets.config.USE_PARQUET_EXPORT", False)  # it is on another host
    monkeypatch.setattr("builtins.input", lambda _: "/quit")


@pytest.fixture
def service():
    """The URL of a service around the scripted model."""
    with served.serving() as http:
        yield str(http.base_url)


def run_command(line, cli):
    words = shlex.split(line, comments=True)
    if words[:1] != ["hf-dst"]:
        files = [word for word in words if word.endswith((".py", ".sh"))]
        assert all((ROOT / file).is_file() for file in files), line
    elif LONG.match(line) or words[1] == "export":  # the `exported` fixture has run that one
        arguments = parse(words[1:])
        if arguments.command == "train":
            load_recipe(arguments.recipe, arguments.overrides)
    else:
        brief = ["epochs=0.2", *["student.epochs=0.2"] * ("--distill-into" in words)]
        cli(*words[1:], *brief * (words[1] == "train"))


@pytest.mark.parametrize("page", PAGES + CARDS, ids=lambda page: str(page.relative_to(ROOT)))
def test_snippets_and_links(page, folder, cli, tmp_path, request, monkeypatch):
    names = {}
    if "general-large" in page.read_text(encoding="utf-8"):  # it would download its encoder
        monkeypatch.setitem(NAMED_MODELS, "general-large", request.getfixturevalue("tiny_general"))
    for language, code in blocks(page):
        if "hf-dst train --data" in code:  # tuning the real model takes minutes
            monkeypatch.setitem(NAMED_MODELS, "general", request.getfixturevalue("tiny_general"))
        if language == "python":
            if (usual := "http://127.0.0.1:8000") in code:
                code = code.replace(usual, request.getfixturevalue("service"))
            exec(re.sub(r"epochs=\d+", "epochs=0.2", code), names)
        elif language == "sh":
            for line in code.replace("\\\n", "").splitlines():
                run_command(line, cli)
        elif language == "json":
            for row in map(json.loads, code.splitlines()):
                collect([("", row)]) if "turn" in row else parse_dialogue(row)
        elif language == "yaml" and "models" in parse_yaml(code):
            (tmp_path / "study.yaml").write_text(code)
            load_study(str(tmp_path / "study.yaml"))
        elif language == "yaml":
            load_schema(parse_yaml(code))
        else:
            assert language in ("text", "csv")
    text = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))  # not code
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
