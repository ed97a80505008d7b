#!/usr/bin/env python3
"""Carry out real changes on published code and on cairn itself, as a user would, and take each of them back.

Each trial checks its plan in `trials/`, runs it with its compiler or tests, and reverts to the bytes that it began with.
It needs cargo, npm and git, and fetches the pinned packages.
"""

import argparse
import os
import shutil
import sys
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from corpus import capture_output
from fronts import Bridge
from harness import REPOSITORY, Cairn

PLANS = Path(__file__).resolve().parent / "trials"
SEMVER = "semver@1.0.28"
IMMER = "immer@10.1.1"
COMPILER = ("typescript@5.9.3", "@types/node@20.19.0")
OWN_COMMIT = "c8cc64b73123e266f2da80ca1674d6e7a905365f"
"""A commit from before cairn's own plan was run for real."""
WAITING_STATUS = 3


def require(condition: bool, description: str, evidence: object = "") -> None:
    if not condition:
        sys.exit(f"failed: {description}\n{evidence}")
    print(f"  {description}", flush=True)


def extract_archive(archive: Path, root: Path) -> None:
    """The archive holds one directory, which becomes `root`."""
    with tarfile.open(archive) as tarball, tempfile.TemporaryDirectory(dir=root.parent) as directory:
        tarball.extractall(directory, filter="data")
        next(Path(directory).iterdir()).rename(root)


def read_tree(root: Path) -> dict[Path, tuple[int, bytes]]:
    return {path: (path.stat().st_mode, path.read_bytes() if path.is_file() else b"") for path in root.rglob("*")}


def require_exit_status(cairn: Cairn, status: int, description: str, *arguments: str | Path) -> None:
    process = cairn.run(*arguments, check=False)
    require(process.returncode == status, description, process.stdout[-4000:] + process.stderr)


def require_no_diagnostics(cairn: Cairn, plan: Path) -> None:
    report = cairn.run_json("plan", "check", plan)["diagnostics"]
    require(not report, "the plan is checked, with no false alarm", report)


def fetch_semver(root: Path) -> None:
    capture_output("cargo", "info", "--quiet", SEMVER, cwd=root.parent)
    cache = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo")) / "registry/cache"
    extract_archive(next(cache.glob(f"*/{SEMVER.replace('@', '-')}.crate")), root)
    # Only its benchmark needs the one development dependency, which takes minutes to build.
    manifest = root / "Cargo.toml"
    manifest.write_text(manifest.read_text().split('[target."cfg(not(miri))".dev-dependencies')[0])
    capture_output("cargo", "generate-lockfile", "--quiet", cwd=root)


def run_from_terminal(cairn: Cairn) -> None:
    plan, careless = PLANS / "semver.md", cairn.root.with_name("careless.md")
    before, _, after = plan.read_text().partition("- edit: src/parse.rs")
    careless.write_text(before + after[after.index("#### 2.2") :])
    report = cairn.run("plan", "check", careless, check=False).stdout
    require("error[missed-caller]" in report, "a plan that forgets a use is refused", report)
    require_no_diagnostics(cairn, plan)

    require_exit_status(
        cairn, WAITING_STATUS, "the fixed steps run, and the flexible one waits", "run", plan, "--yes", "--by-hand"
    )
    tests = cairn.root / "tests/test_version_req.rs"
    tests.write_text(tests.read_text().replace("excessive number of", "more than 33"))
    require_exit_status(cairn, 1, "a wrong edit by hand fails the step's check", "resume")
    require_exit_status(cairn, WAITING_STATUS, "`retry` takes that edit back", "retry")
    tests.write_text(tests.read_text().replace("excessive number of", "more than 32"))
    require_exit_status(cairn, 0, "the right one passes the crate's tests", "resume")


def fetch_immer(root: Path) -> None:
    scratch = root.parent
    extract_archive(scratch / capture_output("npm", "pack", "--silent", IMMER, cwd=scratch).strip(), root)
    shutil.rmtree(root / "dist")
    capture_output("npm", "install", "--silent", "--ignore-scripts", "--prefix", scratch, *COMPILER)
    os.environ["PATH"] += f"{os.pathsep}{scratch / 'node_modules/.bin'}"


class Agent(Bridge):
    def expect(self, words: str, description: str, tool: str, **arguments: Any) -> None:
        self.last_id += 1
        self.send({"id": self.last_id, "method": "tools/call", "params": {"name": tool, "arguments": arguments}})
        text = self.receive()["result"]["content"][0]["text"]
        require(words in text, description, text)

    def edit(self, path: str, old: str, new: str) -> None:
        self.expect("Staged", f"an edit of {path} is staged", "edit_file", step="2", path=path, old=old, new=new)


def run_over_mcp(cairn: Cairn) -> None:
    agent, plan = Agent(cairn, "mcp"), (PLANS / "immer.md").read_text()
    agent.expect("src/utils/errors.ts", "exploring finds the code", "explore", question="how are errors thrown?")
    agent.expect("src/core/current.ts", "callers are found through `export *`", "callers", symbol="die")
    agent.expect(
        "is moved by step 1",
        "a stale path is caught",
        "submit_plan",
        markdown=plan.replace("files: src/core", "files: src/utils"),
    )
    name = cairn.run_json("plan", "list")["plans"][0]["name"]
    agent.expect("not approved", "the mended plan is kept", "submit_plan", markdown=plan, plan=name)
    agent.expect("no problems", "it is checked, with no false alarm", "check_plan")
    require_exit_status(
        cairn, WAITING_STATUS, "the user approves it from a terminal", "run", name, "--yes", "--by-hand"
    )

    agent.expect("Carry out step 2", "the agent is given its step", "current_step")
    outside = {
        "step": "2",
        "path": "src/utils/common.ts",
        "old": "return !!value && !!value[DRAFT_STATE]",
        "new": "return true",
    }
    agent.expect("isDraft", "an edit of another function is refused", "edit_file", **outside)
    codes = "export const enum ErrorCode {\n\tCurrentOfPlain = 10,\n\tOriginalOfPlain = 15\n}\n\n"
    agent.edit("src/core/errors.ts", "export function throwError", f"{codes}export function throwError")
    for path, number, code in (("src/core/current.ts", 10, "Current"), ("src/utils/common.ts", 15, "Original")):
        agent.edit(path, f"throwError({number},", f"throwError(ErrorCode.{code}OfPlain,")
    agent.expect(
        "Cannot find name 'ErrorCode'",
        "the compiler's complaint reaches the agent",
        "finish_step",
        step="2",
        summary="Named.",
    )
    for path in ("src/core/current.ts", "src/utils/common.ts"):
        agent.edit(path, '\n} from "../internal"', ',\n\tErrorCode\n} from "../internal"')
    agent.expect(
        "The run is done", "with the imports it compiles", "finish_step", step="2", summary="Named and imported."
    )
    agent.close()


def fetch_cairn(root: Path) -> None:
    archive = root.with_name("cairn.tar")
    capture_output("git", "archive", "--prefix=cairn/", "--output", archive, OWN_COMMIT, cwd=REPOSITORY)
    extract_archive(archive, root)


def run_on_cairn(cairn: Cairn) -> None:
    require_no_diagnostics(cairn, PLANS / "cairn.md")
    require_exit_status(cairn, 0, "it runs, and the crate compiles", "run", PLANS / "cairn.md", "--yes")


TRIALS: dict[str, tuple[Callable[[Path], None], Callable[[Cairn], None]]] = {
    "semver": (fetch_semver, run_from_terminal),
    "immer": (fetch_immer, run_over_mcp),
    "cairn": (fetch_cairn, run_on_cairn),
}


def run_trial(name: str, scratch: Path) -> None:
    fetch, change = TRIALS[name]
    cairn = Cairn(scratch / name, scratch / "home")
    os.environ["CARGO_TARGET_DIR"] = str(scratch / "target")
    fetch(cairn.root)
    before = read_tree(cairn.root)
    try:
        change(cairn)
        after = read_tree(cairn.root)
        changed = {path for path in before.keys() | after.keys() if before.get(path) != after.get(path)}
        require(len(changed) >= 3, f"{len(changed)} paths changed")
        for command, expected_tree in ((["revert", "--all"], before), (["redo"], after), (["revert", "--all"], before)):
            cairn.run(*command)
            require(read_tree(cairn.root) == expected_tree, f"`{' '.join(command)}` gives back every byte")
    finally:
        cairn.run("stop", check=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=TRIALS, action="append", help="run just this trial")
    for name in parser.parse_args().only or TRIALS:
        print(name, flush=True)
        with tempfile.TemporaryDirectory(prefix="cairn-trial-") as scratch:
            run_trial(name, Path(scratch).resolve())


if __name__ == "__main__":
    main()
