#!/bin/sh
# Install memkit from this checkout into an environment of its own, then wire it into Claude Code.
# Usage: scripts/install.sh [--with semantic] [--with mcp] [options of `memkit init`]
set -eu
checkout=$(cd "$(dirname "$0")/.." && pwd)
venv="${XDG_DATA_HOME:-$HOME/.local/share}/memkit/venv"
bin="$HOME/.local/bin"
fail() { echo "install.sh: $1" >&2; exit 1; }

extras=
while [ "${1:-}" = --with ]; do
    case "${2:-}" in
        semantic | mcp) extras="${extras:+$extras,}$2" ;;
        *) fail "--with takes semantic or mcp." ;;
    esac
    shift 2
done
package="$checkout${extras:+[$extras]}"

. "$checkout/scripts/environment.sh"
make_environment "$venv" || fail "could not make $venv. memkit needs Python 3.11 or newer with its venv module, or uv."
install_into "$venv" "$package" || fail "the installation failed; see above."

mkdir -p "$bin"
for name in memkit memory-search; do
    if [ "$(readlink "$bin/$name" || true)" = "$venv/bin/$name" ]; then
        continue
    elif [ -e "$bin/$name" ] || [ -L "$bin/$name" ]; then
        echo "$bin/$name is someone else's, and stays. memkit's is $venv/bin/$name." >&2
    else
        ln -s "$venv/bin/$name" "$bin/$name"
    fi
done

"$venv/bin/memkit" init "$@"
case ":$PATH:" in
    *":$bin:"*) ;;
    *) echo "Claude needs nothing more. To run memkit yourself, add $bin to your PATH." >&2 ;;
esac
