"""What tool calls add to a digest: files changed, commands run, failures and what fixed them."""

import os
import re
from itertools import pairwise

from memkit.capture.digest import Digest, Failure
from memkit.capture.prose import code
from memkit.store.transcript import Record, blocks, clean, cut, mapping, string, text_of
from memkit.text import shell

_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_RESULT = re.compile(rb'"content":\[\{"tool_use_id":"([\w-]{1,100})"')
_REFUSED = r"The user doesn't want|\[Request interrupted|.{0,80}(?:requested permissions|Permission (?:to|for) )"


def skim(digest: Digest, line: bytes) -> bool:
    """Deal with a tool's output without parsing it, if all that matters is that the call succeeded."""
    found = _RESULT.search(line, 0, 700)
    if not found:
        return False
    id = found[1].decode()
    # The line may hold the results of other calls as well.
    output_matters = any(key != id or tool not in _EDITORS for key, (tool, _) in digest.waiting.items())
    if output_matters or b'"is_error":true' in line:
        return False
    result(digest, {"tool_use_id": id}, {})
    return True


def _reaches_apart(digest: Digest, command: str, arguments: Record) -> bool:
    """Whether a call names a path in a private or off project. In a command, a path has a slash or follows `cd`."""
    words = [word.strip("\"'") for word in re.findall(r""""[^"\n]*"|'[^'\n]*'|[^\s;&|<>()=]+""", command[:20_000])]
    paths = [word for before, word in pairwise(["", *words]) if "/" in word or before in ("cd", "-C")]
    paths += [string(arguments, key) for key in ("file_path", "notebook_path", "path")]
    paths = [re.sub(r"^(~|\$HOME)(?=/)", lambda _: os.path.expanduser("~"), path) for path in paths if path]
    return any(f"{os.path.normpath(os.path.join(digest.cwd, path))}/".startswith(digest.apart) for path in paths)


def call(digest: Digest, id: str, tool: str, arguments: Record) -> None:
    command = string(arguments, "command")
    if digest.apart and _reaches_apart(digest, command, arguments):
        digest.withhold()
    if "memkit" in tool or shell.is_ours(command) or digest.withheld == digest.turn:
        return
    digest.settle(final=False)
    digest.calls += 1
    subject = ""
    if tool in _EDITORS:
        path = string(arguments, "file_path") or string(arguments, "notebook_path")
        subject = "" if "/.claude/plans/" in path else clean(_relative(path, digest.cwd), 300)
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
        texts, known = [string(todo, "content") for todo in left[:15]], set(digest.tasks.values())
        digest.tasks = {str(n): text if text in known else clean(text, 200) for n, text in enumerate(texts)}
    elif tool == "TaskUpdate" and arguments.get("status") in ("completed", "deleted"):
        digest.tasks.pop(str(arguments.get("taskId")), None)
    if subject and id.isascii():
        digest.waiting[id] = (tool, subject)
        while len(digest.waiting) > 1 and sum([len(s) + 100 for _, s in digest.waiting.values()]) > 8_000:
            del digest.waiting[next(iter(digest.waiting))]


def result(digest: Digest, block: Record, record: Record) -> None:
    tool, subject = digest.waiting.pop(string(block, "tool_use_id")[:100], ("", ""))
    failed = bool(block.get("is_error"))
    if not (tool or failed):
        return
    output = text_of(block.get("content"))
    if failed and (record.get("toolDenialKind") or re.match(_REFUSED, output)):
        reason = re.search(r"(?s)(?:reason for the rejection|the user said):(.+)", output)
        if reason and (words := clean(reason[1], 400)):
            digest.keep("choice", f"Declined {code(subject[:80]) if subject else 'a step'}, saying: {words}")
        return
    digest.failed_calls += failed
    if tool in ("Bash", "PowerShell"):
        ran(digest, subject, output, failed, digest.turn)
    elif failed:
        return
    elif tool in _EDITORS:
        digest.keep("file", subject)
        _changed(digest, f"edited {code(subject)}", edit=True)
    elif tool == "ExitPlanMode":
        digest.keep("plan", subject)
    elif tool == "WebFetch":
        digest.keep("reference", f"{subject}: {clean(output, 600)[:240]}")
    elif tool == "WebSearch":
        digest.keep("reference", f"Searched the web for: {subject}")
    elif tool == "TaskCreate" and len(digest.tasks) < 15 and (number := re.search(r"#(\d{1,9})", output)):
        digest.tasks[number[1]] = subject
    elif tool == "AskUserQuestion":
        for question, answer in mapping(mapping(record.get("toolUseResult")).get("answers")).items():
            digest.keep("choice", f"{clean(question, 200)} Chose: {clean(str(answer), 300)}")


def ran(digest: Digest, command: str, output: str, failed: bool | None, turn: int) -> None:
    """Take in a command's outcome. `failed` is None when the exit status is not on record."""
    name, error = shell.action(command), ""
    # A pipe hides the status as well. Redacting costs more than looking, so look first.
    unknown = failed is None or ("|" in command and (name in digest.failures or shell.is_check(name)))
    if name and (failed or (unknown and shell.error_line(cut(output, 6_000), failed=False))):
        output = clean(output, 6_000)
        error = shell.error_line(output, failed=bool(failed))
    if error:
        first = digest.failures.pop(name, None) or Failure(turn, command[:120], error, "", "", "")
        digest.failures[name] = first._replace(turn=turn, latest=shell.tally(output) or error)
        if len(digest.failures) > 6:
            del digest.failures[next(iter(digest.failures))]
    if error or failed:
        return
    failure = digest.failures.pop(name, None)
    if failure and failure.changes:
        digest.keep("fix", failure.describe())
    elif failure and failure.turn == turn and failure.command != command[:120]:
        digest.keep("fix", f"{failure.describe()} It worked as {code(command)}.")
    if message := shell.message(command):
        if link := re.search(r"https://\S{1,150}/pull/\d+", output if "pr create" in command else ""):
            digest.keep("pull", clean(link[0], 200))
        digest.keep("commit", "" if "nothing to commit" in output else message)
    elif name and not name.startswith("git "):
        digest.keep("command", command if len(command) <= 120 and "\n" not in command else "")
        if not shell.is_check(name):
            _changed(digest, f"ran {code(command[:80])}", edit=False)


def _changed(digest: Digest, change: str, *, edit: bool) -> None:
    digest.work += 1
    for name, failure in digest.failures.items():
        changes = failure.changes
        latest = failure.latest if shell.is_check(name) and not edit else ""
        if failure.turn == digest.turn and change not in changes and len(changes) < 120:
            changes = f"{changes}, {change}".removeprefix(", ")
        digest.failures[name] = failure._replace(changes=changes, latest=latest)


def _relative(path: str, folder: str) -> str:
    inside = folder and path.startswith((folder + "/", folder + "\\"))
    return path[len(folder) + 1 :] if inside else path
