"""Save a note, find it again and print the briefing, in a throw-away store."""

import tempfile

from memkit import Memory

with tempfile.TemporaryDirectory() as root:
    memory = Memory(root, project="acme/bridge")
    memory.backlog.add("Voice messages")
    memory.save(
        "Telegram bridge v3",
        decisions=["Long polling, since webhooks need a public address"],
        todo=["Transcribe voice messages"],
        item="voice",
    )
    for hit in memory.search("why did we not use webhooks?"):
        print(f"{hit.id}, line {hit.line}: {hit.snippet}\n")
    print(memory.context())
