"""What memkit puts into Claude Code's set-up."""

import json
import os
import re
import shlex
import sys
from pathlib import Path
from typing import Any

from memkit import wording
from memkit.claude import settings
from memkit.store import files
from memkit.store.projects import real
from memkit.store.root import BACKLOG, Store
from memkit.store.view import View
from memkit.text import header

LAUNCHERS = ("search", "show", "save", "backlog")
APPROVED = (*LAUNCHERS, "recent", "timeline", "context", "bank list", "bank show")
EVENTS = json.loads(files.template("plugin/hooks/hooks.json"))["hooks"]  # `init` wires what the plugin does.
TAKEN = ("list", "status", "doctor", "help")  # Too common as names of slash commands, or the client's own.
MARK = "Installed by `memkit init`"
# -E and -P keep a project's own modules and PYTHONPATH from standing in for memkit's.
PROGRAM = (sys.executable, "-EP", "-m", "memkit")


def read_settings(store: Store) -> settings.Json:
    return settings.read(store.root / "settings.json")


def our_hooks(found: settings.Json, event: str) -> list[tuple[settings.Json, settings.Json]]:
    """memkit's hooks for an event, each with the group that holds it."""
    pairs = [(g, hook) for g in settings.listed(found, ("hooks", event)) for hook in settings.listed(g, ("hooks",))]
    return [(group, hook) for group, hook in pairs if str(settings.at(hook, ("command",))).endswith(" -m memkit hook")]


def hook_commands(found: settings.Json) -> dict[str, str]:
    return {event: hook["command"] for event in EVENTS for _, hook in our_hooks(found, event)}


def has_plugin(found: settings.Json) -> bool:
    plugins = found.get("enabledPlugins")
    return isinstance(plugins, dict) and any(on and name.startswith("memkit@") for name, on in plugins.items())


def has_plugin_here(view: View, found: settings.Json) -> bool:
    """Whether the plugin is on for the user, or for the current repository alone."""
    paths = (view.project.folder / ".claude").glob("settings*.json") if view.project and view.project.folder else ()
    return any(map(has_plugin, (found, *map(files.read_state, filter(Path.is_file, paths)))))


def hook_group(event: str) -> settings.Json:
    [group] = EVENTS[event]
    return {**group, "hooks": [{**hook, "command": shlex.join([*PROGRAM, "hook"])} for hook in group["hooks"]]}


def _launchers(store: Store) -> list[Path]:
    return [store.root / "scripts" / f"memory-{name}.sh" for name in LAUNCHERS]


def permissions(store: Store) -> list[settings.Addition]:
    commands = [*(f"memkit {name}" for name in APPROVED), *map(files.shell_path, _launchers(store))]
    writable = [files.tilde(real(path)) for path in (store.memory, store.root / BACKLOG, store.state)]
    allowed: list[settings.Addition] = [(("permissions", "allow"), f"Bash({command} *)") for command in commands]
    return allowed + [(("sandbox", "filesystem", "allowWrite"), path) for path in writable]


def instructions(store: Store) -> str:
    """CLAUDE.md.example with this store's launchers in it."""
    text = files.read_text(files.shipped("CLAUDE.md.example"))
    return re.sub(r"~/\.claude/(scripts/[\w.-]+)", lambda match: files.shell_path(store.root / match[1]), text)


def plugin_instructions() -> str:
    text = files.read_text(files.shipped("CLAUDE.md.example")).replace(" They then need no approval.", "")
    return re.sub(
        r"~/\.claude/scripts/(?:memory-(\w+)\.sh|memkit)", lambda m: f"{wording.program()} {m[1] or ''}".strip(), text
    )


def own_files(store: Store) -> dict[Path, str]:
    """The launchers and skills, by where they go."""
    usual = real(store.root) == real("~/.claude")
    start = "" if usual else f"export CLAUDE_CONFIG_DIR={shlex.quote(str(store.root))}\n"
    run, found = f"# {MARK}, which rewrites it.\n{start}exec {shlex.join(PROGRAM)} ", {}
    for path in (store.root / "scripts" / "memkit", *_launchers(store)):
        found[path] = files.read_text(files.shipped(f"scripts/{path.name}")).replace("exec memkit ", run)
    program = files.shell_path(store.root / "scripts" / "memkit")
    for source in sorted(files.shipped("templates/plugin/skills").glob("*/SKILL.md")):
        name = source.parent.name
        name = f"memkit-{name}" if name in TAKEN else name
        text = re.sub(r"(?<=[`(])memkit (?=[a-z-])", lambda _: f"{program} ", files.read_text(source))
        text = header.update(text, {"name": name}) + f"\n<!-- {MARK}, which rewrites it. -->\n"
        found[store.root / "skills" / name / "SKILL.md"] = text
    return found


def desktop_settings() -> Path:
    folder = "~/Library/Application Support" if sys.platform == "darwin" else os.environ.get("XDG_CONFIG_HOME")
    return Path(folder or "~/.config").expanduser() / "Claude" / "claude_desktop_config.json"


def desktop_server(store: Store) -> settings.Json:
    return {"command": PROGRAM[0], "args": [*PROGRAM[1:], "mcp"], "env": {"CLAUDE_CONFIG_DIR": str(store.root)}}


def is_our_server(server: Any) -> bool:
    return settings.listed(server, ("args",))[-3:] == ["-m", "memkit", "mcp"]
