#!/bin/sh
# Hands an event to memkit, unless `memkit init` has wired it already. Always exits 0.
root="${CLAUDE_CONFIG_DIR:-$HOME/.claude}"
grep -qs -e ' -m memkit hook"' "$root/settings.json" && exit 0

# A project's own modules must not stand in for memkit's.
unset PYTHONPATH
for program in "$(command -v memkit)" "$HOME/.local/bin/memkit"; do
    if [ -x "$program" ]; then
        command -v memkit >/dev/null || export MEMKIT_OFF_PATH="$program"
        "$program" hook
        exit 0
    fi
done

data="${CLAUDE_PLUGIN_DATA:-$root/memkit/state}"
if [ "$1" = SessionStart ] && [ "${MEMKIT:-}" != off ] && [ ! -e "$data/told" ]; then
    mkdir -p "$data" && : >"$data/told"
    echo '{"systemMessage": "The memkit plugin needs memkit itself. Clone its repository and run: pipx install . (or scripts/install.sh, which wires every project)."}'
fi
exit 0
