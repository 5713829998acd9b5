"""A new user's first few notes, as memkit itself writes them."""

import pytest


def test_an_everyday_word_does_not_outweigh_the_subject(memory):
    memory.save("Telegram bridge", decisions=["Long polling, since webhooks need a public address"])
    memory.save("Dev server", resolved=["Port 3000 was already in use"])
    assert memory.search("why did we not use webhooks")[0].title == "Telegram bridge"


@pytest.mark.parametrize("question", ["what did we work on yesterday", "what happened yesterday?"])
def test_a_question_about_a_time(memory, question):
    memory.save("Zebra", date="yesterday")
    memory.save("How we work, and what happened", date="2020-01-01")
    assert memory.search(question)[0].title == "Zebra"


@pytest.mark.parametrize(("typed", "written"), [("lodz", "Łódź"), ("duong", "đường"), ("елка", "ёлка")])
def test_marks_that_are_not_accents_to_unicode(memory, typed, written):
    memory.save("Trip", learned=[written])
    assert all(written in memory.search(query)[0].snippet for query in (typed, written))


@pytest.mark.parametrize(
    ("quoted", "error"),
    [
        ("EADDRINUSE: address already in use :::3000", "Error: listen EADDRINUSE: address already in use :::3000"),
        ('FATAL: role "root" does not exist', 'psql: error: connection failed: FATAL:  role "root" does not exist'),
        ("Permission denied (publickey)", "git@example.com: Permission denied (publickey).\nfatal: Could not read."),
    ],
)
def test_an_error_quoted_without_its_labels(memory, hook, quoted, error):
    memory.save("Fix", resolved=[f"`{quoted}`: the zebra did it"])
    assert "zebra" in hook("PostToolUseFailure", tool_input={"command": "make run"}, error=f"Exit code 1\n{error}")


def test_an_offer_ignores_the_header_and_names_a_successor(memory, hook):
    old = memory.save("Telegram bridge", decisions=["Long polling, since webhooks need a public address"])
    new = memory.save("Transport", decisions=["A tunnel"], supersedes=old.id)
    assert not hook("UserPromptSubmit", prompt="did we have this project updated")
    assert f"superseded by [{new.id}]" in hook(
        "UserPromptSubmit", prompt="Is long polling right for the telegram bridge?"
    )


def test_a_match_in_a_heading_shows_what_is_under_it(memory):
    memory.save("Queue", decisions=["SQLite needs no server"])
    assert "SQLite" in memory.search("decisions")[0].snippet
