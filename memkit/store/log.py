"""A bounded log of what failed where nobody was looking, and what the user has yet to be told."""

import time
from contextlib import suppress

from memkit.store import files
from memkit.store.root import Store
from memkit.text import encodable
from memkit.text.redact import redact

KEPT_LINES = 200


def lines(store: Store) -> list[str]:
    path = store.state / "log"
    return files.read_text(path).splitlines() if path.exists() else []


def record(store: Store, message: str) -> None:
    message = " ".join(redact(encodable(message))[0].split())[:500]
    with suppress(OSError):
        store.keep_out_of_git(store.state)
        kept = [line for line in lines(store) if line[20:] != message][1 - KEPT_LINES :]
        files.write(store.state / "log", "\n".join([*kept, f"{time.strftime('%F %T')} {message}\n"]), durable=False)
        files.write(store.state / "untold", "", durable=False)


def untold(store: Store) -> str:
    """The latest failure, the first time that it is asked for."""
    try:
        (store.state / "untold").unlink()
        return "".join(lines(store)[-1:])
    except OSError:
        return ""
