# shellcheck shell=sh
# Making a Python environment with uv if it is there, else with Python alone. For install.sh and test.sh.

make_environment() {
    "$1/bin/python" -c '' 2>/dev/null && return
    for python in ${PYTHON:-python3 python3.14 python3.13 python3.12 python3.11 python}; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            "$python" -m venv --clear --without-pip "$1" && return
        fi
    done
    command -v uv >/dev/null && uv venv --quiet --clear --python '>=3.11' "$1"
}

install_into() {
    target=$1
    shift
    if command -v uv >/dev/null; then
        uv pip install --quiet --compile-bytecode --reinstall-package claude-memkit --python "$target/bin/python" "$@"
        return
    fi
    if ! "$target/bin/python" -m pip --version >/dev/null 2>&1; then
        # Debian keeps ensurepip in a package of its own; a pip outside the environment serves as well.
        if ! "$target/bin/python" -m ensurepip >/dev/null 2>&1; then
            python3 -m pip --python "$target/bin/python" install --quiet pip ||
                { echo "Python has no pip here. Install python3-venv, or uv." >&2; return 1; }
        fi
        "$target/bin/python" -m pip uninstall --quiet --yes setuptools 2>/dev/null || true # It slows every start.
    fi
    "$target/bin/python" -m pip install --quiet --disable-pip-version-check "$@"
}
