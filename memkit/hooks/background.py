"""The work that a hook leaves to a detached child."""

import os
import select
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from memkit.errors import MemkitError
from memkit.store import sessions
from memkit.store.root import Store


def failed(store: Store, event: str, error: Exception) -> str:
    from memkit.store import log

    message = f"{event}: {error}" if isinstance(error, MemkitError) else f"{event}: {type(error).__name__}: {error}"
    log.record(store, message)
    return message


def detach(store: Store, event: str, jobs: list[Callable[[], object]], linger: bool) -> None:
    """Do the jobs in a process of their own, which the client does not kill.

    With `linger` the first gets a moment, in case the machine stops with the session.
    The moment is measured by our own start-up, so that it suits a slow machine and a fast one.
    """
    busy, done = os.pipe()
    if os.fork():
        os.close(done)
        select.select([busy], [], [], min(0.3, 1.6 * time.process_time()) * linger)
        return
    try:
        os.setsid()
        nothing = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(nothing, descriptor)
        for job in jobs:
            try:
                job()
            except Exception as error:
                failed(store, event, error)
            os.dup2(nothing, done)
    finally:
        os._exit(0)


def capture(store: Store, session: str, **options: Any) -> None:
    from memkit.capture.keeper import Keeper

    if transcript := sessions.load(store, session).transcript:
        Keeper(store).capture(Path(transcript), session, **options)


def _finish(store: Store, session: str) -> None:
    """The last capture. If it fails, the next start tries again."""
    capture(store, session)
    sessions.set_unfinished(store, session, session in sessions.running(store))


def _summarise(store: Store, session: str) -> None:
    if store.config.summariser:
        from memkit.capture.summariser import summarise

        capture(store, session, rewrite=lambda digest, draft: summarise(store, digest, draft))


ENDING = (_finish, _summarise)  # what is done for a session that ended or crashed
