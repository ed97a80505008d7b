"""Measures a model on cairn's own jobs: `python3 tests/bench/evaluate.py [NAME ...]`.

It uses the model that the CAIRN_* variables, or the config file named by EVALUATE_CONFIG, set up.
Each task gets a fresh copy of a fixture and one
`cairn do TASK --yes`, so **the model's plans run unreviewed**, commands included. A task passes when a check that the
model never sees succeeds. Without a model's work every check fails, which `--dry` shows. The checks need cargo, node
and tsc.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness import REPOSITORY, Cairn, print_table

RUST, TYPESCRIPT = "orders-rs", "shortener-ts"
CARGO_TEST = "cargo test -q --offline"
NODE_TEST = "tsc && node --test dist/tests/links.test.js"


@dataclass
class Task:
    name: str
    fixture: str
    request: str
    # A shell command; for a question, `answer` holds the words that the answer must have.
    check: str = ""
    answer: list[str] = field(default_factory=list)
    untouched: list[str] = field(default_factory=list)


def order(arguments: str, expected: str) -> str:
    return f"cargo run -q --offline -- {arguments} 2>&1 | grep -qF '{expected}'"


def service(assertion: str) -> str:
    return (
        'node --input-type=module -e \'import { LinkService } from "./dist/src/service.js";'
        ' import { MemoryStore } from "./dist/src/store.js"; import { route } from "./dist/src/routes.js";'
        f" const s = new LinkService(new MemoryStore()); process.exit(({assertion}) ? 0 : 1)'"
    )


TASKS = [
    Task("find-limit", RUST, "Where is an order refused for having too many units?", answer=["price_line"]),
    Task("find-zh", TYPESCRIPT, "短链接的访问次数是在哪里增加的？", answer=["visit", "service.ts"]),
    Task("constant", RUST, "Raise MAX_QUANTITY to 250.", f"{order('tea:250', 'total')} && {order('tea:251', '250')}"),
    Task(
        "product",
        RUST,
        "Add a product `spoon` at 199 cents to the samples in src/catalog.rs.",
        f"{CARGO_TEST} && {order('spoon:2', 'total: $3.98')}",
    ),
    Task(
        "rename",
        RUST,
        "Rename calc to subtotal.",
        f"{CARGO_TEST} && grep -q 'fn subtotal' src/pricing.rs && ! grep -rqw calc src tests",
    ),
    Task(
        "move",
        RUST,
        "Plan this: move src/util/money.rs to src/money.rs.",
        f"{CARGO_TEST} && test -f src/money.rs && ! test -e src/util/money.rs",
    ),
    Task(
        "new-error",
        RUST,
        "Refuse a quantity of zero with the message 'nothing ordered', and test it. Leave src/util alone.",
        f"{CARGO_TEST} && {order('tea:0', 'nothing ordered')} && {order('tea:1', 'total')}",
        untouched=["src/util/money.rs", "src/util/parse.rs"],
    ),
    Task(
        "shipping-zh",
        RUST,
        "订单总额低于 2000 分时，总额加收 500 分运费。不要修改现有函数的签名。",
        f"{CARGO_TEST} && {order('tea:1', 'total: $9.50')} && {order('kettle:1', 'total: $39.99')}",
    ),
    Task(
        "rename-method",
        TYPESCRIPT,
        "Rename LinkStore.fetch to find everywhere.",
        f"{NODE_TEST} && grep -q 'find(code' src/store.ts && ! grep -rqw fetch src tests",
    ),
    Task(
        "https-only",
        TYPESCRIPT,
        "Make normalizeUrl accept only https addresses.",
        f"{NODE_TEST} && " + service('!s.shorten("http://a.example") && s.shorten("https://a.example")'),
    ),
    Task(
        "reuse",
        TYPESCRIPT,
        "Shortening an address again should give the code that it already has. Do not change the routes.",
        f"{NODE_TEST} && " + service('s.shorten("https://a.example").code === s.shorten("https://a.example").code'),
        untouched=["src/routes.ts"],
    ),
    Task(
        "stats-route",
        TYPESCRIPT,
        "Add GET /CODE/stats, which answers 200 with the number of visits as its body and counts no visit itself.",
        f"{NODE_TEST} && "
        + service(
            '((path) => [path, `${path}/stats`, `${path}/stats`].map((path) => route(s, {method: "GET", path}))'
            '[2].body === "1")(`/${s.shorten("https://a.example").code}`)'
        ),
    ),
]


def attempt(task: Task, cairn: Cairn) -> list[dict[str, Any]]:
    """The events of one `cairn do`, which goes on through gates and outgrown edits as a willing user would."""

    def events(*arguments: str) -> tuple[int, list[dict[str, Any]]]:
        done = cairn.run("--json", *arguments, check=False)
        return done.returncode, [json.loads(line) for line in done.stdout.splitlines()]

    status, seen = events("do", task.request, "--yes")
    plans = [event["path"] for event in seen if event["event"] == "plan_created"]
    return seen + (events("run", plans[-1], "--yes", "--pass-gates")[1] if status == 3 and plans else [])


def passes(task: Task, root: Path, events: list[dict[str, Any]]) -> bool:
    source = REPOSITORY / "fixtures" / task.fixture
    if any(not (root / f).exists() or (root / f).read_bytes() != (source / f).read_bytes() for f in task.untouched):
        return False
    if task.answer:
        said = "".join(event["text"] for event in events if event["event"] == "answer")
        return all(word in said for word in task.answer)
    return subprocess.run(task.check, shell=True, cwd=root, capture_output=True, check=False).returncode == 0


def measure(task: Task, dry: bool) -> tuple[str, str, bool, int, int, int, str]:
    with tempfile.TemporaryDirectory(prefix="cairn-evaluate-") as scratch:
        cairn = Cairn(Path(scratch) / task.fixture, Path(scratch) / "home")
        # The fixtures' own plans would give a task away.
        leave_out = shutil.ignore_patterns("plans", "target", "dist")
        shutil.copytree(REPOSITORY / "fixtures" / task.fixture, cairn.root, ignore=leave_out)
        cairn.home.mkdir()
        if config := os.environ.get("EVALUATE_CONFIG"):
            shutil.copy(config, cairn.home / "config.toml")
        try:
            events = [] if dry else attempt(task, cairn)
        finally:
            cairn.run("stop", check=False)

        def of(kind: str) -> list[dict[str, Any]]:
            return [event for event in events if event["event"] == kind]

        return (
            task.name,
            " > ".join(event["route"] for event in of("triaged")),
            passes(task, cairn.root, events),
            sum(event["input_tokens"] + event["output_tokens"] for event in of("usage")),
            len(of("tool_used")),
            sum(1 for event in of("tool_used") if event.get("refused")),
            "".join(event["error"]["message"][:60] for event in of("error")),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the tasks to run (default: all)")
    parser.add_argument("--dry", action="store_true", help="run only the checks, which must all fail")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - {task.name for task in TASKS}:
        sys.exit(f"no such task: {', '.join(unknown)}; there are {', '.join(task.name for task in TASKS)}")
    tasks = [task for task in TASKS if task.name in arguments.names or not arguments.names]
    needed = {tool for task in tasks if task.check for tool in (["cargo"] if task.fixture == RUST else ["node", "tsc"])}
    if missing := [tool for tool in needed if not shutil.which(tool)]:
        sys.exit(f"the checks need {', '.join(missing)} on the PATH")
    rows = [measure(task, arguments.dry) for task in tasks]
    print_table(["task", "route", "passed", "tokens", "calls", "refused", "error"], rows)
    passed, tokens, refused = sum(r[2] for r in rows), sum(r[3] for r in rows), sum(r[5] for r in rows)
    print(f"passed {passed} of {len(rows)} ({passed / len(rows):.0%}), {tokens} tokens, {refused} refused calls")


if __name__ == "__main__":
    main()
