"""Scratch projects with one real package at one version, for each ecosystem."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any


class ProofError(Exception):
    pass


def run(command: list[str], folder: Path, env: dict[str, str] | None = None) -> tuple[bool, str]:
    """Whether the command succeeded, and all that it printed."""
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=os.environ | {"NO_COLOR": "1", "CI": "1"} | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=1800,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ProofError(f"cannot run {command[0]}: {error}") from error
    return done.returncode == 0, done.stdout


class Project:
    """Installed once, and shared by the lessons that need the same packages."""

    program: str
    command: str

    def __init__(self, work: Path, name: str, version: str, others: list[str], features: list[str]) -> None:
        self.work, self.name, self.version, self.others, self.features = work, name, version, others, features
        digest = hashlib.sha256(json.dumps([name, version, others, features]).encode()).hexdigest()[:12]
        self.folder = work / f"{type(self).__name__.lower()}-{digest}"
        if not (self.folder / ".installed").exists():
            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder.mkdir(parents=True)
            # A repository of its own keeps it apart from the one around it.
            self.must("git", "init", "-q")
            self.install()
            self.write(".installed", "")

    def install(self) -> None:
        raise NotImplementedError

    def env(self) -> dict[str, str]:
        return {}

    def write(self, name: str, text: str) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text, encoding="utf-8")

    def must(self, *command: str) -> None:
        """Tries twice, since a registry can fail for a moment."""
        for _ in range(2):
            passed, output = run(list(command), self.folder, self.env())
            if passed:
                return
        raise ProofError(f"`{' '.join(command)}` failed\n{output[-3000:]}")

    def try_program(self, proof: dict[str, Any], way: str) -> tuple[bool, str]:
        """`way` is `wrong` or `right`: one program, or a table of files."""
        own = proof[way] if isinstance(proof[way], dict) else {proof.get("file", self.program): proof[way]}
        files: dict[str, str] = proof.get("files", {}) | own
        for name, text in files.items():
            self.write(name, text)
        try:
            return run(["sh", "-c", proof.get("run", self.command)], self.folder, self.env())
        finally:
            for name in files:
                (self.folder / name).unlink(missing_ok=True)


class Cargo(Project):
    program, command = "src/main.rs", "cargo run --quiet"

    def env(self) -> dict[str, str]:
        return {"CARGO_TARGET_DIR": str(self.work / "cargo-target"), "CARGO_PROFILE_DEV_DEBUG": "false"}

    def install(self) -> None:
        own = f'{self.name} = {{ version = "={self.version}", features = {json.dumps(self.features)} }}'
        package = f'[package]\nname = "{self.folder.name}"\nversion = "0.1.0"\nedition = "2021"\n[workspace]\n'
        self.write("Cargo.toml", "\n".join([package, "[dependencies]", own, *self.others, ""]))
        self.write(self.program, "fn main() {}\n")
        self.must("cargo", "fetch", "--quiet")


class Npm(Project):
    program, command = "main.mjs", "node main.mjs"

    def env(self) -> dict[str, str]:
        path = f"{self.folder / 'node_modules/.bin'}{os.pathsep}{os.environ['PATH']}"
        return {"PATH": path, "NEXT_TELEMETRY_DISABLED": "1"}

    def install(self) -> None:
        self.write("package.json", '{"name": "proof", "private": true}\n')
        flags = ["--save-exact", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"]
        self.must("npm", "install", *flags, f"{self.name}@{self.version}", *self.others)


class Pypi(Project):
    program, command = "main.py", "python main.py"

    def env(self) -> dict[str, str]:
        path = f"{self.folder / '.venv/bin'}{os.pathsep}{os.environ['PATH']}"
        return {"PATH": path, "PYTHONDONTWRITEBYTECODE": "1"}

    def install(self) -> None:
        self.write("requirements.txt", "\n".join([f"{self.name}=={self.version}", *self.others, ""]))
        self.must(sys.executable, "-m", "venv", "--without-pip", ".venv")
        if not (self.work / "pip/bin/pip").exists():
            self.must(sys.executable, "-m", "venv", str(self.work / "pip"))
        pip = [str(self.work / "pip/bin/pip"), "--python", ".venv/bin/python", "--disable-pip-version-check"]
        self.must(*pip, "install", "--quiet", "--no-compile", "-r", "requirements.txt")


class Go(Project):
    """One toolchain serves every version, since the `go` line of go.mod selects the behaviour."""

    program, command = "main.go", "go run ."

    def env(self) -> dict[str, str]:
        path = f"{self.work / 'go/bin'}{os.pathsep}{os.environ['PATH']}"
        return {"PATH": path, "GOTOOLCHAIN": "local", "CGO_ENABLED": "0", "GOFLAGS": "-buildvcs=false"}

    def install(self) -> None:
        self.write("go.mod", f"module proof\n\ngo {self.version}\n")
        if not shutil.which("go", path=self.env()["PATH"]):
            self.must("micromamba", "create", "-qy", "-p", str(self.work / "go"), "-c", "conda-forge", "go-nocgo")


ECOSYSTEMS: dict[str, type[Project]] = {"cargo": Cargo, "npm": Npm, "pypi": Pypi, "stack:go": Go}
