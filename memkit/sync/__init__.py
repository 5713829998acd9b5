"""Exchanging notes and the backlog with other machines through a git remote."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from memkit.errors import BadInput, StoreError
from memkit.store import files
from memkit.store.root import Store
from memkit.store.view import View
from memkit.sync import local
from memkit.sync.remote import Remote, full_address

WAIT_SECONDS = 60


class Synced(NamedTuple):
    """What one sync did. Paths are relative to the store."""

    remote: str  # without credentials
    sent: list[str]  # removals included
    received: list[str]
    removed: list[str]  # here: now in the trash, or under a name that was received


def _settings(store: Store) -> dict[str, Any]:
    return files.read_state(local.folder(store) / "remote.json")


def _set(store: Store, **changes: object) -> None:
    files.write(local.folder(store) / "remote.json", json.dumps(_settings(store) | changes))


@contextmanager
def _alone(store: Store) -> Iterator[None]:
    with files.locked(local.folder(store) / "lock", WAIT_SECONDS) as held:
        if not held:
            raise StoreError("Another `memkit sync` is still running. Try again when it has finished.")
        store.keep_out_of_git(local.folder(store))
        yield


def sync(view: View, remote: str | None = None, *, confirm: Callable[[str, list[str]], bool] | None = None) -> Synced:
    """Merge in what the remote has, then send what is new here. `remote` is remembered.

    A new remote is not contacted until `confirm`, given its address and the paths to be sent, returns true.
    """
    store, known = view.store, str(_settings(view.store).get("address", ""))
    if remote is None and not known:
        raise BadInput("There is no remote yet. Run `memkit sync REMOTE` with the address of a git repository.")
    git = Remote(known if remote is None else full_address(remote), local.folder(store) / "git")
    if git.address != known:
        from memkit.sync.screen import Screen

        if not confirm or not confirm(git.shown, sorted(local.snapshot(view, Screen(view, set())).texts)):
            raise BadInput(f"Nothing was sent: {git.shown} is a new remote. To agree to it, add --yes.")

    with _alone(store):
        tip, settings = git.tip(), _settings(store)
        if git.address == known and settings.get("settled") == [tip, local.stamp(view, local.walk(store))]:
            return Synced(git.shown, [], [], [])
        from memkit.sync.exchange import Exchange

        exchange = Exchange(view, git, settings.get("forgotten", []))
        exchange.fetch(tip)
        _set(store, address=git.address, settled=None)
        _set(store, settled=exchange.run(), forgotten=sorted(exchange.kept))
        return Synced(git.shown, exchange.sent, exchange.received, exchange.removed)


def purge(view: View) -> None:
    """Drop the local git objects, which hold forgotten text. Call it before the trash is emptied, without the lock."""
    if (folder := local.folder(view.store)).exists():
        from memkit.sync import graves

        with _alone(view.store):
            # Without this the next sync could take the missing notes for an accident, and fetch them back.
            _set(view.store, forgotten=sorted({*_settings(view.store).get("forgotten", []), *graves.in_trash(view)}))
            Remote("", folder / "git").drop()
