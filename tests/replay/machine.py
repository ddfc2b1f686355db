"""A scratch home with a copy of a checkout, on which hooks run as Claude Code would run them."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from transcript import Json


class Machine:
    def __init__(self, folder: Path, original: Path, binary: Path) -> None:
        self.home, self.store, self.checkout = folder / "home", folder / "store", folder / "checkout"
        self.binary = binary
        # Each file that was edited, with the bytes that it had before, or None if it is new.
        self.edited: dict[Path, bytes | None] = {}
        self.env = {
            "PATH": f"{binary.parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(self.home),
            "STACKLORE_HOME": str(self.store),
            "STACKLORE_DEBUG": "1",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        self.home.mkdir(parents=True)
        shutil.copytree(original, self.checkout, symlinks=True)
        self.stacklore("setup", "claude")
        self.hooks: Json = json.loads((self.home / ".claude/settings.json").read_text())["hooks"]

    def stacklore(self, *arguments: str) -> str:
        return self.run([str(self.binary), *arguments], self.checkout, "")

    def run(self, command: list[str], folder: Path, stdin: str) -> str:
        done = subprocess.run(command, cwd=folder, env=self.env, input=stdin, capture_output=True, encoding="utf-8")
        sys.stderr.write(done.stderr)
        done.check_returncode()
        return done.stdout

    def fire(self, payload: Json) -> str:
        """Runs the hooks that `setup` registered for this event, and returns what the model is told."""
        folder = self.inside(payload["cwd"])
        folder = folder if folder and folder.is_dir() else self.checkout
        subject, said = payload.get("tool_name") or payload.get("source", ""), ""
        for group in self.hooks.get(payload["hook_event_name"], []):
            if re.fullmatch(group.get("matcher") or ".*", subject):
                for hook in group["hooks"]:
                    reply = self.run(["sh", "-c", hook["command"]], folder, json.dumps(payload | {"cwd": str(folder)}))
                    said += json.loads(reply or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")
        return said

    def inside(self, path: str) -> Path | None:
        """`path`, unless it or a link in it leads out of the copy."""
        resolved = (self.checkout / path).resolve()
        return resolved if resolved.is_relative_to(self.checkout) else None

    def apply(self, tool: str, given: Json) -> None:
        """Makes the tool's edit, if the text that it replaces is still there. No command is ever run."""
        path = self.inside(given["file_path"]) if tool in ("Write", "Edit", "MultiEdit") else None
        if path is None or path.is_dir() or ".git" in path.relative_to(self.checkout).parts:
            return
        before = path.read_bytes() if path.exists() else None
        if tool == "Write":
            after = given["content"].encode(errors="replace")
        else:
            after = before or b""
            for edit in given.get("edits", [given]):
                old, new = (edit[key].encode(errors="replace") for key in ("old_string", "new_string"))
                if old not in after:
                    return
                after = after.replace(old, new, -1 if edit.get("replace_all") else 1)
        self.edited.setdefault(path, before)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(after)

    def undo_edits(self) -> None:
        while self.edited:
            path, before = self.edited.popitem()
            if before is None:
                path.unlink()
            else:
                path.write_bytes(before)

    def tokens_said(self) -> int:
        """The tokens of all replies so far, from stacklore's log of deliveries."""
        logs = (self.store / "tally").glob("*.jsonl")
        return sum(json.loads(line)["tokens"] for log in logs for line in log.read_text().splitlines())
