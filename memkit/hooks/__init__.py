"""The hooks' entry point. It always exits 0, and leaves anything long to a detached child."""

import json
import sys
from contextlib import suppress

from memkit.hooks import background
from memkit.hooks.events import HANDLERS, Hook
from memkit.store import sessions
from memkit.store.root import Store, default_root


def main() -> None:
    store, event, hook = Store(default_root(), lambda remark: None), "Hook", None
    output: dict[str, object] = {}
    failure, silenced = "", sessions.switch() == "off"
    try:
        payload = json.loads(sys.stdin.buffer.read().decode("utf-8", "replace") or "{}")
        event, session = payload.get("hook_event_name"), sessions.valid(payload.get("session_id"))
        store.refuse_links()
        if silenced:
            sessions.pause(store, session)
        elif event in HANDLERS:
            hook = Hook(store, payload, session or "unknown")
            if text := HANDLERS[event](hook):
                output["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": text}
    except Exception as error:  # Whatever it is, Claude's session comes first.
        failure = "" if silenced else background.failed(store, str(event), error)
    watched = event == "SessionStart" and not silenced and (not hook or hook.counts)
    with suppress(OSError):
        if watched and (failure or (store.state / "untold").exists()):
            from memkit.store import log

            output["systemMessage"] = f"memkit: {log.untold(store) or failure} (See `memkit logs` and `memkit doctor`.)"
        if output:
            print(json.dumps(output), flush=True)
        if hook and hook.later:
            background.detach(store, event, hook.later, hook.is_quick())
