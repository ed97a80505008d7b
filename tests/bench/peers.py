"""Installs and runs other code-graph tools, with telemetry and update checks off and a home directory of their own.

Each is installed into the cache on first use. The npm packages need micromamba, for the Node.js 22 that they run on.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from corpus import CACHE_DIRECTORY

PEERS_DIRECTORY = CACHE_DIRECTORY / "peers"
NPM_PACKAGES = {"codegraph": "@colbymchenry/codegraph@1.6.1", "gitnexus": "gitnexus@1.6.12"}
PYTHON_PACKAGES = {
    "code-review-graph": ["code-review-graph==2.3.9"],
    "minilm": ["sentence-transformers==6.3.0", "code-review-graph==2.3.9"],
}
# codegraph's npm launcher would add a second start of Node.js to every timing, so its bundle's own is used.
EXECUTABLE_PATTERNS = {
    "codegraph": "node_modules/@colbymchenry/codegraph-*/bin/codegraph",
    "gitnexus": "node_modules/.bin/gitnexus",
    "code-review-graph": "bin/code-review-graph",
    "minilm": "bin/python",
}
INDEX_ARGUMENTS = {"codegraph": ["init"], "code-review-graph": ["build", "-q"], "gitnexus": ["analyze", "--index-only"]}
INSTALL_ENV = {
    **os.environ,
    "PATH": f"{PEERS_DIRECTORY}/node/bin:{os.environ['PATH']}",
    "DO_NOT_TRACK": "1",
    "NO_COLOR": "1",
    "NO_UPDATE_NOTIFIER": "1",
    "CODEGRAPH_NO_DAEMON": "1",
    "GITNEXUS_LBUG_EXTENSION_INSTALL": "load-only",
}
PEER_ENV = {name: value for name, value in INSTALL_ENV.items() if not name.startswith("XDG_")} | {
    "HOME": str(PEERS_DIRECTORY / "home")
}


def run_peer_command(*argv: str | Path, cwd: Path, stdin_text: str = "", env: dict[str, str] = PEER_ENV) -> str:
    # Not a pipe, on which gitnexus truncates long output.
    with tempfile.TemporaryFile("w+") as output:
        subprocess.run(argv, cwd=cwd, env=env, input=stdin_text, stdout=output, text=True, check=True)
        output.seek(0)
        return output.read()


def install_peer(peer: str) -> None:
    def run_installer(*argv: str | Path) -> None:
        run_peer_command(*argv, cwd=PEERS_DIRECTORY, env=INSTALL_ENV)

    (PEERS_DIRECTORY / "home").mkdir(parents=True, exist_ok=True)
    directory = PEERS_DIRECTORY / peer
    if peer in PYTHON_PACKAGES:
        run_installer(sys.executable, "-m", "venv", directory)
        run_installer(directory / "bin/pip", "install", "-q", *PYTHON_PACKAGES[peer])
        return
    if not (PEERS_DIRECTORY / "node").exists():
        run_installer("micromamba", "create", "-qy", "-p", PEERS_DIRECTORY / "node", "-c", "conda-forge", "nodejs=22")
    run_installer("npm", "install", "--prefix", directory, "--no-audit", "--ignore-scripts", NPM_PACKAGES[peer])
    if peer == "gitnexus":
        # The only install script that it needs. The others report usage or download GPU libraries.
        run_installer("npm", "rebuild", "--prefix", directory, "@ladybugdb/core")


def get_peer_executable(peer: str) -> Path:
    marker_path = PEERS_DIRECTORY / peer / ".installed"
    if not marker_path.exists():
        install_peer(peer)
        marker_path.touch()
    return next((PEERS_DIRECTORY / peer).glob(EXECUTABLE_PATTERNS[peer]))


def build_codegraph_script_argv(script: str) -> list[str | Path]:
    """Return the command that runs `script` in codegraph's Node.js, with its library directory as `argv[1]`."""
    bundle_directory = get_peer_executable("codegraph").parents[1]
    return [bundle_directory / "node", "--no-warnings", "-e", script, bundle_directory / "lib/dist"]


def build_peer_index(peer: str, root: Path) -> None:
    """Index `root` from scratch. A peer writes its index into `root`, so pass a copy of a corpus."""
    shutil.rmtree(root / f".{peer}", ignore_errors=True)
    run_peer_command(get_peer_executable(peer), *INDEX_ARGUMENTS[peer], cwd=root)
