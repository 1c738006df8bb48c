"""`hf-dst data`."""

import sys
from argparse import Namespace

import datasets

from hf_dst.corpora.builder import build_multiwoz
from hf_dst.corpora.dataset_card import split_table


def run(arguments: Namespace) -> None:
    if not sys.stderr.isatty():
        datasets.disable_progress_bars()
    sources = (arguments.source, arguments.as_typed)
    manifest = build_multiwoz(arguments.out, *sources, arguments.unseen_names, arguments.acts)
    print(split_table(manifest))
