"""`hf-dst benchmark`."""

import json
from argparse import Namespace
from pathlib import Path

from hf_dst.benchmarks.run import benchmark
from hf_dst.benchmarks.tables import benchmark_tables
from hf_dst.core.limits import MAX_VALUES, check_limit
from hf_dst.models import METHODS


def run(arguments: Namespace) -> None:
    check_limit(arguments.values, MAX_VALUES, "values", "lower --values")
    names = arguments.model or [f"{method}/cpu" for method in METHODS if method != "normalizer"]
    record = benchmark(names, Path(arguments.data), arguments.dialogues, arguments.values)
    print(json.dumps(record, indent=2) if arguments.json else benchmark_tables(record))
