"""What the timings ask of each corpus."""

import json
from dataclasses import dataclass

from harness import Cairn


@dataclass
class Workload:
    hot_file: str
    """A file that much of the corpus depends on."""
    symbols: list[str]
    """Functions with callers, whose bare names are unique."""
    questions: str
    """The set in `questions/` to ask."""

    def probe(self, name: str, calls: int) -> str:
        """A new function, and one that calls it `calls` times."""
        body = f"    {name}();\n" * calls
        if self.hot_file.endswith(".rs"):
            return f"pub fn {name}() {{}}\npub fn use_{name}() {{\n{body}}}\n"
        return f"export function {name}(): void {{}}\nexport function use_{name}(): void {{\n{body}}}\n"


THEIA = Workload(
    "packages/theia-core/src/common/uri.ts", ["bindContributionProvider", "codicon", "waitForRevealed"], "theia"
)
WORKLOADS = {
    "tokio": Workload("crates/tokio/src/lib.rs", ["asyncify", "try_enter_blocking_region"], "tokio"),
    "theia": THEIA,
    "large": THEIA,
}


def edit_step(number: int, file: str, old: str, new: str) -> str:
    return f"### {number}. Edit\n- edit: {file}\n\n```diff\n-{old}\n+{new}\n```\n\n"


def edit_plan(file: str, old: str, new: str) -> str:
    return f"# Edit one line\n\n## Steps\n\n{edit_step(1, file, old, new)}"


def long_plan(cairn: Cairn, steps: int) -> str:
    """A sound plan over files from all over the corpus: edits of code, new files and flexible steps in turn."""
    calls = [json.loads(line) for line in cairn.run("export", "calls").stdout.splitlines()]
    sites = list({call["file"]: call for call in calls}.values())
    text, number = "# Many steps\n\n## Steps\n\n", 0
    for site in sites[:: max(1, len(sites) // (2 * steps))]:
        content = (cairn.root / site["file"]).read_text()
        line = content.split("\n")[site["line"] - 1].rstrip("\r")
        if content.count(line.strip()) > 1 or "`" in line or number == steps:
            continue
        number += 1
        if number % 5 == 0:
            text += f"### {number}. Explain\n- files: {site['file']}\n\nExplain the call of `{site['name']}`.\n\n"
        elif number % 5 == 1:
            suffix = site["file"].rsplit(".", 1)[1]
            code = "pub fn added() {}" if suffix == "rs" else "export function added(): void {}"
            text += f"### {number}. Add\n- create: {site['file'].rsplit('/', 1)[0]}/added{number}.{suffix}\n\n```\n{code}\n```\n\n"
        else:
            text += edit_step(number, site["file"], line, f"{line} // Checked.")
    assert number == steps, f"the corpus gave only {number} steps"
    return text
