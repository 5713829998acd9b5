"""Everything that memkit raises. A message is one line that names the thing and the next step."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


class MemkitError(Exception):
    """The base of all memkit's errors."""


class BadInput(MemkitError):
    """An argument, a setting or a file cannot be used as it is."""


class NotFound(MemkitError):
    """Nothing goes by that name."""


class Ambiguous(MemkitError):
    """Several things go by that name."""

    def __init__(self, name: str, candidates: list[str]) -> None:
        shown = "; ".join(candidate[:100] for candidate in candidates[:8])
        more = f"; and {len(candidates) - 8} more" if len(candidates) > 8 else ""
        super().__init__(f"{name!r} could be: {shown}{more}. Give more of the one you mean.")
        self.candidates = candidates


class StoreError(MemkitError):
    """The file system or a lock refused."""


class CacheCold(MemkitError):
    """The answer needs an index build, and the caller would rather not wait."""


class MissingExtra(NotFound):
    def __init__(self, extra: str) -> None:
        super().__init__(f"This needs the [{extra}] extra. In the checkout, run `scripts/install.sh --with {extra}`.")


def require_mcp() -> None:
    from importlib.util import find_spec

    if not find_spec("mcp"):
        raise MissingExtra("mcp")


@contextmanager
def disk_errors() -> Iterator[None]:
    """Turn the file system's errors into `StoreError`. Also a decorator."""
    try:
        yield
    except OSError as error:
        where = error.filename2 or error.filename or "the store"
        raise StoreError(
            f"{where}: {error.strerror or error}. Check free space and permissions, then try again."
        ) from error


def public(cls: type[T]) -> type[T]:
    """For a class that users call: each of its public methods raises only memkit's errors for the disk."""
    for name, method in vars(cls).items():
        if callable(method) and not name.startswith("_"):
            setattr(cls, name, disk_errors()(method))
    return cls
