"""What has been learned from a transcript so far: a bounded, redacted state that can be saved and resumed."""

import json
import zlib
from typing import NamedTuple, Self

from memkit.capture import prose
from memkit.capture.prose import code
from memkit.store.transcript import clean

VERSION = 3
# Characters kept of each kind of passage. Past that the oldest go, except the first, which set the scene.
_ROOM = {
    "prompt": 12_000, "answer": 30_000, "remark": 7_000, "summary": 0, "plan": 0, "recap": 0, "choice": 2_000,
    "commit": 6_000, "pull": 600, "fix": 4_000, "command": 1_000, "reference": 2_000, "file": 5_000,
}  # fmt: skip
_GIVEN = {"inherited", "apart"}


class Passage(NamedTuple):
    turn: int
    work: int  # changes made before it: a next step is stale once there have been more
    text: str


class Failure(NamedTuple):
    """A command that failed and has not succeeded since."""

    turn: int
    command: str
    error: str
    latest: str  # how its last run failed; empty once something has been changed since
    diagnosis: str
    changes: str

    def describe(self) -> str:
        said = [part for part in prose.sentences(prose.plain(self.diagnosis)) if not prose.is_narration(part)]
        failed, changes = f"{code(self.command)} failed: {code(self.error)}.", self.changes and f"Then {self.changes}."
        return " ".join(filter(None, (failed, prose.clip(" ".join(said), 200), changes)))


class Digest:
    """`reader` feeds it a growing transcript. The `inherited` uuids belong to a fork's parent."""

    def __init__(self, inherited: frozenset[str] = frozenset()) -> None:
        self.inherited = inherited
        self.apart: tuple[str, ...] = ()  # the folders of private and off projects, each with a final slash
        self.withheld = -1  # the latest turn that reached into one of them
        self.offset = 0
        self.cwd = self.branch = ""
        self.started = self.ended = 0.0
        self.custom_title = self.ai_title = self.first_words = ""
        self.turn = self.work = self.calls = self.failed_calls = 0
        self.said = ""  # Claude's latest text: an answer or a passing remark, depending on what follows
        self.typed = ""  # the user's latest `!` command
        self.passages: dict[str, list[Passage]] = {kind: [] for kind in _ROOM}
        self.failures: dict[str, Failure] = {}
        self.waiting: dict[str, tuple[str, str]] = {}  # tool and subject of each call that has no result yet
        self.tasks: dict[str, str] = {}
        self.follows: dict[str, int] = {}  # for the latest prompts, the record that each follows, and the turn it ended
        self.helpers: dict[str, int] = {}  # the size of each subagent's file when it was read
        self.muted = False  # this turn is one of memkit's slash commands, whose answers quote other notes

    def to_json(self) -> str:
        """Serialise all but what the caller gives each time."""
        state = {name: value for name, value in vars(self).items() if name not in _GIVEN}
        return json.dumps({"seal": _seal(state), **state}, ensure_ascii=False, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> Self:
        digest, state = cls(), json.loads(text)
        if not isinstance(state, dict) or state.pop("seal", None) != _seal(state):
            raise ValueError("a damaged digest, or one of another version")
        vars(digest).update(state)
        digest.passages = {kind: [Passage(*row) for row in rows] for kind, rows in state["passages"].items()}
        digest.failures = {name: Failure(*row) for name, row in state["failures"].items()}
        return digest

    def say(self, text: str) -> None:
        """Take in something Claude wrote."""
        text = clean(text, 6_000)
        if not text or text == self.said or self.muted or self.withheld == self.turn:
            return
        self.end_turn()
        self.said = text
        self.first_words = self.first_words or text[:300]

    def end_turn(self) -> None:
        self.settle(final=True)

    def keep(self, kind: str, text: str) -> None:
        kept = self.passages[kind]
        if self.withheld == self.turn or (self.withheld >= 0 and kind in ("summary", "recap")):
            return
        if not text or any(passage.text == text for passage in (kept if kind == "file" else kept[-1:])):
            return
        kept.append(Passage(self.turn, self.work, text))
        if not _ROOM[kind]:
            del kept[:-1]
        excess = sum([len(passage.text) + 16 for passage in kept]) - _ROOM[kind]
        while len(kept) > 2 and excess > 0:
            excess -= len(kept.pop(1).text) + 16

    def settle(self, *, final: bool) -> None:
        """File Claude's latest text. A long one is a report even when more work follows."""
        said, self.said = self.said, ""
        if not said:
            return
        if final or len(said) > 600:
            self.keep("answer", said)
        elif prose.gives_reason(said):
            self.keep("remark", said)
        for name, failure in self.failures.items():
            if not (final or failure.diagnosis) and failure.turn == self.turn:
                self.failures[name] = failure._replace(diagnosis=said[:400].partition("\n\n")[0])

    def _drop_after(self, turn: int) -> None:
        self.said, self.tasks = "", {}
        self.passages = {kind: [p for p in kept if p.turn <= turn] for kind, kept in self.passages.items()}
        self.failures = {name: failure for name, failure in self.failures.items() if failure.turn <= turn}
        self.work = max((p.work for kept in self.passages.values() for p in kept), default=0)

    def rewind(self, parent: str) -> None:
        """A prompt that follows the same record as an earlier one replaces that turn and all after it."""
        if (turn := self.follows.get(parent)) is not None and turn < self.turn:
            self._drop_after(turn)
            self.turn, self.withheld = turn, min(self.withheld, turn)

    def withhold(self) -> None:
        """Keep nothing of this turn, nor any later text that sums up the whole session."""
        self._drop_after(self.turn - 1)
        self.withheld, self.waiting = self.turn, {}
        if self.turn < 2:
            self.first_words = self.ai_title = ""


def _seal(state: object) -> int:
    return zlib.crc32(json.dumps([VERSION, state]).encode())
