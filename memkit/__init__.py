"""Persistent memory for Claude Code as plain Markdown. Start with `Memory`."""

from typing import TYPE_CHECKING

from memkit.errors import Ambiguous, BadInput, MemkitError, NotFound, StoreError

if TYPE_CHECKING:
    from memkit.memory import Memory
    from memkit.search import Hit
    from memkit.store.items import Item
    from memkit.store.notes import Note

__all__ = ["Ambiguous", "BadInput", "Hit", "Item", "MemkitError", "Memory", "NotFound", "Note", "StoreError"]

# Hooks import this package on every prompt, so the public names load on first use.
_HOMES = {"Memory": "memory", "Hit": "search", "Item": "store.items", "Note": "store.notes"}


def __getattr__(name: str) -> object:
    if name == "__version__":
        from importlib.metadata import version

        return version("claude-memkit")
    if name not in _HOMES:
        raise AttributeError(f"module 'memkit' has no attribute {name!r}")
    return getattr(__import__(f"memkit.{_HOMES[name]}", fromlist=[name]), name)
