"""Reading, writing and locking files. New files and folders are owner-only."""

import fcntl
import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from memkit.errors import BadInput

MAX_BYTES = 5 * 1024 * 1024
TEMPORARY = ".memkit-tmp-"
TICK = 0.02  # seconds


def _read(path: Path | str) -> bytes:
    with open(path, "rb") as file:
        if os.fstat(file.fileno()).st_size > MAX_BYTES:
            raise BadInput(f"{path} is over 5 MB. Split it or move it away.")
        data = file.read()
    if data[:2] in (b"\xff\xfe", b"\xfe\xff") or data.count(0, 0, 200) > len(data[:200]) / 4:
        raise BadInput(f"{path} is not UTF-8 text (UTF-16?). Save it as UTF-8.")
    return data


def read_text(path: Path | str) -> str:
    """A file's text for showing and searching: no BOM, and stray bytes replaced."""
    return _read(path).decode("utf-8-sig", "replace")


def read_exact(path: Path) -> str:
    """A file's text for editing, such that `write` gives back every byte. A missing file is empty."""
    try:
        return _read(path).decode("utf-8", "surrogateescape")
    except FileNotFoundError:
        return ""


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def readable(path: Path, text: str) -> str:
    """The text, unless it would make a file too large to read back."""
    if len(encode(text)) > MAX_BYTES:
        raise BadInput(f"{path} would grow past 5 MB, so it was not changed. Shorten or split it.")
    return text


def read_state(path: Path) -> dict[str, Any]:
    """One of memkit's own small JSON files; empty if missing or damaged."""
    try:
        value = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return value if isinstance(value, dict) else {}


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


def write(path: Path, text: str, *, mode: int | None = None, durable: bool = True) -> None:
    """Replace a file all at once, keeping its mode. To write through a link, pass the resolved path."""
    make_folder(path.parent)
    if mode is None:
        mode = path.stat().st_mode & 0o777 if path.exists() else 0o600
    temporary = path.with_name(TEMPORARY + os.urandom(6).hex())
    try:
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(encode(text))
            file.flush()
            os.fchmod(file.fileno(), mode)
            if durable:
                os.fsync(file.fileno())
        os.replace(temporary, path)
    except BaseException as error:
        with suppress(OSError):
            temporary.unlink()
        if isinstance(error, OSError):
            error.filename = str(path)
        raise


def free_name(path: Path) -> Path:
    """`path`, or the first of `name-2`, `name-3`... that is not taken."""
    free, number = path, 1
    while os.path.lexists(free):
        number += 1
        free = path.with_stem(f"{path.stem}-{number}")
    return free


def move(source: Path, target: Path) -> Path:
    """Move a file without overwriting any, and return where it went."""
    import shutil

    make_folder(target.parent)
    target = free_name(target)
    if source.is_symlink():  # A relative link would point elsewhere from its new folder.
        target.symlink_to(source.resolve())
        source.unlink()
    else:
        shutil.move(source, target)
    return target


def inside(path: Path | str, folder: Path) -> bool:
    """Whether `path` is within `folder` once links are followed."""
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def open_private(path: Path) -> int:
    """A descriptor of a file of memkit's own, which is made if missing and is never a link."""
    make_folder(path.parent)
    return os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)


def settled(changed: float, patience: float = TICK) -> bool:
    """Wait for the file system's clock to pass `changed`, so that any further edit will show in a file's times.

    Returns False where that would take too long, because it counts whole seconds.
    """
    left = (2 if changed.is_integer() else TICK) - abs(time.time() - changed)
    if 0 < left <= patience:
        time.sleep(left)
    return left <= patience


@contextmanager
def locked(path: Path, wait: float) -> Iterator[bool]:
    """Hold a lock that the system frees if we are killed. Yields False if it stayed taken for `wait` s."""
    descriptor, deadline, held = open_private(path), time.monotonic() + wait, False
    try:
        while not held:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                held = True
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    break
                time.sleep(0.005)
        yield held
    finally:
        os.close(descriptor)


def write_state(path: Path, value: dict[str, Any]) -> None:
    write(path, json.dumps(value), durable=False)


def shipped(name: str) -> Path:
    """A file that comes with memkit: beside the package in a checkout, inside it in a wheel."""
    package = Path(__file__).parent.parent
    return (package if (package / "templates").is_dir() else package.parent) / name


def template(name: str) -> str:
    return read_text(shipped(f"templates/{name}"))


def shell_path(path: Path) -> str:
    """A path as one word of a shell command, with `~` where that works."""
    return tilde(path) if re.fullmatch(r"[\w/.~+@-]+", tilde(path)) else "'" + str(path).replace("'", "'\\''") + "'"


def tilde(path: Path | str) -> str:
    """A path with the home folder written as `~`."""
    for home in (os.path.expanduser("~"), os.path.realpath(os.path.expanduser("~"))):
        if home != "/" and f"{path}/".startswith(home + "/"):
            return "~" + str(path)[len(home) :]
    return str(path)
