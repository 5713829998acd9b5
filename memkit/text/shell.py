"""What a shell command was for, and what its output says went wrong."""

import re

_LOOKING = {
    "awk", "cat", "cd", "command", "cut", "date", "diff", "du", "echo", "env", "export", "file", "find",
    "grep", "head", "jq", "kill", "ls", "lsof", "mkdir", "nl", "printf", "ps", "pwd", "rg", "sed", "set",
    "sleep", "sort", "source", "stat", "tail", "test", "touch", "tree", "true", "wc", "which", "[", "#",
}  # fmt: skip
_GIT_LOOKING = {"add", "blame", "branch", "diff", "fetch", "grep", "log", "remote", "show", "status"}
_RUNNERS = {"-m", "bundle", "exec", "npx", "poetry", "python", "python3", "run", "sudo", "timeout", "uv"}
_CHECK = r"\b(?:\w*test\w*|\w*lint|\w*check|build|clippy|jest|make|mypy|pyright|rspec|tox|tsc|vet)\b"
_OURS = (
    r"(?m)(?:^|[;&|(]) {0,8}(?:\w{1,40}=\S{0,200} ){0,4}(?:python3? -m |uv run |uvx )?"
    r"(?:\S{0,200}/)?(?:memkit|memory-search|memory-\w{1,20}\.sh)[\"']?(?:\s|$)"
)
# Best first: an exception, a tool's own complaint, a tally, and then any sign of trouble.
_ERRORS = (
    r"E(?<=\wE)(?:rror|xception)(?: \[\w+\])?: \S",
    r"(?:error|ERROR|Error|fatal|FATAL|panic)(?:\[[\w-]+\]| \w+\d)?: \S",
    r"FAIL(?:ED)?\b| fail(?<=\d fail)(?<!\b0 fail)(?:ed|ing)\b|command not found|npm ERR!",
    r"(?i)\b(?:error|failed|cannot|denied|not found|no such|refused|timed out|undefined|invalid|conflict)\b",
)


def is_ours(command: str) -> bool:
    return ("memkit" in command or "memory-" in command) and bool(re.search(_OURS, command))


def action(command: str) -> str:
    """Name what a command does, such as `git push`, so that a rerun is known. Empty if it only looks."""
    for step in command[:400].replace("&&", "\n").replace(";", "\n").split("\n"):
        words = [word for word in step.partition("|")[0].split() if "=" not in word and not word.isdigit()]
        if not words or words[0] in _LOOKING or (words[0] == "git" and _GIT_LOOKING.intersection(words[1:2])):
            if "<<" in step:
                break
            continue
        program, *rest = [word for word in words if word not in _RUNNERS] or words
        return " ".join([program, *(word for word in rest[:1] if word.replace(":", "").isalpha())])[:60]
    return ""


def is_check(action: str) -> bool:
    return bool(re.search(_CHECK, action))


def error_line(output: str, *, failed: bool) -> str:
    """Pick the line to know an error by. Only a clear one will do unless the command surely failed."""
    # Numbered lines quote the source, which may well mention errors.
    text = re.sub(r"\n[ >]{0,12}(?:Exit code |\d+ +[|│]).*", "", "\n" + output.replace("\r", "\n")).strip()
    for pattern in _ERRORS if failed else _ERRORS[:3]:
        if match := re.search(pattern, text):
            start = max(text.rfind("\n", 0, match.start()) + 1, match.start() - 120)
            return text[start:].partition("\n")[0].removeprefix("E  ").strip()[:200]
    return text.rpartition("\n")[2].strip()[:200] if failed else ""


def tally(output: str) -> str:
    """Return the count of failed tests, where a test runner gave one."""
    match = re.search(r"\b[1-9]\d{0,5} fail(?:ed|ing)\b(?:, \d+ \w+)*", output)
    return match[0][:80] if match else ""


def message(command: str) -> str:
    """Return the subject and body that a command gives to a commit or a pull request."""
    start = ("commit" in command or "pr create" in command) and re.search(
        r"\bgit (?:-\S{1,40} \S{1,200} ){0,3}commit\b|\bgh pr create\b", command
    )
    if not start:
        return ""
    flag = r"\s(?:-[a-z]{0,3}m|--message|--title|-t|--body|-b|-F -)[ =]?"
    value = r"""(?:(?:"\$\(cat )?<<-? ?['"]?(\w+)['"]?\n(.*?)(?:\n[ \t]*\1\b|\Z)|"((?:\\.|[^"\\])*+)|'([^']*))"""
    found = re.findall(flag + value, command[start.end() :], re.DOTALL)
    return "\n\n".join("".join(parts[1:]) for parts in found).strip()
