"""What is stored and what is wired: the short form of `doctor`."""

import datetime as dt
from typing import Any

from memkit.claude import settings, wiring
from memkit.store import files, log
from memkit.store.backlog import Backlog
from memkit.store.catalog import Catalog
from memkit.store.items import DONE
from memkit.store.view import View
from memkit.text import blocks


def status(view: View) -> dict[str, Any]:
    store, found = view.store, wiring.read_settings(view.store)
    instructions = store.root / "CLAUDE.md"

    def stored(catalog: Catalog) -> dict[str, Any]:
        kinds = catalog.rows("iif(archived, 'archived', kind), count(*)", view.with_archive, then="GROUP BY 1")
        last = catalog.select(view.scope(), "kind = 'captured'", order="time DESC", limit=1)
        when = [{"id": n.id, "time": f"{dt.datetime.fromtimestamp(n.time):%Y-%m-%d %H:%M}"} for n in last]
        return {"notes": dict(kinds), "last_capture": when[0] if when else None}

    return {
        "root": str(store.root),
        "project": view.project and view.project.name,
        "mode": view.mode,
        "engine": store.config.engine,
        **view.consult(stored),
        "open_items": sum(item.status != DONE for item in Backlog(view).list()),
        "hooks": list(wiring.hook_commands(found)),
        "plugin": wiring.has_plugin_here(view, found),
        "instructions": bool(blocks.get_block(files.read_exact(instructions), "instructions", instructions)),
        "permissions": all(value in settings.listed(found, keys) for keys, value in wiring.permissions(store)),
        "last_error": next(reversed(log.lines(store)), None),
    }
