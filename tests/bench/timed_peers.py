"""codegraph and a shadow git repository, run on their own copy of a corpus."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from measure import Usage, measure_command
from peers import PEER_ENV, build_codegraph_script_argv, get_peer_executable, run_peer_command

# The call behind `codegraph explore`, in a process that stays up. The first round only warms it.
WARM_EXPLORE = """
const dist = process.argv[1], {ToolHandler} = require(dist + '/mcp/tools');
require(dist).default.open(process.cwd()).then(async graph => {
  const handler = new ToolHandler(graph), questions = JSON.parse(process.argv[2]), seconds = [];
  for (const query of [questions[0], ...questions]) {
    const start = performance.now();
    await handler.execute('codegraph_explore', {query});
    seconds.push((performance.now() - start) / 1000);
  }
  console.log(JSON.stringify({seconds: seconds.slice(1), resident: process.memoryUsage().rss}));
  graph.destroy();
});"""


class Codegraph:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.index_directory = root / ".codegraph"
        self.executable = get_peer_executable("codegraph")

    def run(self, *arguments: str) -> Usage:
        return measure_command([str(self.executable), *arguments], PEER_ENV, self.root)

    def time_warm_explore(self, questions: list[str]) -> tuple[list[float], int]:
        """Return each question's seconds, and the process's resident bytes afterwards."""
        argv = build_codegraph_script_argv(WARM_EXPLORE)
        report = json.loads(run_peer_command(*argv, json.dumps(questions), cwd=self.root))
        return report["seconds"], report["resident"]


@dataclass
class ShadowGit:
    """How other agents checkpoint: a second repository over the same work tree."""

    root: Path
    repository: Path

    def checkpoint(self) -> float:
        env = {**os.environ, "GIT_DIR": str(self.repository), "GIT_WORK_TREE": str(self.root)}
        git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0"]
        if not self.repository.exists():
            measure_command([*git, "init", "-q"], env, self.root)
        steps = (["add", "-A"], ["commit", "-q", "--allow-empty", "-m", "Checkpoint"])
        return sum(measure_command([*git, *step], env, self.root).seconds for step in steps)
