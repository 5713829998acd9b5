"""The default engine, through `Memory.search`."""

import datetime as dt
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memkit import Memory
from memkit.errors import BadInput
from memkit.search import search
from memkit.search.dates import period
from memkit.store.filters import Filter


@pytest.fixture
def find(memory):
    return lambda query, **options: [hit.id for hit in memory.search(query, **options)]


def marked(hit):
    return [hit.snippet[start:end] for start, end in hit.matches]


@pytest.mark.parametrize(
    ("query", "text", "shown"),
    [
        ("deploying", "We deployed it", "deployed"),
        ("copy", "Two copies exist", "copies"),
        ("hoping", "We hope so", "hope"),
        ("write", "She wrote the parser", "wrote"),
        ("cafe resume", "Le Café et son résumé", "Café"),
        ("résumé", "The re\u0301sume\u0301 is here", "résumé"),
        ("миграция", "Миграция базы", "Миграция"),
        ("迁移", "完成了数据库迁移工作", "迁移"),
        ("库", "完成了数据库迁移工作", "库"),
        ("redis", "用Redis做缓存", "Redis"),
        ("검색", "메모리 검색을 고쳤다", "검색"),
        ("account", "Call getAccountName first", "Account"),
        ("server", "An HTTPServer", "Server"),
        ("getaccountname", "Call getAccountName first", "getAccountName"),
        ("getAccountName", "Call get_account_name first", "get_account_name"),
        ("get_account_name", "Call getAccountName first", "getAccountName"),
        ("github", "On GitHub now", "GitHub"),
        ("foo-bar.py", "Edit src/foo-bar.py now", "foo-bar.py"),
        ("kuber", "The kubernetes cluster", "kubernetes"),
        ("kuberentes", "The kubernetes cluster", "kubernetes"),
        ("telegarm", "A Telegram bot", "Telegram"),
        ("the who", "The Who played", "The"),
        ('C++ "unterminated', "Written in C++", "C"),
    ],
)
def test_finds_and_marks_a_word_in_another_form(memory, write, query, text, shown):
    write("memory/note.md", f"# One\n\n{text}\n")
    write("memory/other.md", "# Two\n\nNothing of interest\n")
    [hit] = memory.search(query)
    assert (hit.id, hit.line, marked(hit)[0]) == ("note", 3, shown)


def test_a_known_word_is_neither_completed_nor_corrected(memory, write):
    write("memory/a.md", "The cat is in a category")
    write("memory/b.md", "A category")
    assert [(hit.id, marked(hit)) for hit in memory.search("cat")] == [("a", ["cat"])]


@pytest.mark.parametrize("query", ["xqzzy plugh", "what is the xqzzy", "", "   ", "?!", '""', "locker"])
def test_nonsense_finds_nothing(find, write, query):
    write("memory/a.md", "What is the docker plan?")
    assert find(query) == []


@given(st.text(st.characters() | st.sampled_from('"*-():^ \0\ud800'), max_size=40))
def test_any_text_is_a_query(memory, write, query):
    write("memory/a.md", "A note: 1 AND 2 NEAR (é) 迁移")
    for hit in memory.search(query):
        assert all(0 <= start < end <= len(hit.snippet) for start, end in hit.matches)


def test_a_huge_query_is_read_at_both_ends(find, write):
    write("memory/a.md", "webhook")
    assert find("filler " * 150_000 + "webhook") == ["a"]


def test_file_name_tags_and_unknown_keys_are_searched(find, write):
    write("memory/2026-01-01-quokka.md", "---\ntags: [wombat]\nowner: numbat\n---\n# Title\n")
    assert find("quokka") == find("wombat") == find("numbat") == ["2026-01-01-quokka"]


def test_a_quoted_phrase_is_required(find, write):
    write("memory/together.md", "We chose long polling for the bot")
    write("memory/apart.md", "Polling takes long, says the bot")
    assert find('"long polling"') == find('bot "long polling"') == ["together"]
    assert find('"polling bot"') == []
    assert len(find('bot "short polling"')) == 2


def test_words_together_beat_words_apart(find, write):
    filler = "Other matters were discussed at some length. " * 20
    write("memory/apart.md", f"The pool. {filler} The connection. {filler}")
    write("memory/together.md", f"{filler} The pool, the connection. {filler}")
    assert find("connection pool") == ["together", "apart"]


def test_a_title_beats_a_mention_and_symbols_count(find, write):
    write("memory/a.md", "# Lunch\n\nAlso rate limits in C\n")
    write("memory/b.md", "# Rate limits\n\nAlso lunch in C++\n")
    assert find("rate limits") == find("C++") == ["b", "a"]


def test_near_ties_go_to_this_project_then_written_then_newer(write, repo, monkeypatch):
    monkeypatch.chdir(repo("bridge", "git@example.com:acme/bridge.git"))
    for name, project in [
        ("2026-01-01-here", "acme/bridge"),
        ("2026-01-03-newer", "acme/tunnel"),
        ("2026-01-02-older", "acme/tunnel"),
        ("captured/2026-01-04-auto", "acme/tunnel"),
    ]:
        write(f"memory/{name}.md", f"---\nproject: {project}\n---\n# Note\nRetry the webhook\n")
    assert [hit.id.rpartition("-")[2] for hit in Memory().search("webhook")] == ["here", "newer", "older", "auto"]


def test_a_date_is_a_preference_and_not_a_filter(find, write):
    today, yesterday = dt.date.today(), dt.date.today() - dt.timedelta(1)
    for day in ("2020-03-10", "2020-06-10", yesterday, today):
        write(f"memory/{day}.md", "Rotated the keys")
    for query in ("keys in March 2020", "keys on 10 March 2020", "keys 2020-03"):
        assert find(query)[0] == "2020-03-10"
        assert len(find(query)) == 4
    assert find("keys yesterday")[0] == str(yesterday)
    assert find("what did we do yesterday?") == [str(yesterday)]


@pytest.mark.parametrize(
    ("text", "span"),
    [
        ("last week", "2026-02-09 2026-02-15"),
        ("this month", "2026-02-01 2026-02-18"),
        ("last month", "2026-01-01 2026-01-31"),
        ("last year", "2025-01-01 2025-12-31"),
        ("two weeks ago", "2026-02-01 2026-02-07"),
        ("on may 3rd, 2025", "2025-05-03 2025-05-03"),
        ("in december", "0004-12-01 0004-12-31"),
        ("in 2024", "2024-01-01 2024-12-31"),
        ("it may fail", None),
        ("31 february", None),
        ("december 9999", None),
        ("cve-2022-20", None),
    ],
)
def test_periods(text, span):
    found = period(text, dt.date(2026, 2, 18))
    assert (found and f"{found.first} {found.last}") == span


def test_a_superseded_note_follows_its_successor(memory, write):
    write("memory/old.md", "# Webhooks\nWebhooks, webhooks\n")
    write("memory/mid.md", "---\nsupersedes: old\n---\nNo more webhooks\n")
    write("memory/new.md", "---\nsupersedes: mid\n---\nPolling it is, and never again any webhooks\n")
    found = [(hit.id, hit.superseded_by) for hit in memory.search("webhooks")]
    assert found == [("new", None), ("mid", "new"), ("old", "mid")]
    assert [hit.id for hit in memory.search("webhooks", limit=1)] == ["new"]


def test_notes_that_supersede_each_other_are_both_found(find, write):
    write("memory/a.md", "---\nsupersedes: b\n---\nloop\n")
    write("memory/b.md", "---\nsupersedes: a\n---\nloop\n")
    assert sorted(find("loop")) == ["a", "b"]


def test_the_snippet_is_one_clean_line_centred_on_the_match(memory, write):
    line = "before " * 100 + "\x1b[31m the\tneedle " + "after " * 100
    write("memory/a.md", f"\ufeff---\r\ntags: [needle]\r\n---\r\n# Title\r\n\r\n{line}\r\nnext\r\n")
    [hit] = memory.search("needle")
    assert (hit.line, marked(hit), hit.score) == (6, ["needle"], 1)
    assert hit.snippet.isprintable() and len(hit.snippet) <= 122
    assert 45 < hit.matches[0][0] < 70
    assert hit.snippet.startswith("…before") and hit.snippet.endswith("after…")


@pytest.mark.parametrize("engine", ["index", "grep"])
def test_section(memory, write, engine):
    write("memory/a.md", "# A\n## Context\ncache\n## Next steps\nclear the cache\n")
    write("memory/b.md", "# Cache\n```\n## TODO\ncache\n```\n## TODO\nrest\n")
    assert [(hit.id, hit.line) for hit in memory.search("cache", section="TODO", engine=engine)] == [("a", 5)]


@pytest.mark.parametrize("engine", ["index", "grep"])
def test_counts_matches_in_other_projects_but_not_hidden_ones(memory, write, engine):
    for name in "abcd":
        write(f"memory/{name}.md", f"---\nproject: {name}\n---\nwebhook\n")
    where = Filter(projects=frozenset("a"), hidden=frozenset("d"))
    found = memory.view().consult(lambda c: search(c, "webhook", engine=engine, where=where, limit=5))
    assert ([hit.id for hit in found], found.elsewhere) == (["a"], 2)


def test_a_filter_still_finds_notes_that_have_only_the_common_words(find, write):
    for number in range(1100):
        write(f"memory/{number}.md", "common")
    write("memory/rare.md", "common rare")
    write("memory/tagged.md", "---\ntags: [mine]\n---\ncommon")
    assert find("common rare")[0] == "rare"
    assert find("common rare", tags=("mine",)) == ["tagged"]
    assert len(find("common rare", limit=2000)) == 1102


WORDS = st.lists(st.sampled_from(["alpha", "beta", "gamma", "deltaRay", "迁移"]), max_size=6).map(" ".join)


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.none() | WORDS), max_size=6), WORDS)
def test_a_maintained_cache_answers_as_a_fresh_one(memory, root, write, edits, query):
    def answer():
        return [(hit.id, hit.score, hit.snippet) for hit in memory.search(f"{query} alpha")]

    write("memory/kept.md", "alpha beta")
    for name, text in edits:
        answer()
        path = write(f"memory/{name}.md", text or "")
        if text is None:
            path.unlink()
    maintained = answer()
    shutil.rmtree(root / "memkit/state/cache")
    assert answer() == maintained


@pytest.mark.parametrize("options", [{"engine": "index", "regex": True}, {"engine": "psychic"}])
def test_refuses_what_an_engine_cannot_do(memory, options):
    with pytest.raises(BadInput, match="grep"):
        memory.search("a.*b", **options)
