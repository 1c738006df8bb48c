"""Download into a cache folder the encoders that the committed checkpoints are differences from."""

import json
import sys
from pathlib import Path

from huggingface_hub import hf_hub_download

ROOT = Path(__file__).parents[1]


def download(cache: str) -> None:
    for config in (
        *ROOT.glob("hf_dst/weights/*/config.json"),
        *ROOT.glob("model_cards/*/config.json"),
    ):
        if base := json.loads(config.read_text(encoding="utf-8")).get("base_encoder"):
            for file in ("config.json", "model.safetensors"):
                hf_hub_download(base["name"], file, revision=base["revision"], cache_dir=cache)


if __name__ == "__main__":
    download(sys.argv[1])
