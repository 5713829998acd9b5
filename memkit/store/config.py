"""The settings in memkit/config.toml."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from memkit.errors import BadInput
from memkit.store import files

LITERAL_ENGINES = ("grep", "spotlight")
ENGINES = ("index", *LITERAL_ENGINES, "semantic")
MIN_BUDGET, MAX_BUDGET = 500, 9000


class Config(NamedTuple):
    engine: str = "index"
    model: str = "Xenova/all-MiniLM-L6-v2"
    folders: Sequence[str] = ()
    budget: int = 4000
    recall: bool = True
    keep_notes: int = 1000
    keep_done_days: int = 30
    auto_prune: bool = False
    summariser: Sequence[str] | str = ()
    summariser_seconds: int = 120
    names: Mapping[str, str] = {}
    projects: Mapping[str, str] = {}

    @property
    def indexed(self) -> bool:
        """Whether a database is kept."""
        return self.engine not in LITERAL_ENGINES


def _texts(values: Any) -> bool:
    return all(isinstance(value, str) and value.strip() for value in values)


def _rooted(paths: Any) -> bool:
    return _texts(paths) and all(path.startswith(("/", "~")) for path in paths)


_Check = tuple[str, Callable[[Any], bool]]
_COUNT: _Check = ("a whole number above 0", lambda v: type(v) is int and v > 0)
_SWITCH: _Check = ("true or false", lambda v: type(v) is bool)
_CHECKS: dict[str, _Check] = {
    "engine": ("one of " + ", ".join(ENGINES), lambda v: v in ENGINES),
    "model": ("a model's name or folder", lambda v: _texts([v])),
    "folders": ('a list of full paths, such as ["~/notes"]', lambda v: type(v) is list and _rooted(v)),
    "budget": (
        f"a number from {MIN_BUDGET} to {MAX_BUDGET}",
        lambda v: type(v) is int and MIN_BUDGET <= v <= MAX_BUDGET,
    ),
    "recall": _SWITCH,
    "keep_notes": _COUNT,
    "keep_done_days": _COUNT,
    "auto_prune": _SWITCH,
    "summariser": (
        "a command, as one string or a list of words",
        lambda v: type(v) is str or (type(v) is list and all(type(word) is str for word in v)),
    ),
    "summariser_seconds": _COUNT,
    "names": ('a table of "~/folder" = "name"', lambda v: type(v) is dict and _rooted(v) and _texts(v.values())),
    "projects": (
        'a table of "project" = "private" or "off"',
        lambda v: type(v) is dict and _texts(v) and all(mode in ("private", "off") for mode in v.values()),
    ),
}


def load(path: Path) -> Config:
    text = files.read_text(path) if path.exists() else ""
    if all(line.lstrip()[:1] in ("", "#") for line in text.splitlines()):
        return Config()  # The usual file is all comments, and not worth the parser's import.
    import tomllib

    try:
        settings = {key.lower(): value for key, value in tomllib.loads(text).items()}
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadInput(f"{path} is not valid TOML: {error}. Correct it and try again.") from None
    for key, value in settings.items():
        if key not in _CHECKS:
            raise BadInput(f"{path}: there is no setting {key!r}. The settings are {', '.join(_CHECKS)}.")
        if not _CHECKS[key][1](value):
            raise BadInput(f"{path}: {key} must be {_CHECKS[key][0]}, not {value!r}.")
    return Config(**settings)


def set_mode(path: Path, names: frozenset[str], name: str, mode: str) -> None:
    """Record a project's mode under `name`, in place of any under its other `names`."""
    import tomlkit

    document = tomlkit.parse(files.read_text(path) if path.exists() else "")
    table = document.setdefault("projects", tomlkit.table())
    for old in names & set(table):
        del table[old]
    if mode != "on":
        table[name] = mode
    if not table:
        del document["projects"]
    files.write(path.resolve(), document.as_string())
