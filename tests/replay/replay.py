#!/usr/bin/env python3
"""Replays Claude Code transcripts through stacklore's hooks, from an empty home, and prints what was said."""

import argparse
import json
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from machine import Machine
from transcript import Json, Transcript, events

DEBUG_BINARY = Path(__file__).resolve().parents[2] / "target/debug/stacklore"


def replay(machine: Machine, transcript: Transcript) -> Iterator[tuple[Json, str]]:
    """Each event of one session, with what the model was told."""
    # A hook may read the transcript, so it grows as it did in the session.
    so_far = machine.home / transcript.path.name
    session = {"session_id": transcript.path.stem, "transcript_path": str(so_far), "cwd": str(machine.checkout)}

    def fire(event: Json) -> tuple[Json, str]:
        if event["hook_event_name"] == "PostToolUse":
            machine.apply(event["tool_name"], event["tool_input"])
        return event, machine.fire(session | event)

    calls: dict[str, Json] = {}
    with so_far.open("w", buffering=1) as written:
        yield fire({"hook_event_name": "SessionStart", "source": "startup"})
        for line in transcript.lines(machine.checkout):
            print(json.dumps(line), file=written)
            session["cwd"] = line.get("cwd", session["cwd"])
            yield from map(fire, events(line, calls))
    yield fire({"hook_event_name": "SessionEnd", "reason": "other"})
    so_far.unlink()
    machine.undo_edits()


def describe(event: Json, checkout: Path) -> str:
    given = event.get("tool_input", {})
    detail = event.get("source") or event.get("prompt") or given.get("file_path") or given.get("command", "")
    words = f"{event['hook_event_name']} {event.get('tool_name', '')} {detail}".replace(f"{checkout}/", "")
    return " ".join(words.split())[:120]


def report(machine: Machine, transcripts: list[Transcript]) -> None:
    starter = json.loads(machine.stacklore("list", "--all", "--layer", "starter", "--limit", "0", "--json"))
    built_in = {entry["id"][:8] for entry in starter["entries"]}
    lessons = 0
    for transcript in transcripts:
        print(f"=== {transcript.path.name} {transcript.started}", flush=True)
        for event, said in replay(machine, transcript):
            if said:
                print(f"--- {describe(event, machine.checkout)}\n{said.rstrip()}")
                lessons += sum(short_id in built_in for short_id in re.findall(r"\[(\w{8})\]", said))
    count = len(transcripts)
    tokens = machine.tokens_said() / count
    print(f"Sessions: {count}. A session on average: {tokens:.0f} tokens, {lessons / count:.2f} built-in lessons.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transcripts", type=Path, help="a folder with a .jsonl file for each session")
    parser.add_argument("checkout", type=Path, help="the project that the sessions worked on; it is only read")
    parser.add_argument("--binary", type=Path, default=DEBUG_BINARY, help="default: the debug build")
    parser.add_argument("--sessions", type=int, metavar="N", help="replay only the first N sessions")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave home/, store/ and checkout/ in this new folder")
    options = parser.parse_args()
    if not options.binary.is_file():
        parser.error(f"{options.binary} does not exist; run `cargo build`, or pass --binary")
    if not options.checkout.is_dir():
        parser.error(f"{options.checkout} is not a folder; name the project's checkout")
    if options.keep and (options.keep.exists() or options.keep.resolve().is_relative_to(options.checkout.resolve())):
        parser.error("--keep needs a new folder outside the checkout")
    found = filter(None, map(Transcript.read, options.transcripts.glob("*.jsonl")))
    transcripts = sorted(found, key=lambda it: (it.started, it.path))[: options.sessions]
    if not transcripts:
        parser.error(f"{options.transcripts} has no transcript; name a folder of Claude Code's .jsonl files")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        report(Machine(folder, options.checkout, options.binary.resolve()), transcripts)


if __name__ == "__main__":
    main()
