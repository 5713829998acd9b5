"""What has been learned from a transcript so far: a bounded, redacted state that can be saved and resumed."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple, Self

from memkit.capture import prose
from memkit.capture.prose import code
from memkit.store import transcript
from memkit.store.transcript import Record, blocks, clean, cut, mapping, string, text_of
from memkit.text import shell

VERSION = 2
# Characters kept of each kind of passage. Past that the oldest go, except the first, which set the scene.
_ROOM = {
    "prompt": 12_000, "answer": 30_000, "remark": 7_000, "summary": 0, "plan": 0, "recap": 0, "choice": 2_000,
    "commit": 6_000, "pull": 600, "fix": 4_000, "command": 1_000, "reference": 2_000, "file": 5_000,
}  # fmt: skip
_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_RESULT = re.compile(rb'"content":\[\{"tool_use_id":"([\w-]{1,100})"')
_REFUSED = r"The user doesn't want|\[Request interrupted|.{0,80}(?:requested permissions|Permission (?:to|for) )"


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
        changes = self.changes and f"Then {self.changes}."
        return " ".join(
            filter(
                None, (f"{code(self.command)} failed: {code(self.error)}.", prose.clip(" ".join(said), 200), changes)
            )
        )


class Digest:
    """Feed it a growing transcript with `read`. The `inherited` uuids belong to a fork's parent."""

    def __init__(self, inherited: frozenset[str] = frozenset()) -> None:
        self.inherited = inherited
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
        """Serialise all but `inherited`, which has no bound and is needed only for the start of a fork."""
        state = {name: value for name, value in vars(self).items() if name != "inherited"}
        return json.dumps({"version": VERSION, **state}, ensure_ascii=False, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str, inherited: frozenset[str] = frozenset()) -> Self:
        digest = cls(inherited)
        try:
            state = json.loads(text)
            if state.pop("version") != VERSION or state.keys() != vars(digest).keys() - {"inherited"}:
                raise ValueError("not a digest of this version")
            _typed(state.values(), *(type(getattr(digest, name)) for name in state))
            if state["offset"] < 0:
                raise ValueError("malformed digest")
            vars(digest).update(state)
            digest.passages = {
                kind: [Passage(*_typed(row, int, int, str)) for row in state["passages"][kind]] for kind in _ROOM
            }
            digest.failures = {k: Failure(*_typed(row, int, *[str] * 5)) for k, row in state["failures"].items()}
            digest.waiting = {key: _typed(row, str, str) for key, row in state["waiting"].items()}
            for values, kind in ((digest.tasks, str), (digest.follows, int), (digest.helpers, int)):
                _typed(values.values(), *[kind] * len(values))
        except (AttributeError, KeyError, TypeError, RecursionError) as error:
            raise ValueError("malformed digest") from error
        return digest

    def read(self, path: Path) -> bool:
        """Take in the complete lines after `offset`, and say whether there were any."""
        before = self.offset
        for line, self.offset in transcript.lines(path, before):  # noqa: B020
            if not (transcript.is_bookkeeping(line) or self._skim(line)):
                self._take(transcript.parse(line))
        return self.offset > before

    def read_helpers(self, folder: Path) -> None:
        """Take in what subagents changed. What they found reaches the conversation through Claude's own words."""
        for path in sorted(folder.glob("*.jsonl")):
            if self.helpers.get(path.name) != (size := path.stat().st_size):
                self.helpers[path.name] = size
                helper = Digest()
                helper.cwd = self.cwd
                for line, _ in transcript.lines(path):
                    if not transcript.is_bookkeeping(line):
                        helper._take(transcript.parse(line) | {"isSidechain": False})
                for kind in ("file", "commit", "pull", "fix"):
                    for text in dict.fromkeys(passage.text for passage in helper.passages[kind]):
                        if all(passage.text != text for passage in self.passages[kind]):
                            self._keep(kind, text)

    def say(self, text: str) -> None:
        """Take in something Claude wrote."""
        text = clean(text, 6_000)
        if not text or text == self.said or self.muted:
            return
        self.end_turn()
        self.said = text
        self.first_words = self.first_words or text[:300]

    def end_turn(self) -> None:
        self._settle(final=True)

    def _keep(self, kind: str, text: str) -> None:
        kept = self.passages[kind]
        if not text or any(passage.text == text for passage in (kept if kind == "file" else kept[-1:])):
            return
        kept.append(Passage(self.turn, self.work, text))
        if not _ROOM[kind]:
            del kept[:-1]
        excess = sum([len(passage.text) + 16 for passage in kept]) - _ROOM[kind]
        while len(kept) > 2 and excess > 0:
            excess -= len(kept.pop(1).text) + 16

    def _settle(self, *, final: bool) -> None:
        """File Claude's latest text. A long one is a report even when more work follows."""
        said, self.said = self.said, ""
        if not said:
            return
        if final or len(said) > 600:
            self._keep("answer", said)
        elif prose.gives_reason(said):
            self._keep("remark", said)
        for name, failure in self.failures.items():
            if not (final or failure.diagnosis) and failure.turn == self.turn:
                self.failures[name] = failure._replace(diagnosis=said[:400].partition("\n\n")[0])

    def _skim(self, line: bytes) -> bool:
        """Deal with a tool's output without parsing it, if all that matters is that the call succeeded."""
        result = _RESULT.search(line, 0, 700)
        if not result:
            return False
        call = result[1].decode()
        # The line may hold the results of other calls as well.
        if any(key != call or tool not in _EDITORS for key, (tool, _) in self.waiting.items()):
            return False
        if b'"is_error":true' in line:
            return False
        self._result({"tool_use_id": call}, {})
        return True

    def _take(self, record: Record) -> None:
        kind = record.get("type")
        if record.get("isSidechain"):
            return
        own = string(record, "uuid") not in self.inherited
        if kind in ("user", "assistant"):
            self._place(record, own=own)
        if not own:
            return
        message = mapping(record.get("message"))
        if kind == "assistant" and message.get("model") != "<synthetic>":
            for block in blocks(message.get("content")):
                if block.get("type") == "text":
                    self.say(string(block, "text"))
                elif block.get("type") == "tool_use":
                    self._call(string(block, "id")[:100], string(block, "name"), mapping(block.get("input")))
        elif kind == "user":
            results = [block for block in blocks(message.get("content")) if block.get("type") == "tool_result"]
            for block in results:
                self._result(block, record)
            if record.get("isCompactSummary"):
                self._summary(text_of(message.get("content")))
            elif not (results or record.get("isMeta")):
                self._rewind(parent := string(record, "parentUuid")[:100])
                self._prompt(text_of(message.get("content")), parent)
        elif kind == "attachment" and mapping(record.get("attachment")).get("type") == "queued_command":
            self._prompt(text_of(record["attachment"].get("prompt")))
        elif kind == "system" and record.get("subtype") == "away_summary":
            self._keep("recap", clean(string(record, "content"), 800).removesuffix("(disable recaps in /config)"))
        elif kind == "custom-title":
            self.custom_title = clean(string(record, "customTitle"), 300)
        elif kind == "ai-title":
            self.ai_title = clean(string(record, "aiTitle"), 300)
        elif kind == "pr-link":
            self._keep("pull", clean(string(record, "prUrl"), 200))

    def _place(self, record: Record, *, own: bool) -> None:
        """Note where and when a message was written."""
        self.cwd = self.cwd or _name(record, "cwd")
        if record.get("gitBranch", "") not in ("", self.branch):
            self.branch = _name(record, "gitBranch")
        if own and (time := transcript.seconds(string(record, "timestamp"))):
            self.started, self.ended = min(self.started or time, time), max(self.ended, time)

    def _rewind(self, parent: str) -> None:
        """A prompt that follows the same record as an earlier one replaces that turn and all after it."""
        if (turn := self.follows.get(parent)) is not None and turn < self.turn:
            self.said, self.turn, self.tasks = "", turn, {}
            self.passages = {kind: [p for p in kept if p.turn <= turn] for kind, kept in self.passages.items()}
            self.failures = {name: failure for name, failure in self.failures.items() if failure.turn <= turn}
            self.work = max((p.work for kept in self.passages.values() for p in kept), default=0)

    def _summary(self, text: str) -> None:
        """Keep a compaction summary without its preamble, its code and the client's closing advice."""
        text = clean(text)
        start = re.search(r"(?m)^(?:Summary:|<summary>)", text)
        text = text[start.end() :] if start else text.partition("\n")[2]
        text = re.split(r"(?m)^(?:If you need specific|(?:Please c|C)ontinue the conversation|</summary>)", text)[0]
        self._keep("summary", cut(re.sub(r"(?s)```.*?(?:```|\Z)", "", text), 12_000))

    def _prompt(self, text: str, parent: str = "") -> None:
        if text.startswith("[Request interrupted"):
            self._settle(final=False)
            return
        if text.startswith("<task-notification>"):
            self.end_turn()
        if text.startswith("<bash-input>"):
            command = text.removeprefix("<bash-input>").removesuffix("</bash-input>")
            self.typed = "" if shell.is_ours(command) else clean(command, 300)
            return
        if text.startswith(("<bash-stdout>", "<bash-stderr>")):
            self._ran(self.typed, re.sub(r"</?bash-std(?:out|err)>", "\n", text), None, self.turn + 1)
            return
        if text.startswith("<command-"):
            # A slash command is a request only if Claude works on it; the client's own are named first.
            fields = dict(re.findall(r"<command-(name|args)>([^<]*)", text))
            name, words = fields.get("name", ""), fields.get("args", "")
            is_request = text.startswith("<command-message>") or len(words.split()) > 3
            if name.startswith("/memkit") or name in ("/remember", "/recall", "/forget", "/backlog"):
                self.end_turn()
                self.muted = True
                return
            text = f"{name} {words}" if is_request and not name.startswith("/compact") else ""
        text = clean(text, 6_000)
        if not text:
            return
        if len(text) < 30 and self.said.endswith("?"):
            question = re.split(r"[.!] |\n", self.said[-160:])[-1]
            text += f' (to "{question}")'
        self.end_turn()
        if parent:
            recent = [(uuid, turn) for uuid, turn in self.follows.items() if turn < self.turn][-50:]
            self.follows = dict([*recent, (parent, self.turn)])
        self.turn, self.muted = self.turn + 1, False
        if text.startswith("Implement the following plan:"):
            self._keep("plan", text.partition(":")[2].partition("If you need specific details")[0])
        else:
            self._keep("prompt", cut(text, 1_200 if self.turn > 1 else 2_400))

    def _call(self, call: str, tool: str, arguments: Record) -> None:
        command = string(arguments, "command")
        if "memkit" in tool or shell.is_ours(command):
            return
        self._settle(final=False)
        self.calls += 1
        subject = ""
        if tool in _EDITORS:
            path = string(arguments, "file_path") or string(arguments, "notebook_path")
            subject = "" if "/.claude/plans/" in path else clean(_relative(path, self.cwd), 300)
        elif tool in ("Bash", "PowerShell"):
            subject = clean(command, 1_500) if shell.action(command) or shell.message(command) else ""
        elif tool == "ExitPlanMode":
            subject = clean(string(arguments, "plan"), 6_000)
        elif tool == "WebFetch":
            subject = f"{clean(string(arguments, 'url'), 300)} ({clean(string(arguments, 'prompt'), 150)})"
        elif tool in ("WebSearch", "TaskCreate", "AskUserQuestion"):
            subject = clean(string(arguments, "query") or string(arguments, "subject") or tool, 200)
        elif tool == "TodoWrite":
            left = [todo for todo in blocks(arguments.get("todos")) if todo.get("status") != "completed"]
            texts, known = [string(todo, "content") for todo in left[:15]], set(self.tasks.values())
            self.tasks = {str(n): text if text in known else clean(text, 200) for n, text in enumerate(texts)}
        elif tool == "TaskUpdate" and arguments.get("status") in ("completed", "deleted"):
            self.tasks.pop(str(arguments.get("taskId")), None)
        if subject and call.isascii():
            self.waiting[call] = (tool, subject)
            while len(self.waiting) > 1 and sum([len(s) + 100 for _, s in self.waiting.values()]) > 8_000:
                del self.waiting[next(iter(self.waiting))]

    def _result(self, block: Record, record: Record) -> None:
        tool, subject = self.waiting.pop(string(block, "tool_use_id")[:100], ("", ""))
        if not (tool or block.get("is_error")):
            return
        output, failed = text_of(block.get("content")), bool(block.get("is_error"))
        if failed and (record.get("toolDenialKind") or re.match(_REFUSED, output)):
            reason = re.search(r"(?s)(?:reason for the rejection|the user said):(.+)", output)
            if reason and (words := clean(reason[1], 400)):
                self._keep("choice", f"Declined {code(subject[:80]) if subject else 'a step'}, saying: {words}")
            return
        self.failed_calls += failed
        if tool in ("Bash", "PowerShell"):
            self._ran(subject, output, failed, self.turn)
        elif failed:
            return
        elif tool in _EDITORS:
            self._keep("file", subject)
            self._changed(f"edited {code(subject)}", edit=True)
        elif tool == "ExitPlanMode":
            self._keep("plan", subject)
        elif tool == "WebFetch":
            self._keep("reference", f"{subject}: {clean(output, 600)[:240]}")
        elif tool == "WebSearch":
            self._keep("reference", f"Searched the web for: {subject}")
        elif tool == "TaskCreate" and len(self.tasks) < 15 and (number := re.search(r"#(\d{1,9})", output)):
            self.tasks[number[1]] = subject
        elif tool == "AskUserQuestion":
            for question, answer in mapping(mapping(record.get("toolUseResult")).get("answers")).items():
                self._keep("choice", f"{clean(question, 200)} Chose: {clean(str(answer), 300)}")

    def _ran(self, command: str, output: str, failed: bool | None, turn: int) -> None:
        """Take in a command's outcome. `failed` is None when the exit status is not on record."""
        name, error = shell.action(command), ""
        # A pipe hides the status as well. Redacting costs more than looking, so look first.
        unknown = failed is None or ("|" in command and (name in self.failures or shell.is_check(name)))
        if name and (failed or (unknown and shell.error_line(cut(output, 6_000), failed=False))):
            output = clean(output, 6_000)
            error = shell.error_line(output, failed=bool(failed))
        if error:
            first = self.failures.pop(name, None) or Failure(turn, command[:120], error, "", "", "")
            self.failures[name] = first._replace(turn=turn, latest=shell.tally(output) or error)
            if len(self.failures) > 6:
                del self.failures[next(iter(self.failures))]
        if error or failed:
            return
        failure = self.failures.pop(name, None)
        if failure and failure.changes:
            self._keep("fix", failure.describe())
        elif failure and failure.turn == turn and failure.command != command[:120]:
            self._keep("fix", f"{failure.describe()} It worked as {code(command)}.")
        if message := shell.message(command):
            if link := re.search(r"https://\S{1,150}/pull/\d+", output if "pr create" in command else ""):
                self._keep("pull", clean(link[0], 200))
            self._keep("commit", "" if "nothing to commit" in output else message)
        elif name and not name.startswith("git "):
            self._keep("command", command if len(command) <= 120 and "\n" not in command else "")
            if not shell.is_check(name):
                self._changed(f"ran {code(command[:80])}", edit=False)

    def _changed(self, change: str, *, edit: bool) -> None:
        self.work += 1
        for name, failure in self.failures.items():
            changes = failure.changes
            latest = failure.latest if shell.is_check(name) and not edit else ""
            if failure.turn == self.turn and change not in changes and len(changes) < 120:
                changes = f"{changes}, {change}".removeprefix(", ")
            self.failures[name] = failure._replace(changes=changes, latest=latest)


def _name(record: Record, key: str) -> str:
    return clean(string(record, key), 1_000)


def _relative(path: str, folder: str) -> str:
    inside = folder and path.startswith((folder + "/", folder + "\\"))
    return path[len(folder) + 1 :] if inside else path


def _typed(values: Any, *types: type) -> Any:
    row = tuple(values)
    if tuple(map(type, row)) != types:
        raise ValueError("malformed digest")
    return row
