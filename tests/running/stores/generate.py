#!/usr/bin/env python3
"""Write the stores that migration.rs opens. They must come from the release whose format they stand for.

Each directory of OUTPUT_DIRECTORY gets `workspace`, its data directory `data`, and in `log.json` and `diff.json` what
BINARY prints when it reopens them. @ROOT@ and @DATA@ replace the paths of the two directories.
"""

import argparse
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

PLAN_PATH = "plans/plan.md"
GATE = "- confirm: yes\n"
BLOCKING_COMMAND = "- run: echo B > b.txt; test -e ../continue || { touch ../ready; sleep 60; }\n"
TIMEOUT_SECONDS = 15


def format_edit(letter: str) -> str:
    return f"- edit: {letter}.txt\n\n```diff\n-{letter}\n+{letter.upper()}\n```\n\n"


A, B, C = map(format_edit, "abc")


def format_plan(*steps: str) -> str:
    body = "".join(f"### {number}. Step {number}\n{step}\n" for number, step in enumerate(steps, 1))
    return f"# Capitalize\n\n## Context\nCapitals are easier to read.\n\n## Steps\n\n{body}"


def wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"timeout after {TIMEOUT_SECONDS} s"
        time.sleep(0.01)


class Workspace:
    """A workspace with a finished first run, so that every store has two logs."""

    def __init__(self, binary: Path, directory: Path) -> None:
        self.root = directory / "workspace"
        self.command = [str(binary), "-C", str(self.root)]
        self.environment = {"PATH": os.defpath, "HOME": str(directory), "CAIRN_HOME": str(directory / "home")}
        self.children: list[subprocess.Popen[bytes]] = []
        (self.root / "plans").mkdir(parents=True)
        for letter in "abce":
            self.write_file(f"{letter}.txt", f"{letter}\n")
        self.write_file("plans/earlier.md", format_plan(format_edit("e")))
        self.run_cairn("run", "plans/earlier.md", "--yes")
        [self.data_directory] = (directory / "home/workspaces").iterdir()

    def write_file(self, path: str, text: str) -> None:
        (self.root / path).write_text(text)

    def run_cairn(self, *arguments: str, exit_code: int = 0) -> str:
        command = [*self.command, "--json", *arguments]
        result = subprocess.run(
            command, env=self.environment, cwd=self.root, capture_output=True, text=True, check=False
        )
        assert result.returncode == exit_code, result
        return result.stdout

    def spawn_cairn(self, *arguments: str) -> subprocess.Popen[bytes]:
        command = [*self.command, *arguments]
        pipe = subprocess.PIPE
        child = subprocess.Popen(command, env=self.environment, cwd=self.root, stdin=pipe, stdout=pipe, stderr=pipe)
        self.children.append(child)
        return child

    def run_plan(self, *steps: str, exit_code: int) -> None:
        self.write_file(PLAN_PATH, format_plan(*steps))
        self.run_cairn("run", PLAN_PATH, "--yes", "--by-hand", exit_code=exit_code)

    def spawn_plan(self, *steps: str) -> subprocess.Popen[bytes]:
        self.write_file(PLAN_PATH, format_plan(*steps))
        return self.spawn_cairn("--json", "run", PLAN_PATH, "--yes")

    def get_daemon_pid(self) -> int:
        return int(json.loads(self.run_cairn("status"))["pid"])

    def replace_paths(self, content: bytes) -> bytes:
        return content.replace(bytes(self.root), b"@ROOT@").replace(bytes(self.data_directory), b"@DATA@")

    def export_store(self, output_directory: Path) -> None:
        self.run_cairn("stop")
        for child in self.children:
            child.kill()
            child.wait()
        shutil.copytree(self.root, output_directory / "workspace")
        shutil.copytree(self.data_directory, output_directory / "data")
        (output_directory / "log.json").write_text(self.run_cairn("log", "--all"))
        (output_directory / "diff.json").write_text(self.run_cairn("diff"))
        self.run_cairn("stop")
        for path in filter(Path.is_file, output_directory.rglob("*")):
            path.write_bytes(self.replace_paths(path.read_bytes()))


class Editor:
    """An LSP client that has one file open and cannot save."""

    def __init__(self, workspace: Workspace, path: str) -> None:
        self.bridge = workspace.spawn_cairn("lsp")
        self.uri = (workspace.root / path).as_uri()
        capabilities = {"workspace": {"applyEdit": True}}
        self.call_daemon("initialize", {"rootUri": workspace.root.as_uri(), "capabilities": capabilities})
        self.send_message(method="initialized", params={})
        document = {"uri": self.uri, "languageId": "", "version": 1, "text": (workspace.root / path).read_text()}
        self.send_message(method="textDocument/didOpen", params={"textDocument": document})
        self.call_daemon("cairn/status", {})

    def send_message(self, **message: Any) -> None:
        assert self.bridge.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.bridge.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.bridge.stdin.flush()

    def receive_message(self, method: str | None) -> Any:
        """Return the next message with `method`, or the next response if it is None."""
        assert self.bridge.stdout
        while True:
            length = int(self.bridge.stdout.readline().split(b":")[1])
            self.bridge.stdout.readline()
            message = json.loads(self.bridge.stdout.read(length))
            if message.get("method") == method:
                return message

    def call_daemon(self, method: str, params: Any) -> None:
        self.send_message(id=method, method=method, params=params)
        self.receive_message(None)


def create_finished(workspace: Workspace) -> None:
    workspace.write_file("d.txt", "d\n")
    last_step = C + "- move: d.txt -> m.txt\n- create: n.txt\n\n```\nN\n```\n"
    workspace.run_plan(A, "- run: echo B > b.txt\n- check: true\n", last_step, exit_code=0)


def create_reverted(workspace: Workspace) -> None:
    workspace.run_plan(A, "- run: echo B > b.txt\n", C, exit_code=0)
    workspace.run_cairn("revert", "--all")


def create_gate(workspace: Workspace) -> None:
    workspace.run_plan(A, GATE + B, C, exit_code=3)


def create_manual(workspace: Workspace) -> None:
    workspace.run_plan(A, "- manual: Is it a capital?\n" + B, C, exit_code=3)


def create_revised(workspace: Workspace) -> None:
    create_gate(workspace)
    workspace.write_file(PLAN_PATH, format_plan(A, GATE + B, C.replace("+C", "+X")))
    workspace.run_cairn("resume", exit_code=3)


def create_failed_check(workspace: Workspace) -> None:
    workspace.run_plan(A, "- check: test -e ../continue\n" + B, C, exit_code=1)


def create_skipped(workspace: Workspace) -> None:
    workspace.run_plan(GATE + A, "- after: 1\n" + B, C, GATE + "- check: true\n- run: true\n", exit_code=3)
    workspace.run_cairn("skip", exit_code=3)


def create_on_failure_skip(workspace: Workspace) -> None:
    workspace.run_plan("- on-failure: skip\n- check: false\n" + A, "- after: 1\n" + B, GATE + C, exit_code=3)


def create_by_hand(workspace: Workspace) -> None:
    workspace.run_plan(A, "- files: b.txt\n\nCapitalize it.\n", "- files: c.txt\n\nAnd this one.\n", exit_code=3)
    workspace.write_file("b.txt", "B\n")


def create_strays(workspace: Workspace) -> None:
    command = "- files: b.txt\n- run: echo B > b.txt; echo W > w.txt\n- check: echo S > s.txt\n"
    workspace.run_plan(A, command, GATE + C, exit_code=1)
    workspace.run_cairn("scope", "add", "2", "w.txt")
    workspace.run_cairn("resume", exit_code=3)


def create_cancelled(workspace: Workspace) -> None:
    client = workspace.spawn_plan(A, BLOCKING_COMMAND, C)
    wait_until((workspace.root.parent / "ready").exists)
    workspace.run_cairn("cancel")
    client.wait()


def create_unsaved(workspace: Workspace) -> None:
    editor = Editor(workspace, "b.txt")
    client = workspace.spawn_plan(A, B, "- run: echo C > c.txt\n")
    request = editor.receive_message("workspace/applyEdit")
    change = {"textDocument": {"uri": editor.uri, "version": 2}, "contentChanges": [{"text": "B\n"}]}
    editor.send_message(method="textDocument/didChange", params=change)
    editor.send_message(id=request["id"], result={"applied": True})
    assert client.wait() == 3


def create_killed_in_command(workspace: Workspace) -> None:
    client = workspace.spawn_plan(A, BLOCKING_COMMAND, C)
    wait_until((workspace.root.parent / "ready").exists)
    os.kill(workspace.get_daemon_pid(), signal.SIGKILL)
    client.wait()


def create_killed_before_commit(workspace: Workspace) -> None:
    """Kill the daemon halfway through a move, while it waits for the editor to change c.txt."""
    editor = Editor(workspace, "c.txt")
    daemon_pid = workspace.get_daemon_pid()
    client = workspace.spawn_plan(A, C + "- move: b.txt -> m.txt\n")
    editor.receive_message("workspace/applyEdit")
    # A running bridge would start the next daemon, which would complete the log.
    editor.bridge.send_signal(signal.SIGSTOP)
    os.kill(daemon_pid, signal.SIGKILL)
    client.wait()
    assert (workspace.data_directory / "journal/runs/2.jsonl").read_text().splitlines()[-1].startswith('{"begin"')


def create_draft(workspace: Workspace) -> None:
    workspace.run_cairn("plan", "new", "capitalize")
    [draft] = (workspace.data_directory / "drafts").glob("*.md")
    draft.write_text(format_plan(A, GATE + B, C))
    workspace.run_cairn("run", draft.stem, "--yes", exit_code=3)


SCENARIOS = [
    create_finished,
    create_reverted,
    create_gate,
    create_manual,
    create_revised,
    create_failed_check,
    create_skipped,
    create_on_failure_skip,
    create_by_hand,
    create_strays,
    create_cancelled,
    create_unsaved,
    create_killed_in_command,
    create_killed_before_commit,
    create_draft,
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("output_directory", type=Path)
    arguments = parser.parse_args()
    os.umask(0o022)
    for create_scenario in SCENARIOS:
        name = create_scenario.__name__.removeprefix("create_").replace("_", "-")
        with tempfile.TemporaryDirectory() as directory:
            workspace = Workspace(arguments.binary.resolve(), Path(directory).resolve())
            create_scenario(workspace)
            workspace.export_store(arguments.output_directory / name)


if __name__ == "__main__":
    main()
