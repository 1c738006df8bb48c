# Sourced by the other scripts: makes a virtual environment, activates it and installs hf-dst.
# EXTRAS names the extras, as in "[test]". HF_DST_VENV moves the environment from .venv.
venv="${HF_DST_VENV:-.venv}"
[ -x "$venv/bin/python" ] || python3 -m venv "$venv"
. "$venv/bin/activate"
# The version that the published figures used. Any torch already installed is kept.
python -m pip show --quiet torch 2>/dev/null || python -m pip install --quiet torch==2.13.0
python -m pip install --quiet --editable ".${EXTRAS:-}"
