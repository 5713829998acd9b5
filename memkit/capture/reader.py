"""Feeding a transcript's records to a digest: what the user, Claude and the client said."""

import re
from pathlib import Path

from memkit.capture import tools
from memkit.capture.digest import Digest
from memkit.store import transcript
from memkit.store.transcript import Record, blocks, clean, cut, mapping, string, text_of
from memkit.text import shell


def read(digest: Digest, path: Path) -> bool:
    """Take in the complete lines after `offset`, and say whether there were any."""
    before = digest.offset
    for line, digest.offset in transcript.lines(path, before):  # noqa: B020
        if not (transcript.is_bookkeeping(line) or tools.skim(digest, line)):
            _take(digest, transcript.parse(line))
    return digest.offset > before


def read_helpers(digest: Digest, folder: Path) -> None:
    """Take in what subagents changed. What they found reaches the conversation through Claude's own words."""
    for path in sorted(folder.glob("*.jsonl")):
        if digest.helpers.get(path.name) != (size := path.stat().st_size):
            digest.helpers[path.name] = size
            helper = Digest()
            helper.cwd, helper.apart = digest.cwd, digest.apart
            for line, _ in transcript.lines(path):
                if not transcript.is_bookkeeping(line):
                    _take(helper, transcript.parse(line) | {"isSidechain": False})
            for kind in ("file", "commit", "pull", "fix"):
                for text in dict.fromkeys(passage.text for passage in helper.passages[kind]):
                    if all(passage.text != text for passage in digest.passages[kind]):
                        digest.keep(kind, text)


def _take(digest: Digest, record: Record) -> None:
    kind = record.get("type")
    if record.get("isSidechain"):
        return
    own = string(record, "uuid") not in digest.inherited
    if kind in ("user", "assistant"):
        _place(digest, record, own=own)
    if not own:
        return
    message = mapping(record.get("message"))
    content = message.get("content")
    if kind == "assistant" and message.get("model") != "<synthetic>":
        for block in blocks(content):
            if block.get("type") == "text":
                digest.say(string(block, "text"))
            elif block.get("type") == "tool_use":
                tools.call(digest, string(block, "id")[:100], string(block, "name"), mapping(block.get("input")))
    elif kind == "user":
        results = [block for block in blocks(content) if block.get("type") == "tool_result"]
        for block in results:
            tools.result(digest, block, record)
        if record.get("isCompactSummary"):
            _summary(digest, text_of(content))
        elif not (results or record.get("isMeta")):
            digest.rewind(parent := string(record, "parentUuid")[:100])
            _prompt(digest, text_of(content), parent)
    elif kind == "attachment" and mapping(record.get("attachment")).get("type") == "queued_command":
        _prompt(digest, text_of(record["attachment"].get("prompt")))
    elif kind == "system" and record.get("subtype") == "away_summary":
        digest.keep("recap", clean(string(record, "content"), 800).removesuffix("(disable recaps in /config)"))
    elif kind == "custom-title":
        digest.custom_title = clean(string(record, "customTitle"), 300)
    elif kind == "ai-title" and digest.withheld < 0:
        digest.ai_title = clean(string(record, "aiTitle"), 300)
    elif kind == "pr-link":
        digest.keep("pull", clean(string(record, "prUrl"), 200))


def _place(digest: Digest, record: Record, *, own: bool) -> None:
    """Note where and when a message was written."""
    digest.cwd = digest.cwd or clean(string(record, "cwd"), 1_000)
    if record.get("gitBranch", "") not in ("", digest.branch):
        digest.branch = clean(string(record, "gitBranch"), 1_000)
    if own and (time := transcript.seconds(string(record, "timestamp"))):
        digest.started, digest.ended = min(digest.started or time, time), max(digest.ended, time)


def _summary(digest: Digest, text: str) -> None:
    """Keep a compaction summary without its preamble, its code and the client's closing advice."""
    text = clean(text)
    start = re.search(r"(?m)^(?:Summary:|<summary>)", text)
    text = text[start.end() :] if start else text.partition("\n")[2]
    text = re.split(r"(?m)^(?:If you need specific|(?:Please c|C)ontinue the conversation|</summary>)", text)[0]
    digest.keep("summary", cut(re.sub(r"(?s)```.*?(?:```|\Z)", "", text), 12_000))


def _prompt(digest: Digest, text: str, parent: str = "") -> None:
    if text.startswith("[Request interrupted"):
        digest.settle(final=False)
        return
    if text.startswith("<task-notification>"):
        digest.end_turn()
    if text.startswith("<bash-input>"):
        command = text.removeprefix("<bash-input>").removesuffix("</bash-input>")
        digest.typed = "" if shell.is_ours(command) else clean(command, 300)
        return
    if text.startswith(("<bash-stdout>", "<bash-stderr>")):
        tools.ran(digest, digest.typed, re.sub(r"</?bash-std(?:out|err)>", "\n", text), None, digest.turn + 1)
        return
    if text.startswith("<command-"):
        # A slash command is a request only if Claude works on it; the client's own are named first.
        fields = dict(re.findall(r"<command-(name|args)>([^<]*)", text))
        name, words = fields.get("name", ""), fields.get("args", "")
        is_request = text.startswith("<command-message>") or len(words.split()) > 3
        if name.startswith("/memkit") or name in ("/remember", "/recall", "/forget", "/backlog"):
            digest.end_turn()
            digest.muted = True
            return
        text = f"{name} {words}" if is_request and not name.startswith("/compact") else ""
    text = clean(text, 6_000)
    if not text:
        return
    if len(text) < 30 and digest.said.endswith("?"):
        question = re.split(r"[.!] |\n", digest.said[-160:])[-1]
        text += f' (to "{question}")'
    digest.end_turn()
    if parent:
        recent = [(uuid, turn) for uuid, turn in digest.follows.items() if turn < digest.turn][-50:]
        digest.follows = dict([*recent, (parent, digest.turn)])
    digest.turn, digest.muted = digest.turn + 1, False
    if text.startswith("Implement the following plan:"):
        digest.keep("plan", text.partition(":")[2].partition("If you need specific details")[0])
    else:
        digest.keep("prompt", cut(text, 1_200 if digest.turn > 1 else 2_400))
