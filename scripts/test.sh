#!/bin/sh
# Run the tests in an environment of their own, .venv. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."
. scripts/environment.sh
make_environment .venv || { echo "test.sh: memkit needs Python 3.11 or newer, or uv." >&2; exit 1; }
install_into .venv --editable '.[dev,mcp]'
# onnxruntime comes to each new Python late.
install_into .venv --editable '.[semantic]' || echo "test.sh: without the semantic extra, its tests are skipped." >&2
exec .venv/bin/python -m pytest "$@"
