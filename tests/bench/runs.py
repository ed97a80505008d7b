#!/usr/bin/env python3
"""Compare two binaries on one-file runs, and on the time and daemon memory of long plans. Linux only."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

WARMUP_ROUNDS = 3
ONE_FILE_CASES = {"edit": "", "edit with `check: true`": "- check: true\n"}
# In the mixed plan, one step in this many is a `run:`, and another one has a `check:`.
COMMAND_INTERVAL = 20


class Workspace:
    """A directory of `file_count` one-line files, with a data directory and a daemon of its own."""

    def __init__(self, binary: Path, directory: Path, file_count: int) -> None:
        self.binary = binary
        self.root = directory / "workspace"
        self.plan_path = directory / "plan.md"
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(directory), "CAIRN_HOME": str(directory / "home")}
        for index in range(file_count):
            path = self.root / format_path(index)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(format_line(0) + "\n")

    def run_cairn(self, *arguments: str | Path) -> bytes:
        command = [self.binary, "-C", self.root, "--json", *arguments]
        return subprocess.check_output(command, env=self.environment, stdin=subprocess.DEVNULL)

    def time_cairn(self, *arguments: str | Path) -> float:
        """Return the command's duration in seconds."""
        start_time = time.perf_counter()
        self.run_cairn(*arguments)
        return time.perf_counter() - start_time

    def time_plan(self, title: str, steps: list[str]) -> float:
        body = "".join(f"### {number}. Step {number}\n{step}\n" for number, step in enumerate(steps, 1))
        self.plan_path.write_text(f"# {title}\n\n## Steps\n\n{body}")
        return self.time_cairn("run", self.plan_path, "--yes")

    def wait_for_index(self) -> None:
        while not json.loads(self.run_cairn("status"))["index"]["ready"]:
            time.sleep(0.05)

    def read_peak_memory_mib(self) -> float:
        """Return the daemon's peak resident set size since it started."""
        pid = json.loads(self.run_cairn("status"))["pid"]
        fields = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
        return int(fields["VmHWM"].split()[0]) / 1024

    def assert_values(self, file_count: int, expected_value: int) -> None:
        for index in range(file_count):
            text = (self.root / format_path(index)).read_text()
            assert text == format_line(expected_value) + "\n", f"{format_path(index)} holds {text!r}"


@contextmanager
def open_workspace(binary: Path, file_count: int) -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory(prefix="cairn-runs-") as directory:
        workspace = Workspace(binary, Path(directory), file_count)
        try:
            workspace.wait_for_index()
            yield workspace
        finally:
            workspace.run_cairn("stop")


def format_path(index: int) -> str:
    return f"src/group{index // 100}/file{index}.ts"


def format_line(value: int) -> str:
    return f"export const value = {value};"


def format_edit(index: int, old_value: int) -> str:
    return f"- edit: {format_path(index)}\n\n```diff\n-{format_line(old_value)}\n+{format_line(old_value + 1)}\n```\n"


def format_step(index: int, has_commands: bool) -> str:
    if has_commands and index % COMMAND_INTERVAL == 0:
        return f"- files: {format_path(index)}\n- run: echo '{format_line(1)}' > {format_path(index)}\n"
    has_check = has_commands and index % COMMAND_INTERVAL == COMMAND_INTERVAL // 2
    return ("- check: true\n" if has_check else "") + format_edit(index, 0)


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def compare_one_file_runs(binaries: list[Path], round_count: int, file_count: int) -> None:
    print_header("one-file run", "old, median ms", "new, median ms", "new / old")
    for case, keys in ONE_FILE_CASES.items():
        durations: defaultdict[Workspace, list[float]] = defaultdict(list)
        with ExitStack() as stack:
            workspaces = [stack.enter_context(open_workspace(binary, file_count)) for binary in binaries]
            for round_index in range(WARMUP_ROUNDS + round_count):
                # The order alternates, so that each binary follows the other's background work equally often.
                for workspace in reversed(workspaces) if round_index % 2 else workspaces:
                    steps = [keys + format_edit(0, round_index)]
                    durations[workspace].append(workspace.time_plan(f"Round {round_index}", steps))
                    workspace.assert_values(1, round_index + 1)
        old_ms, new_ms = (1000 * median(durations[workspace][WARMUP_ROUNDS:]) for workspace in workspaces)
        print_row(case, f"{old_ms:.1f}", f"{new_ms:.1f}", f"{new_ms / old_ms:.2f}")


def measure_long_plan(binary: Path, file_count: int, step_count: int, has_commands: bool) -> list[str]:
    """Return the seconds of `run`, `log` and `revert --all`, each followed by the daemon's peak memory so far."""
    with open_workspace(binary, file_count) as workspace:
        steps = [format_step(index, has_commands) for index in range(step_count)]
        cells = [f"{workspace.time_plan('Long plan', steps):.2f}", f"{workspace.read_peak_memory_mib():.0f}"]
        workspace.assert_values(step_count, 1)
        for arguments in [["log"], ["revert", "--all"]]:
            cells += [f"{workspace.time_cairn(*arguments):.2f}", f"{workspace.read_peak_memory_mib():.0f}"]
        workspace.assert_values(step_count, 0)
        return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old_binary", type=Path)
    parser.add_argument("new_binary", type=Path)
    parser.add_argument("--rounds", type=int, default=40, help="the number of timed one-file runs of each binary")
    parser.add_argument("--files", type=int, default=200, help="the workspace's size for the one-file runs")
    parser.add_argument("--steps", type=int, nargs="*", default=[1250, 2500, 5000, 10000], help="the plans' lengths")
    parser.add_argument("--max-old-steps", type=int, default=10000, help="skip longer plans for the old binary")
    arguments = parser.parse_args()
    binaries = {"old": arguments.old_binary.resolve(), "new": arguments.new_binary.resolve()}

    compare_one_file_runs(list(binaries.values()), arguments.rounds, arguments.files)
    print_header("plan", "steps", "binary", "run, s", "peak MiB", "log, s", "peak MiB", "revert, s", "peak MiB")
    for plan_name, has_commands in [("edits", False), ("edits and commands", True)]:
        for step_count in arguments.steps:
            for name, binary in binaries.items():
                if name == "new" or step_count <= arguments.max_old_steps:
                    # The index's cost for each edit grows with the workspace, so all plans get the same one.
                    cells = measure_long_plan(binary, max(arguments.steps), step_count, has_commands)
                    print_row(plan_name, step_count, name, *cells)


if __name__ == "__main__":
    main()
