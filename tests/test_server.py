"""The MCP server, through the SDK's client over real stdio."""

import json
import os
import sys

import pytest

anyio, mcp = pytest.importorskip("anyio"), pytest.importorskip("mcp")


def converse(conversation, **env):
    async def main():
        server = mcp.StdioServerParameters(
            command=sys.executable, args=["-m", "memkit", "mcp"], env={**os.environ, **env}
        )
        async with mcp.Client(server) as client:

            async def call(name, fails=False, **arguments):
                result = await client.call_tool(name, arguments)
                assert result.is_error == fails, result
                return result.content[0].text

            await conversation(client, call)

    anyio.run(main)


def test_a_desktop_conversation(memory):
    memory.save("Zebra elsewhere")

    async def conversation(client, call):
        assert "briefing" in client.instructions
        await call("select_project", project="garden")
        assert "Nothing" in await call("briefing")
        await call("backlog", action="add", item="Plant beans")
        await call("save", title="Zebra fence", todo="first")
        saved = await call(
            "save", title="Zebra fence", decisions=["password=hunter2abc9"], todo=["Paint"], item="beans"
        )
        assert "Removed before writing" in saved
        hits, remark = (await call("search", query="zebra")).split("\n")
        [hit] = json.loads(hits)
        assert hit["project"] == "garden" and "1 more" in remark
        assert "Paint" in await call("get", ids=[hit["id"]]) and "Paint" in await call("briefing")
        assert hit["id"] in await call("recent") and hit["id"] in await call("timeline", id="fence")
        assert "garden" in json.loads(await call("status"))["projects"]

        await call("update_bank", changes={"progress": "Dug", "active_context": {"Current Focus": "Beans"}})
        assert "Dug" in await call("read_bank") and json.loads(await call("list_banks"))[0]["project"] == "garden"
        texts = {
            r.name: (await client.read_resource(r.uri)).contents[0].text
            for r in (await client.list_resources()).resources
        }
        assert texts["bank/progress"] == "Dug\n" and "Beans" in texts["bank/all"] and "Plant beans" in texts["backlog"]
        assert json.loads(texts["bank"])["scope"] == "project"
        await call("forget", ids=["fence"])

    converse(conversation)
    assert [note.title for note in memory.recent()] == ["Zebra elsewhere"]


def test_wrong_arguments_are_explained_and_the_server_lives_on(memory, home, repo):
    memory.project("private")

    async def conversation(client, call):
        assert "decisions" in await call("save", True, title="x", decision="would be lost")
        assert "limit" in await call("search", True, query="x", limit="many")
        assert "not a date" in await call("search", True, query="x", since="soon")
        assert "progress" in await call("update_bank", True, changes={"nonsense": "x"})
        assert "private" in await call("select_project", True, project=str(home / "work"))
        assert json.loads(await call("status"))["project"] == "~/app"
        hints = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
        assert {name for name, hint in hints.items() if hint.destructive_hint} == {"forget", "update_bank"}
        assert hints["search"].read_only_hint and not hints["save"].read_only_hint

    converse(conversation, CLAUDE_PROJECT_DIR=str(repo("app")))


def test_a_private_project_cannot_be_left_or_entered_by_name(memory, home):
    memory.project("private")

    async def inside(client, call):
        await call("select_project", True, project="global")

    async def desktop(client, call):
        await call("select_project", True, project="work")
        assert "private" in await call("select_project", project=str(home / "work"))

    converse(inside, CLAUDE_PROJECT_DIR=str(home / "work"))
    converse(desktop)
