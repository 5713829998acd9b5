"""Syncing stores through real git remotes."""

import os
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from memkit import MemkitError, Memory
from memkit.sync import purge, sync
from memkit.sync.lists import merge_backlog

SECRET = "acme/secret"


class Machine(Memory):
    def __init__(self, root, remote):
        self.remarks, self.remote = [], remote
        super().__init__(root, cwd=False, on_remark=self.remarks.append)

    def sync(self):
        return sync(self.view(), str(self.remote), confirm=lambda *_: True)

    def put(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def notes(self):
        found = {str(path.relative_to(self.root / "memory")): path for path in self.root.glob("memory/**/*.md")}
        return {name: path.read_bytes().decode() for name, path in found.items() if name[0] != "."}

    def items(self):
        return {item.text: item.status for item in self.backlog.list()}

    def trashed(self):
        return [entry.path.read_text() for entry in self.trash.list()]

    def set_mode(self, mode):
        Memory(self.root, cwd=False, project=SECRET).project(mode)


def in_turn(*machines):
    for machine in machines:
        machine.sync()


@pytest.fixture
def remote(home, git):
    git(home, "init", "--bare", "remote.git")
    return home / "remote.git"


@pytest.fixture
def a(root, remote):
    """The store that the command uses."""
    return Machine(root, remote)


@pytest.fixture
def b(home, remote):
    return Machine(home / "b", remote)


@pytest.fixture
def tip(remote, git):
    return lambda: set(git(remote, "ls-tree", "-r", "--name-only", "memkit").split()) - {".memkit-sync.json"}


@pytest.fixture
def objects(git):
    """All that a repository holds, reachable or not."""

    def objects(folder):
        command = ["git", f"--git-dir={folder}", "cat-file", "--batch-all-objects", "--batch"]
        return subprocess.run(command, check=True, capture_output=True).stdout.decode(errors="replace")

    return objects


@pytest.fixture
def around_git(home, monkeypatch):
    """Run shell code, once, in place of the next such git command. It calls the real one as `real`."""
    (home / "bin").mkdir()
    real = shutil.which("git")
    monkeypatch.setenv("PATH", f"{home / 'bin'}:{os.environ['PATH']}")

    def around_git(command, code):
        script = home / "bin" / "git"
        script.write_text(
            f'#!/bin/sh\nreal() {{ {real} "$@"; }}\ncase " $* " in *" {command} "*) rm "$0"; {code}; exit;; esac\n'
            f'exec {real} "$@"\n'
        )
        script.chmod(0o700)

    return around_git


def test_a_new_remote_needs_consent_and_is_then_remembered(a, run, remote, home, git, tip):
    assert "no remote yet" in run("sync", ok=False).stderr
    a.put("memory/one.md", "one")
    refused = run("sync", remote, ok=False).stderr
    assert "memory/one.md" in refused and "--yes" in refused
    assert not (a.root / "memkit").exists() and not git(remote, "for-each-ref")
    assert "1 sent" in run("sync", "../remote.git", "--yes").stdout
    assert "nothing to do" in run("sync", cwd=home).stdout
    git(home, "init", "--bare", "other.git")
    assert "--yes" in run("sync", home / "other.git", ok=False).stderr
    run("sync", home / "typo.git", "--yes", ok=False)
    assert "./" in run("sync", "--yes", "--", "--bare", ok=False).stderr
    a.put("memory/two.md", "two")
    run("sync")
    assert tip() == {"memory/one.md", "memory/two.md"}


def test_on_a_terminal_it_asks(a, remote, git):
    a.put("memory/one.md", "one")
    for answer in (b"n\n", b"y\n"):
        ours, theirs = os.openpty()
        os.write(ours, answer)
        subprocess.run([sys.executable, "-m", "memkit", "sync", remote], stdin=theirs, capture_output=True, timeout=60)
        os.close(ours), os.close(theirs)
        assert bool(git(remote, "for-each-ref")) == (answer == b"y\n")


def test_only_notes_the_ledger_and_the_backlog_are_sent(a, remote, tip, objects):
    for name in ("CLAUDE.md", "memory/.hidden.md", "memory/.x/a.md", "memory/a.txt", "memory/.private/p/memory/a.md"):
        a.put(name, "classified")
    (a.root / "memory/link.md").symlink_to(a.root / "CLAUDE.md")
    (a.root / "memory/linked").symlink_to(a.root / "memory/.private")
    note = a.save("Open", project="acme/open")
    a.backlog.add("Open item")
    a.save("classified", project=SECRET)
    a.backlog.add("classified", project=SECRET)
    a.put("memory/banks/acme+secret/progress.md", "classified")
    a.put("memkit/config.toml", f'[projects]\n"{SECRET}" = "off"\n')  # Set by hand, so nothing has moved.
    a.sync()
    assert tip() == {f"memory/{note.path.name}", "memory/.projects.jsonl", "BACKLOG.md"}
    assert "classified" not in objects(remote) and "secret" not in objects(remote)
    assert "classified" in (a.root / "BACKLOG.md").read_text()


def test_the_users_git_set_up_neither_matters_nor_changes(a, b, home, git, monkeypatch):
    a.put("memory/crlf é.md", "one\r\ntwo\n")
    for folder in (a.root, a.root / "memory"):
        git(folder, "init")
    a.put("memory/.gitignore", "*\n"), a.put("memory/.gitattributes", "* text eol=lf\n")
    for hook in ("pre-push", "reference-transaction"):
        a.put(f".git/hooks/{hook}", "#!/bin/sh\nexit 1\n").chmod(0o700)
    settings = f"[core]\nautocrlf=true\nhooksPath={a.root}/.git/hooks\n[commit]\ngpgSign=true\n[push]\ngpgSign=true\n"
    git(a.remote, "config", "core.hooksPath", "hooks")
    (home / ".gitconfig").write_text(settings)
    before = git(a.root, "status", "--short"), sorted(a.root.rglob(".git/**/*"))
    with monkeypatch.context() as patch:
        for name in ("AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"):
            patch.delenv(f"GIT_{name}")
        patch.setenv("GIT_OBJECT_DIRECTORY", str(a.root / ".git/objects"))
        in_turn(a, b)
    assert b.notes() == {"crlf é.md": "one\r\ntwo\n"}
    assert before == (git(a.root, "status", "--short"), sorted(a.root.rglob(".git/**/*")))
    assert not [path for path in b.root.rglob("*") if path.stat().st_mode & 0o077]


def test_a_remote_keeps_its_other_content_and_can_write_only_notes(a, b, remote, repo, git, home, tip):
    clone = repo("clone", str(remote))
    git(clone, "push", "origin", "main", "main:memkit")
    a.put("memory/one.md", "one")
    with pytest.raises(MemkitError, match="Rename it"):
        a.sync()
    git(clone, "push", "origin", ":memkit")
    a.sync()
    assert git(remote, "rev-parse", "main") == git(clone, "rev-parse", "main")
    git(clone, "fetch"), git(clone, "switch", "memkit")
    for name in ("CLAUDE.md", "memory/.private/p/a.md", "memory/run.sh", "memory/out/a.md", "memory/web.md"):
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        (clone / name).write_text("text")
    (clone / "memory/link.md").symlink_to("../CLAUDE.md")
    git(clone, "add", "."), git(clone, "commit", "-m", "By hand"), git(clone, "push")
    b.put("memory/two.md", "two")
    (b.root / "memory/out").symlink_to(home / "work")
    b.sync()
    assert sorted(os.listdir(b.root)) == ["memkit", "memory"] and not os.listdir(home / "work")
    assert sorted(os.listdir(b.root / "memory")) == ["one.md", "out", "two.md", "web.md"]
    assert {"CLAUDE.md", "memory/out/a.md", "memory/two.md"} < tip()


def test_both_versions_of_a_note_survive_and_a_replaced_one_is_in_the_trash(a, b):
    for machine, text in ((a, "alpha"), (b, "beta")):
        machine.put("memory/same.md", text), machine.put("memory/equal.md", "equal")
        machine.backlog.add(text, note="same")
    in_turn(a, b, a)
    assert a.notes() == b.notes() and len(a.notes()) == 3
    assert {item.text: a.get(item.notes[0]).text for item in a.backlog.list()} == {"alpha": "alpha", "beta": "beta"}
    a.put("memory/equal.md", "gamma"), b.put("memory/equal.md", "delta"), a.put("memory/same.md", "newer")
    in_turn(a, b, a)
    assert sorted(a.notes().values()) == ["beta", "delta", "gamma", "newer"] and a.search("delta")
    assert b.trashed() == ["alpha"]


@pytest.mark.parametrize("editor_first", [False, True])
def test_a_forgotten_note_stays_forgotten(a, b, editor_first, objects):
    b.put("memory/captured/one.md", "---\nsession: s1\n---\nregret"), b.put("memory/two.md", "remorse")
    in_turn(b, a)
    a.forget("one", "two")
    purge(a.view()), a.trash.empty()
    b.put("memory/captured/one.md", "---\nsession: s1\n---\nedited")
    b.put("memory/archive/two.md", "remorse"), (b.root / "memory/two.md").unlink()
    in_turn(*([b] * editor_first), a, b, a)
    assert a.notes() == b.notes() == {} and any("edited" in text for text in b.trashed())
    assert (b.root / "memkit/state/sessions/s1.off").exists()
    purge(a.view())
    b.restore("archive/two")
    in_turn(b, a)
    assert a.notes() == {"archive/two.md": "remorse"} and "edited" not in objects(a.root / "memkit/sync/git")


def test_archiving_is_not_forgetting(a, b):
    a.put("memory/one.md", "one"), a.put("memory/two.md", "two")
    in_turn(a, b)
    (a.root / "memory").rename(a.root / "archive"), (a.root / "memory").mkdir()
    (a.root / "archive").rename(a.root / "memory/archive")
    b.put("memory/two.md", "edited")
    in_turn(a, b, a)
    assert a.notes() == b.notes() == {"archive/one.md": "one", "archive/two.md": "two", "two.md": "edited"}
    assert not b.trashed()


def test_a_wiped_store_or_remote_is_filled_again(a, b, git, remote, tip):
    a.put("memory/one.md", "one"), a.put("memory/two.md", "two"), a.backlog.add("Item")
    a.sync()
    shutil.rmtree(a.root / "memory"), (a.root / "BACKLOG.md").unlink()
    a.put("memory/new.md", "new"), a.put("BACKLOG.md", "")
    in_turn(a, b)
    assert len(a.notes()) == 3 and a.items() == b.items() == {"Item": "in progress"} and "again" in a.remarks[0]
    git(remote, "update-ref", "refs/heads/memkit", "memkit~")
    a.sync()
    (a.root / "memory/one.md").unlink()
    a.put("memory/two.md", "\0" * 9)  # Unreadable, which is not the same as deleted.
    a.sync()
    assert tip() == {"BACKLOG.md", "memory/two.md", "memory/new.md"}


def test_a_project_made_private_leaves_the_remote_and_stays_on_other_machines(a, b, tip, remote, git, objects):
    name = a.save("Plans", project=SECRET).path.name
    a.backlog.add("Scheme", project=SECRET)
    in_turn(a, b)
    a.set_mode("private")
    b.save("classified", project=SECRET), b.backlog.add("Public"), a.backlog.add("Other")
    in_turn(a, b, a)
    assert tip() == {"BACKLOG.md"} and "Scheme" not in git(remote, "show", "memkit:BACKLOG.md")
    assert name in b.notes() and set(b.items()) == {"Scheme", "Public", "Other"} and not b.trashed()
    assert "classified" not in objects(remote) and SECRET in b.remarks[0] and not b.sync().sent
    a.set_mode("on")
    in_turn(a, b, a)
    assert a.notes() == b.notes() and len(a.notes()) == 2 and len(a.backlog.list()) == 3


def test_what_failed_to_go_is_not_sent_once_it_is_private(a, remote, objects):
    a.save("classified", project=SECRET), a.save("Open")
    hook = remote / "hooks/pre-receive"
    hook.parent.mkdir(exist_ok=True), hook.write_text("#!/bin/sh\necho no room\nexit 1\n"), hook.chmod(0o700)
    with pytest.raises(MemkitError, match="no room"):
        a.sync()
    hook.unlink(), a.set_mode("private")
    assert len(a.sync().sent) == 1 and "classified" not in objects(remote)


def test_a_repository_is_one_project_on_both_machines(a, b, repo, git):
    here, there = repo("here", "git@example.com:acme/old.git"), repo("there", "https://example.com/acme/new")
    Memory(a.root, cwd=here).save("Early")
    git(here, "remote", "set-url", "origin", "git@example.com:acme/new.git")
    Memory(a.root, cwd=here).save("Late"), Memory(b.root, cwd=there).save("Elsewhere")
    in_turn(a, b, a)
    assert len(Memory(b.root, cwd=there, agent=True).recent()) == 3 and not b.sync().sent


def test_being_offline_is_one_line_without_credentials(a, run, home):
    (home / ".gitconfig").write_text(f'[url "{home}/"]\ninsteadOf = https://me:hunter2@example.invalid/\n')
    a.put("memory/one.md", "one")
    done = run("sync", "https://me:hunter2@example.invalid/remote.git", "--yes")
    assert "hunter2" not in done.stdout + done.stderr and "https://example.invalid/remote.git" in done.stdout
    a.remote.rename(home / "away")
    [line] = run("sync", ok=False).stderr.splitlines()
    assert "Could not sync" in line and "hunter2" not in line


@pytest.mark.parametrize(("command", "first"), [("fetch", ":"), ("push", ":"), ("push", 'real "$@"')])
def test_a_killed_sync_loses_and_revives_nothing(a, b, around_git, command, first):
    b.put("memory/kept.md", "kept"), a.sync(), b.sync()
    a.put("memory/one.md", "one")
    around_git(command, f"{first}; touch {a.root}/memkit/sync/git/shallow.lock; kill -9 $PPID")
    assert subprocess.run([sys.executable, "-m", "memkit", "sync"]).returncode == -9
    arrived = b.sync().received and b.forget("one")
    in_turn(b, a, b)
    assert a.notes() == b.notes() == {"kept.md": "kept"} | ({} if arrived else {"one.md": "one"})


def test_a_save_and_another_machines_push_during_a_sync_are_kept(a, b, around_git):
    in_turn(a, b)
    a.put("memory/one.md", "one"), b.put("memory/two.md", "two")
    memkit = Path(sys.executable).with_name("memkit")
    around_git("push", f'{memkit} save Meanwhile --global && CLAUDE_CONFIG_DIR={b.root} {memkit} sync && real "$@"')
    assert a.sync().received == ["memory/two.md"]
    b.sync()
    assert a.notes() == b.notes() and len(a.notes()) == 3


def test_syncs_at_once(a, b):
    a.put("memory/one.md", "one"), b.put("memory/two.md", "two")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(Machine.sync, [a, b, a, b]))
    in_turn(a, b)
    assert a.notes() == b.notes() == {"one.md": "one", "two.md": "two"}


BACKLOG = (
    "# Mine\nProse.\n\n## In Progress\n- [ ] A\n  - [ ] a1\n  - [ ] a2\n- [ ] B\n- [ ] C\n\n## On Hold\n\n## Done\n"
)


def edited(*edits):
    text = BACKLOG
    for old, new in edits:
        text = text.replace(old, new)
    return text


def moved(line, heading):
    return [("- [ ] B\n", ""), (f"{heading}\n", f"{heading}\n{line}\n")]


@pytest.mark.parametrize(
    ("ours", "theirs", "merged"),
    [
        ([("[ ] a1", "[x] a1")], [("[ ] a2", "[x] a2")], None),
        ([("Prose.", "Words.")], [("- [ ] C\n", "")], None),
        ([("- [ ] B\n- [ ] C", "- [ ] C\n- [ ] B")], [("## Done\n", "## Done\n\n## Ideas\nText\n")], None),
        ([("] B", "] B [notes](b.md)")], moved("- [ ] B", "Hold"), moved("- [ ] B [notes](b.md)", "Hold")),
        (moved("- [ ] B", "Hold"), moved("- [x] B", "Done"), moved("- [x] B", "Done")),
        ([("- [ ] B\n", "")], moved("- [ ] B", "Hold"), moved("- [ ] B", "Hold")),
        ([("## On Hold\n\n", "")], moved("- [ ] B", "Hold"), [*moved("- [ ] B", "Hold"), ("B\n\n", "B\n")]),
    ],
)
def test_backlogs_merge_item_by_item(ours, theirs, merged):
    for one, other in ((ours, theirs), (theirs, ours)):
        result = merge_backlog(BACKLOG, edited(*one), edited(*other), lambda remark: None)
        assert result == edited(*(merged or ours + theirs))


@pytest.mark.parametrize("seed", range(3))
def test_three_machines_converge_and_lose_nothing(seed, home, remote, objects):
    chance = random.Random(seed)
    machines = [Machine(home / name, remote) for name in "xyz"]
    written, forgotten, added, ticked = {}, set(), set(), set()
    machines[0].set_mode("private")
    for step in range(70):
        machine, word = chance.choice(machines), f"word{step}."
        names = sorted(machine.notes())
        unfinished = sorted(text for text, status in machine.items().items() if status != "done")
        match chance.choice(["sync", "sync", "sync", "new", "edit", "forget", "add", "move", "done", "private"]):
            case "sync":
                machine.sync()
            case "new":
                written[word] = name = f"note{step}.md"
                machine.put(f"memory/{name}", word)
            case "edit" if names:
                written[word] = name = chance.choice(names)
                machine.put(f"memory/{name}", machine.notes()[name] + word)
            case "forget" if names:
                forgotten.add(name := chance.choice(names))
                machine.forget(name)
            case "add":
                added.add(machine.backlog.add(word).text)
            case "move" if unfinished:
                chance.choice([machine.backlog.hold, machine.backlog.start])(chance.choice(unfinished))
            case "done" if unfinished:
                ticked.add(machine.backlog.done(chance.choice(unfinished)).text)
            case "private":
                machines[0].save("classified", project=SECRET)
    in_turn(*machines, *machines)

    notes = machines[1].notes()
    for machine in machines:
        assert not any(machine.sync()[1:])
        assert machine.notes() == notes
        assert (machine.root / "BACKLOG.md").read_text() == (machines[0].root / "BACKLOG.md").read_text()
    assert not forgotten & notes.keys() and "classified" not in objects(remote)
    kept, trashed = "".join(notes.values()), "".join(text for machine in machines for text in machine.trashed())
    assert all(word in kept or (name in forgotten and word in trashed) for word, name in written.items())
    assert sorted(item.text for item in machines[0].backlog.list()) == sorted(added)
    assert {text for text, status in machines[0].items().items() if status == "done"} == ticked


def test_an_edit_outlives_a_rename_with_an_edit(a, b):
    a.put("memory/old.md", "text"), a.put("memory/other.md", "other"), in_turn(a, b)
    (a.root / "memory/old.md").unlink(), a.put("memory/new.md", "text, renamed")
    b.put("memory/old.md", "text, precious"), in_turn(a, b, a)
    assert a.notes() == b.notes() == {"new.md": "text, renamed", "old.md": "text, precious", "other.md": "other"}


def test_what_was_destroyed_while_private_stays_gone_and_unnamed(a, b):
    for title in ("Layoffs", "Stays"):
        a.save(title, project=SECRET)
    in_turn(a, b), a.set_mode("private"), in_turn(a, b)
    inside = Memory(a.root, cwd=False, project=SECRET)
    inside.forget("layoffs"), inside.trash.empty()
    a.set_mode("on"), in_turn(a, b, a)
    assert a.notes() == b.notes() and [name[11:] for name in a.notes()] == ["stays.md"]
    assert not any(b"layoffs" in path.read_bytes().lower() for path in a.root.rglob("*") if path.is_file())


def test_a_project_that_was_never_synced_is_held_back_on_other_machines_too(a, b, remote, objects):
    a.set_mode("private")
    a.sync()
    b.save("classified", project=SECRET), b.backlog.add("classified", project=SECRET)
    b.sync()
    assert "classified" not in objects(remote) and "secret" not in objects(remote) and SECRET in b.remarks[-1]
