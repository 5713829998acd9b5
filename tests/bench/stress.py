"""Kills, crowds, a full disk and a read-only store. Usage: stress.py [KILLS]. The last two need root on Linux."""

import os
import random
import signal
import subprocess
import sys
import time

from timing import MEMKIT, temporary_home

from memkit import Memory

FILLER = "".join(f"- [ ] Standing item {number} {'word ' * 400}\n" for number in range(40))


def write_for_ever(round, acknowledge):
    memory = Memory(session="one")
    for step in range(10**6):
        name = f"<{round}.{step}>"
        memory.backlog.add(name)
        os.write(acknowledge, f"{name}\n".encode())
        memory.save("Plan", learned=[name * 2000], todo=["end"])
        memory.banks.update({"progress": name * 2000, "techContext": name * 2000})
        memory.backlog.done(name)


def kills(count):
    chance, interrupted = random.Random(1), 0
    with temporary_home() as root:
        memory = Memory()
        for round in range(count):
            if round % 50 == 0:
                memory.trash.empty()
                (root / "BACKLOG.md").write_text(f"## In Progress\n{FILLER}")
                acknowledged = set()
            ours, theirs = os.pipe()
            if not (child := os.fork()):
                write_for_ever(round, theirs)
            os.close(theirs)
            time.sleep(chance.uniform(0.002, 0.15))
            os.kill(child, signal.SIGKILL)
            assert os.waitpid(child, 0)[1] == signal.SIGKILL
            with open(ours) as pipe:
                acknowledged |= set(pipe.read().split())
            interrupted += any(root.rglob(".journal"))
            texts = [item.text for item in memory.backlog.list()]
            assert acknowledged <= set(texts) and len(texts) == len(set(texts))
            assert FILLER in (root / "BACKLOG.md").read_text()
            assert len(set(memory.banks.read().values())) <= 1 and len(memory.banks.read()) in (0, 2)
            assert [note.section("TODO") for note in memory.recent()] in ([], ["- end"])
            assert len(memory.search("plan")) == len(memory.recent())
    print(f"{count} kills, {interrupted} of them inside a journalled write: nothing lost or torn")


def crowd(writers=32, steps=5):
    commands = '$0 backlog add "<$1.$i>" && $0 save Same --todo $1.$i && $0 backlog done "<$1.$i>"'
    script = f"for i in $(seq {steps}); do {commands} || exit; done"
    with temporary_home():
        running = [
            subprocess.Popen(["sh", "-c", script, MEMKIT, str(n)], stdout=subprocess.DEVNULL) for n in range(writers)
        ]
        assert not any([process.wait() for process in running])
        assert [item.status for item in Memory().backlog.list()] == ["done"] * writers * steps
        assert len({note.section("TODO") for note in Memory().recent(10_000)}) == writers * steps
    print(f"{writers} writers, {writers * steps * 3} commands: nothing lost")


def refused(root, what):
    def contents():
        return {path: path.read_bytes() for path in root.rglob("*.md")}

    before, text = contents(), "word " * 150
    changes = [["save", "New", "--todo", text], ["save", "--to", "zebra", "--todo", text], ["backlog", "add", text]]
    for arguments in (*changes, ["backlog", "done", "item"], ["rule", "add", "Rule"], ["forget", "zebra"], ["init"]):
        subprocess.run(["sh", "-c", 'cat /dev/zero >> "$0/filler"', root], stderr=subprocess.DEVNULL)
        done = subprocess.run([MEMKIT, *arguments], capture_output=True, text=True)
        assert done.returncode == 1 and done.stderr.count("\n") == 1 and contents() == before, done
    for arguments in (["search", "zebra"], ["show", "zebra"], ["context"], ["recent"], ["backlog"]):
        assert "zebra" in subprocess.check_output([MEMKIT, *arguments], text=True).lower()
    print(f"{what}: every change refused in one line, nothing altered, reading works")


def disks():
    with temporary_home() as root:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", root], check=True)
        try:
            Memory().backlog.add("Zebra item", note=Memory().save("Zebra").id)
            Memory().trash.empty()  # A cache that cannot grow is dropped, which would make room.
            refused(root, "Full disk")
            (root / "filler").unlink()
            subprocess.run(["mount", "-o", "remount,ro", root], check=True)
            refused(root, "Read-only store")
        finally:
            subprocess.run(["umount", root], check=True)


if __name__ == "__main__":
    if sys.argv[1:] == ["disks"]:
        disks()
    else:
        kills(int(sys.argv[1]) if sys.argv[1:] else 1000)
        crowd()
        subprocess.run(["unshare", "--mount", sys.executable, __file__, "disks"], check=True)
