#!/bin/sh
# Run the tests in an environment of their own, .venv. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."
. scripts/environment.sh
make_environment .venv || { echo "test.sh: memkit needs Python 3.11 or newer, or uv." >&2; exit 1; }
install_into .venv --editable '.[dev,mcp,semantic]'
exec .venv/bin/python -m pytest "$@"
