"""Measure a tracker with nothing but a schema, and write the records. See docs/general.md."""

import logging
import sys
from argparse import ArgumentParser
from pathlib import Path

import torch

from hf_dst import DSTError
from hf_dst.core.outputs import write_json
from hf_dst.models.storage import digest
from hf_dst.research.experiments.any_schema.bfcl import measure_tool_calls
from hf_dst.research.experiments.any_schema.new_domains import measure_new_domains
from hf_dst.research.experiments.any_schema.services import measure_services
from hf_dst.research.experiments.any_schema.tables import FORMAT_VERSION, any_schema_tables
from hf_dst.tracking.backends import load_model
from hf_dst.tracking.locations import model_location
from hf_dst.training import provenance

SGD_SAMPLE = 120  # dialogues, for a model that would take hours on them all
PARTS = {
    "new-domains": lambda model, at: measure_new_domains(model, at / "new-domains", False),
    "new-domains-together": lambda model, at: measure_new_domains(model, at / "new-domains", True),
    "sgd": lambda model, at: measure_services(model, at / "sgd"),
    "sgd-sample": lambda model, at: measure_services(model, at / "sgd", SGD_SAMPLE),
    "bfcl": lambda model, at: measure_tool_calls(model, at / "more" / "bfcl.zip"),
}

parser = ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="+", choices=PARTS)
parser.add_argument("--model", default="general", help="a name, folder or Hub id")
parser.add_argument("--corpora", type=Path, default=".", help="has new-domains, sgd and more")
parser.add_argument("--out", type=Path, default="runs/any-schema", help="for the records")
given = parser.parse_args()

logging.getLogger("hf_dst").setLevel(logging.ERROR)  # each tool warns of what cannot be tracked
try:
    model = load_model(model_location(given.model), "cpu")
    facts = {
        "format_version": FORMAT_VERSION,
        "weights_sha256": digest(model.state_dict()),
        "commit": provenance.commit(),
        "hardware": provenance.hardware(model.device, 1),
        "threads": torch.get_num_threads(),
    }
    for part in given.parts:
        path = given.out / Path(given.model).name / f"{part}.json"
        write_json(path, facts | PARTS[part](model, given.corpora))
    print(*any_schema_tables(given.out), sep="\n\n")
except DSTError as error:
    sys.exit(str(error))
