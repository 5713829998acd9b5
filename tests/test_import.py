"""`memkit import`, on real databases and folders."""

import datetime as dt
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from memkit import Memory
from memkit.errors import BadInput
from memkit.importers import BATCH, import_from

EVENING = int(dt.datetime(2026, 2, 17, 23, 30, tzinfo=dt.UTC).timestamp() * 1000)
SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
SHARED = "id INTEGER PRIMARY KEY, {session} TEXT, project TEXT, created_at TEXT, created_at_epoch INTEGER"
FIRST = f"""
CREATE TABLE sdk_sessions(id INTEGER PRIMARY KEY, {{client}} TEXT, {{session}} TEXT, project TEXT);
CREATE TABLE observations({SHARED}, type TEXT, text TEXT);
CREATE TABLE session_summaries({SHARED}, request, investigated, learned, completed, next_steps, notes,
    files_read, files_edited);
"""
LATER = {
    "observations": "title subtitle narrative facts concepts files_read files_modified merged_into_project",
    "session_summaries": "prompt_number merged_into_project",
    "sdk_sessions": "custom_title",
}


class Database:
    def __init__(self, path, old=False):
        path.parent.mkdir(exist_ok=True)
        self.path, self.db, self.count = path, sqlite3.connect(path, isolation_level=None), 0
        self.session = "sdk_session_id" if old else "memory_session_id"
        self.db.execute("PRAGMA journal_mode = WAL")
        self.db.executescript(
            FIRST.format(session=self.session, client="claude_session_id" if old else "content_session_id")
        )
        for table, columns in () if old else LATER.items():
            for column in columns.split():
                self.db.execute(f"ALTER TABLE {table} ADD COLUMN {column}")
        self.db.execute(f"INSERT INTO sdk_sessions VALUES (1, 'client-1', 's1', 'bridge'{'' if old else ', NULL'})")

    def add(self, table, **given):
        self.count += 1
        row = {self.session: "s1", "project": "bridge", "created_at_epoch": EVENING + self.count * 1000, **given}
        values = [json.dumps(value) if isinstance(value, list) else value for value in row.values()]
        self.db.execute(f"INSERT INTO {table}({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", values)

    def observe(self, title, **given):
        self.add("observations", **{"type": "discovery", "title": title, "narrative": "Seen in the logs.", **given})

    def summarise(self, request, **given):
        self.add("session_summaries", request=request, **given)


@pytest.fixture
def source(home):
    database = Database(home / ".claude-mem" / "claude-mem.db")
    with closing(database.db):
        yield database


@pytest.fixture
def bridge(repo, monkeypatch):
    folder = repo("bridge", "git@example.com:acme/bridge.git")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def take(run):
    return lambda *arguments, **how: json.loads(run("import", *arguments, "--json", **how).stdout)


def notes(**filters):
    return {note.title: note for note in Memory().recent(1000, **filters)}


def snapshot(folder):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def remember(folder, id, topic, body="Use bulkheads.", phase=0):
    head = f'id: "{id}"\ntopic: "{topic}"\ntags:\n  - go\n  - lint\nphase: {phase}\ndifficulty: 0.8'
    put(folder / f"{id}.md", f'---\n{head}\ncreated_at: "2026-02-12T12:00:00.215804+00:00"\n---\n{body}\n')


def test_an_observation_keeps_its_local_date_project_type_tags_and_files(source, bridge, take):
    source.observe(
        "Long polling",
        type="decision",
        subtitle="No public address",
        narrative="Webhooks need a certificate.",
        facts=["Timeout is 50 s"],
        concepts=["trade-off"],
        files_modified=[f"{bridge}/src/poll.py"],
        files_read="README.md",
    )
    assert take("claude-mem", env={"TZ": "JST-9"})["projects"] == {"acme/bridge": 1}
    note = notes(type="decision", tags="trade-off", file="src/poll.py")["Long polling"]
    assert note.kind == "captured"
    assert note.text == (
        "---\nproject: acme/bridge\ntype: decision\ntags: [trade-off]\nfiles: [src/poll.py]\nfiles_read: [README.md]\n"
        'updated: 2026-02-18T08:30:01+09:00\nsource: "claude-mem observation 1"\n---\n'
        "# Long polling - 2026-02-18\n\nNo public address\n\nWebhooks need a certificate.\n\n"
        "## Decisions\n- Timeout is 50 s\n"
    )


def test_a_sessions_summaries_are_one_note_that_reaches_the_briefing(source, bridge, take):
    source.summarise("Add voice", prompt_number=10, completed="Opus decoding", next_steps="Transcribe audio")
    source.summarise("Build the bridge", prompt_number=2, learned="# Offsets matter", next_steps="Decode")
    take("claude-mem")
    [note] = notes().values()
    assert (note.title, note.session) == ("Build the bridge", "client-1")
    assert note.section("Context") == "- Build the bridge\n- Add voice"
    assert note.section("TODO") == "- Transcribe audio"
    assert "Offsets matter" in note.section("Learned") and "Decode" in note.text
    assert "Transcribe audio" in Memory().context()


def test_the_oldest_schema_is_read(home, take):
    old = Database(home / "old.db", old=True)
    old.add("observations", type="bugfix", text="Retry on 502", created_at="2025-09-03T12:00:00Z", created_at_epoch=0)
    old.summarise("First steps")
    old.db.close()
    assert take("claude-mem", old.path)["imported"] == 2
    assert notes()["Retry on 502"].date == dt.date(2025, 9, 3)
    assert notes()["First steps"].session == "client-1"


@pytest.mark.parametrize("state", ["open", "closed", "crashed"])
def test_the_source_is_untouched_and_its_log_is_read(source, home, take, state):
    source.observe("Only in the log")
    folder = source.path.parent
    if state == "closed":
        source.db.close()
    if state == "crashed":
        folder = shutil.copytree(folder, home / "a #copy?", ignore=shutil.ignore_patterns("*-shm"))
    folder.chmod(0o500)
    before = snapshot(folder)
    assert take("claude-mem", folder)["imported"] == 1
    assert snapshot(folder) == before
    folder.chmod(0o700)


def test_a_moved_data_folder_is_found(home, take):
    with closing(Database(home / "data" / "claude-mem.db").db):
        assert take("claude-mem", env={"CLAUDE_MEM_DATA_DIR": str(home / "data")})["imported"] == 0
        put(home / ".claude-mem" / "settings.json", '{"CLAUDE_MEM_DATA_DIR": "~/data"}')
        assert take("claude-mem")["source"] == str(home / "data")


def test_a_rerun_adds_only_what_is_new(source, take, root):
    source.observe("One")
    source.summarise("Begin", learned="Early lesson")
    take("claude-mem")
    before = snapshot(root / "memory")
    assert (take("claude-mem")["already"], snapshot(root / "memory")) == (2, before)
    source.observe("Two")
    source.summarise("Go on", learned="Late lesson")
    source.db.execute("UPDATE observations SET memory_session_id = 'renamed'")
    assert [take("claude-mem")["imported"] for _ in range(2)] == [2, 0]
    assert notes().keys() == {"One", "Two", "Begin", "Go on"}
    assert "Early lesson" not in notes()["Go on"].text


def test_a_rerun_respects_what_became_of_each_note(source, bridge, take, root, memory):
    for title in ("Edited", "Forgotten", "Shared", "Deleted", "Renamed"):
        source.observe(title)
    take("claude-mem")
    found = notes()
    found["Edited"].path.write_text("Mine now")
    memory.forget("forgotten")
    memory.trash.empty()
    memory.share("shared")
    found["Deleted"].path.unlink()
    put(root / "memory/archive/other.md", found["Renamed"].text)
    found["Renamed"].path.unlink()
    shutil.rmtree(root / "memkit/state")
    before = snapshot(root / "memory")
    assert take("claude-mem")["already"] == 5
    assert snapshot(root / "memory") == before


def test_a_second_machine_recognises_the_notes_alone(source, take, root, home):
    source.observe("One")
    source.summarise("Begin")
    source.summarise("Go on")
    take("claude-mem", env={"TZ": "JST-9"})
    shutil.copytree(root / "memory", home / "second/memory", ignore=shutil.ignore_patterns(".*"))
    report = take("claude-mem", env={"CLAUDE_CONFIG_DIR": str(home / "second"), "TZ": "PST8"})
    assert (report["imported"], report["already"]) == (0, 2)


def test_a_killed_import_is_finished_by_the_next(source, take, tmp_path):
    for number in range(BATCH + 5):
        source.observe(f"Fact {number}")
    code = "import os, memkit.importers as i; from memkit import Memory\n"
    code += "i.import_from(Memory().view(), 'claude-mem', on_progress=lambda done: os._exit(9))"
    (scratch := tmp_path / "scratch").mkdir()
    assert subprocess.run([sys.executable, "-c", code], env=os.environ | {"TMPDIR": str(scratch)}).returncode == 9
    assert not list(scratch.iterdir())
    assert take("claude-mem")["imported"] == 5
    assert len(notes()) == BATCH + 5
    notes()["Fact 0"].path.unlink()
    assert take("claude-mem")["imported"] == 0


def test_names_are_matched_to_projects(source, bridge, repo, take, write):
    shop, blog = repo("code/shop", "git@example.com:acme/storefront.git"), repo("blog")
    write("projects/x/1.jsonl", json.dumps({"type": "user", "cwd": str(shop)}) + "\n")
    Memory(cwd=blog).save("Known")
    for name in ("bridge/voice-branch", "shop", "blog", "global"):
        source.observe(name, project=name)
    source.observe("merged", project="gone", merged_into_project="shop")
    assert take("claude-mem")["projects"] == {"acme/bridge": 1, "acme/storefront": 2, "~/blog": 1, "imported/global": 1}


def test_an_unclear_name_is_kept_until_the_config_maps_it(source, repo, run, write):
    ours, theirs = repo("a/bridge", "git@example.com:acme/bridge.git"), repo("b/bridge")
    for folder in (ours, theirs):
        Memory(cwd=folder).save("Hello")
    source.observe("Polling offsets")
    told = run("import", "claude-mem").stderr
    assert "[names]" in told and "acme/bridge or ~/b/bridge" in told
    assert "Polling" not in Memory(cwd=ours).context()
    write("memkit/config.toml", '[names]\n"~/a/bridge" = "bridge"\n')
    assert "Polling" in Memory(cwd=ours).context() and "Hello" in Memory(cwd=ours).context()
    assert "Polling" not in Memory(cwd=theirs).context()
    assert "[names]" not in run("import", "claude-mem").stderr


@pytest.mark.parametrize(("flags", "project"), [(["--global"], None), (["--project", "other"], "other")])
def test_the_project_can_be_chosen(source, take, flags, project):
    source.observe("One")
    assert take("claude-mem", *flags)["unmatched"] == {}
    assert notes()["One"].project == project


def test_private_and_off_projects_are_honoured(source, repo, take, run, root):
    vault, diary = repo("vault"), repo("diary")
    Memory(cwd=vault).project("private")
    Memory(cwd=diary).project("off")
    source.observe("Combination", project="vault")
    source.observe("Dear diary", project="diary")
    assert len(take("claude-mem", "--global")["skipped"]) == 2
    assert take("claude-mem")["skipped"] == [{"name": "observation 2", "reason": "memory for ~/diary is off"}]
    assert not notes()
    assert Memory(cwd=vault).get("combination").path.is_relative_to(root / "memory/.private")
    assert "is off" in run("import", "claude-mem", "--project", "diary", ok=False).stderr
    Memory(cwd=vault).project("on")
    Memory(cwd=vault).forget("combination")
    assert take("claude-mem")["imported"] == 0


def test_a_name_that_may_be_private_is_held_back(source, repo, take):
    Memory(cwd=repo("a/bridge")).project("private")
    Memory(cwd=repo("b/bridge")).save("Hello")
    source.observe("Whose")
    assert "[names]" in take("claude-mem")["skipped"][0]["reason"]
    assert notes().keys() == {"Hello"}


def test_no_secret_reaches_a_note_or_its_name(source, home, take, root):
    source.observe(f"Token {SECRET}", facts=[SECRET], concepts=[SECRET], files_read=[SECRET], type=SECRET)
    source.observe(None, narrative="x " * 40 + SECRET + " <private>my landlord</private>", project=SECRET)
    remember(home / "ltm/memories", "mem_1", SECRET, SECRET)
    put(home / "bank/progress.md", SECRET)
    runs = [take("claude-mem"), take("ltm", home / "ltm"), take("memory-bank", home / "bank")]
    assert [report["imported"] for report in runs] == [2, 1, 1]
    stored = str(snapshot(root)).lower()
    assert SECRET[4:14].lower() not in stored and "landlord" not in stored


def test_each_skipped_row_is_reported_and_odd_ones_are_kept(source, take, run):
    for _ in range(50):
        source.observe("Hush", type="sensitive")
    source.observe("Undated", created_at_epoch="soon")
    source.observe(None, narrative=None)
    source.observe("Huge", narrative="word " * 300_000)
    source.observe("../Odd", narrative=b"caf\xe9", facts="[broken", concepts=[1, None], files_read="null")
    source.db.executescript("CREATE TABLE user_prompts(prompt_text); INSERT INTO user_prompts VALUES ('hi')")
    done = run("import", "claude-mem")
    assert "1 imported, 0 imported before, 54 skipped" in done.stdout
    assert "Read 55" in done.stderr and "47 more" in done.stderr and len(done.stderr) < 1500
    reasons = {entry["name"]: entry["reason"] for entry in take("claude-mem")["skipped"]}
    assert len(reasons) == 54 and "sensitive" in reasons["observation 50"] and "limit" in reasons["observation 53"]
    assert (reasons["observation 51"], reasons["observation 52"]) == ("no readable date", "empty")
    assert "[broken" in notes()["../Odd"].text


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda data: b"just some text" * 100, "not a database"),
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda data: data[:-4096] + b"\xff" * 4096, "damaged"),
        (lambda data: b"", "no table observations"),
        (lambda data: data.replace(b"request", b"inquiry"), "no column request"),
    ],
)
def test_a_bad_database_is_named_and_changes_nothing(source, run, root, harm, cause):
    for number in range(BATCH * 2):
        source.observe(f"Fact {number}")
    source.db.close()
    source.path.write_bytes(harm(source.path.read_bytes()))
    [line] = run("import", "claude-mem", ok=False).stderr.splitlines()
    assert cause in line and str(source.path) in line
    assert not root.exists()


@pytest.mark.parametrize("tool", ["claude-mem", "ltm", "memory-bank"])
def test_a_missing_or_wrong_path_is_named_and_changes_nothing(run, home, root, tool):
    put(home / "work/README.md", "Hello")
    for path in ([], ["nowhere"], ["."], ["README.md"]):
        [line] = run("import", tool, *path, ok=False).stderr.splitlines()
        assert str(home) in line
    assert not root.exists()


def test_the_library_refuses_an_unknown_tool(memory):
    with pytest.raises(BadInput, match="claude-mem, ltm, memory-bank"):
        import_from(memory.view(), "mem0")


def test_ltm_memories_belong_to_the_project_they_lie_in(repo, take):
    shop = repo("shop")
    ltm = shop / ".claude/ltm"
    remember(ltm / "memories", "mem_1", 'The "v8" excuse', "# Another heading\nWrite the test.")
    remember(ltm / "memories", "mem_2", "Evicted", "*Abstract: cut*", phase=2)
    remember(ltm / "archives", "mem_2", "Evicted", "The whole story.")
    remember(ltm / "archives", "mem_3", "Forgotten")
    put(ltm / "memories/mem_4.md", '---\nid: "mem_4"\ntop')
    put(ltm / "index.json", '{"memories": {"mem_9": {}}}')
    remember(shop.parent, "mem_5", "Outside")
    (ltm / "memories/mem_5.md").symlink_to(shop.parent / "mem_5.md")
    before = snapshot(ltm)
    report = take("ltm", shop)
    assert [os.path.basename(e["name"]) for e in report["skipped"]] == ["mem_4.md", "mem_5.md", "mem_3.md", "mem_9"]
    note = notes()['The "v8" excuse']
    assert (note.project, note.tags, note.difficulty, note.kind) == ("~/shop", ["go", "lint"], 0.8, "written")
    assert note.date == dt.datetime(2026, 2, 12, 12, tzinfo=dt.UTC).astimezone().date()
    assert "# Another heading" in note.text and "The whole story." in notes()["Evicted"].text
    assert take("ltm", cwd=shop)["already"] == 2
    assert take("ltm", ltm / "archives")["projects"] == {"~/shop": 1}
    assert snapshot(ltm) == before


def test_a_loose_ltm_copy_goes_to_the_current_project_even_with_a_damaged_index(bridge, home, take):
    remember(home / "backup/memories", "mem_1", "Kept")
    put(home / "backup/index.json", "{")
    report = take("ltm", home / "backup")
    assert report["projects"] == {"acme/bridge": 1} and "damaged" in report["skipped"][0]["reason"]


def test_a_bank_is_copied_and_replaces_nothing(bridge, take, run, memory):
    memory.banks.update({"progress": "Mine"})
    for name in ("active_context", "progress", "decisionLog"):
        put(bridge / f"memory-bank/{name}.md", f"# {name}\nTheirs\n")
    put(bridge / "progress.md", "Not part of it")
    os.utime(bridge / "memory-bank/decisionLog.md", (1_700_000_000, 1_700_000_000))
    told = run("import", "memory-bank").stderr
    assert "progress.md: memkit has another version" in told and "prefers" in told
    memory.forget("banks/acme+bridge/activeContext")
    assert take("memory-bank")["already"] == 2
    memory.restore("activeContext")
    shutil.rmtree(bridge / "memory-bank")
    assert memory.banks.read() == {
        "activeContext": "# active_context\nTheirs\n",
        "progress": "Mine\n",
        "decisionLog": "# decisionLog\nTheirs\n",
    }
    assert memory.get("decisionLog").date == dt.date.fromtimestamp(1_700_000_000)


def test_a_root_of_banks_is_imported_scope_by_scope(bridge, repo, home, take):
    top, shop = home / "memory-bank", repo("shop")
    Memory(cwd=shop).project("private")
    for place in ("global", "projects/bridge", "projects/Web Shop", "templates"):
        put(top / place / "activeContext.md", f"Focus of {place}")
    put(top / "projects/Web Shop/project.json", json.dumps({"repository": str(shop)}))
    put(top / "repositories/api.json", "{}")
    before, report = snapshot(top), take("memory-bank")
    assert report["projects"] == {"global": 1, "acme/bridge": 1, "~/shop": 1}
    assert [os.path.basename(entry["name"]) for entry in report["skipped"]] == ["templates", "api.json"]
    assert "Focus of projects/bridge" in Memory().context()
    assert "Web Shop" in Memory(cwd=shop).context() and not Memory().search("shop")
    assert snapshot(top) == before
