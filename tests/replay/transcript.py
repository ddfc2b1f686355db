"""Reads a Claude Code transcript as the events that its hooks were sent.

The format is not documented, so whatever is not known here is skipped.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# Claude Code writes these as the user's lines, and sends no hook for them.
NOT_PROMPTS = ("<local-command-", "<bash-", "[Request interrupted")


@dataclass(frozen=True)
class Transcript:
    path: Path
    started: str
    # The checkout's folder on the machine that recorded the session.
    root: str

    @classmethod
    def read(cls, path: Path) -> "Transcript | None":
        """Returns None for a file with no conversation in it."""
        lines = [line for line in parse(path.read_text("utf-8-sig", "replace")) if line.get("cwd")]
        if not lines:
            return None
        # A session that started in a subfolder may have moved up later.
        above = (line["cwd"] for line in lines if Path(lines[0]["cwd"]).is_relative_to(line["cwd"]))
        return cls(path, lines[0].get("timestamp", ""), min(above, key=len))

    def lines(self, checkout: Path) -> Iterator[Json]:
        """Each line once, as if the session had run in `checkout`."""
        old, new = (json.dumps(str(folder), ensure_ascii=False)[1:-1] for folder in (self.root, checkout))
        text = re.sub(re.escape(old) + r"(?![\w-])", lambda _: new, self.path.read_text("utf-8-sig", "replace"))
        seen = set()
        for line in parse(text):
            if "uuid" not in line or line["uuid"] not in seen:
                seen.add(line.get("uuid"))
                yield line


def parse(text: str) -> Iterator[Json]:
    for row in text.split("\n"):
        try:
            line = json.loads(row)
        except ValueError:
            continue
        if isinstance(line, dict):
            yield line


def events(line: Json, calls: dict[str, Json]) -> Iterator[Json]:
    """The hook payloads for one line. `calls` holds the session's tool calls that have no result yet."""
    if line.get("isCompactSummary"):
        yield {"hook_event_name": "SessionStart", "source": "compact"}
        return
    content = line.get("message", {}).get("content", "")
    for part in content if isinstance(content, list) else []:
        if part.get("type") == "tool_use":
            calls[part["id"]] = {"tool_name": part["name"], "tool_input": part["input"], "tool_use_id": part["id"]}
            yield {"hook_event_name": "PreToolUse", **calls[part["id"]]}
        elif part.get("type") == "tool_result" and (call := calls.pop(part["tool_use_id"], None)):
            output = text_of(part.get("content", ""))
            if part.get("is_error"):
                yield {"hook_event_name": "PostToolUseFailure", **call, "error": output}
            else:
                response = line.get("toolUseResult") or {"stdout": output}
                yield {"hook_event_name": "PostToolUse", **call, "tool_response": response}
    is_users = line.get("type") == "user" and not line.get("isMeta") and not line.get("isSidechain")
    if is_users and (prompt := text_of(content)) and not prompt.startswith(NOT_PROMPTS):
        yield {"hook_event_name": "UserPromptSubmit", "prompt": as_typed(prompt)}


def text_of(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if part.get("type") == "text")


def as_typed(prompt: str) -> str:
    """A transcript holds a slash command as tags, while the hook gets what the user typed."""
    if not prompt.startswith("<command-"):
        return prompt
    return " ".join(re.findall(r"<command-(?:name|args)>(.*?)</command-", prompt, re.DOTALL)).strip()
