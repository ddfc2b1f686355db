"""The official MCP SDK's client calls every tool."""

import asyncio
import json
import re

import jsonschema
import pytest
from mcp import Client, StdioServerParameters


class Calls:
    """Checks each call against its tool's schema, and notes which tools were called."""

    def __init__(self, client, tools):
        self.client = client
        self.schemas = {tool.name: tool.input_schema for tool in tools}
        self.called = set()

    async def __call__(self, tool, **arguments):
        jsonschema.validate(arguments, self.schemas[tool])
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result
        self.called.add(tool)
        return result.content[0].text

    async def id(self, tool, **arguments):
        return re.search(r"\[(\w{8})\]", await self(tool, **arguments))[1]


async def call_lessons(call, error):
    lesson = await call.id("add_gotcha", summary="Name parameters alike", scopes=["axum@>=0.8"], error=error)
    assert lesson in await call("get_context", tokens=1000, focus="src/lib.rs")
    assert lesson in await call("get_global_gotchas", library="axum")
    assert lesson in await call("recall_error", output=error)
    assert lesson in await call("search_events", query="parameters alike", limit=5)
    assert lesson in await call("update_entry", id=lesson, body="Both are `{id}`.")
    assert "Confirmed" in await call("rate_entry", id=lesson, verdict="helped")
    assert "Both are `{id}`." in await call("get_entry", id=lesson)


async def call_project(call):
    assert "record_fix" in await call("get_instructions")
    issue = await call.id("log_issue", summary="Queries time out", location="src/lib.rs:1")
    attempt = await call.id(
        "record_attempt", summary="A larger pool", outcome="failed", location="src/lib.rs"
    )
    assert attempt in await call("precheck_file", file_path="src/lib.rs")
    fix = await call.id("record_fix", summary="Drop the transaction early", issue_id=issue)
    assert fix in await call("get_issue", issue_id=issue)
    old = await call.id("add_decision", summary="Sessions live in Redis")
    new = await call.id("add_decision", summary="Sessions live in Postgres", supersedes=old)
    note = await call.id("add_note", summary="Staging resets on Monday", location="staging", project="app")
    packet = await call("get_context")
    assert new in packet and note in packet and old not in packet
    assert new in await call("get_summary")
    assert "errors recalled" in await call("get_score")
    assert "cargo test" in await call("get_project_map")


async def call_work(call, repo):
    plan = await call.id("update_plan", summary="Move the sessions", steps=["[x] Schema", "Backfill"])
    task = await call.id("add_task", title="Backfill", details="In batches")
    assert "blocked" in await call("update_task", task_id=task, status="blocked")
    bookmark = await call.id("add_bookmark", file="src/lib.rs", line=1, label="The answer")
    assert "Forgot" in await call("remove_bookmark", bookmark_id=bookmark)
    assert "Sessions" in await call("set_branch_purpose", purpose="Sessions")
    assert "pull/12" in await call("link_pr", url="https://forge.example/pull/12")
    assert plan in await call("get_plan")
    branch = re.search(r"On branch (\S+)", await call("get_git_state"))[1]
    assert plan in await call("switch_branch_context", branch=branch)
    assert "No entry" in await call("prune_branches", dry_run=True)
    assert await call.id("save_context", summary="Half way", outcome="partial") in await call("list_sessions")
    design = await call.id("record_context", content="A queue for each tenant", type="design")
    (repo / "error.pdf").write_bytes(b"%PDF-1.7\n")
    assert "not redacted" in await call("attach_file", id=design, file_path="error.pdf")
    assert design in await call("export_context") and design in await call("list_entries", kind="decision")
    assert "Forgot" in await call("forget_entry", id=design)
    assert "cleared" in await call("clear_context")
    assert "restored" in await call("clear_context", restore=True)
    assert await call("select_workspace", name="default") == await call("list_workspaces")
    assert "app" in await call("list_projects") and "app" in await call("current_project")
    return task


async def call_team(call, task):
    assert "web: lead" in await call("register_agent", name="web", role="lead")
    assert "web holds" in await call("claim_task", task_id=task)
    assert "held by web" in await call("list_agents")
    assert "Nobody holds" in await call("assign_task", task_id=task)
    assert "Sent to web" in await call("send_message", message="A reminder", to="web")
    assert "A reminder" in await call("check_messages")


async def call_code(call):
    assert "Files in the index" in await call("index_codebase", force=True)
    assert "Cargo.toml:" in await call("search_code", query="axum", limit=3)
    assert json.loads(await call("export_memory_graph", limit=20))["edges"]
    assert "Deleted" in await call("delete_codebase_index")


@pytest.mark.parametrize("handshake", ["auto", "legacy"])
def test_every_listed_tool_is_called(user, handshake):
    async def session():
        server = StdioServerParameters(
            command=str(user.binary), args=["mcp", "--tools", "all"], cwd=user.repo, env=user.env
        )
        async with Client(server, mode=handshake, read_timeout_seconds=60) as client:
            call = Calls(client, (await client.list_tools()).tools)
            await call_lessons(call, user.error)
            await call_project(call)
            await call_team(call, await call_work(call, user.repo))
            await call_code(call)
            assert (await client.call_tool("add_note", {})).is_error
            assert call.called == set(call.schemas)

    asyncio.run(session())
