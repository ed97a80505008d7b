#!/usr/bin/env python3
"""Build a pinned corpus from published crates and npm packages, and print its directory.

The directory is shared between runs, so copy it before you change it. An entry of `corpora.json` has these keys:

  crates           NAME@VERSION of each crate; they become the members of one workspace
  standalone       the only crate is the root package, with its published Cargo.lock
  lockfile         the crate whose published Cargo.lock the workspace starts from
  cargo_arguments  extra arguments of `cargo check`
  npm              NAME@VERSION of each package; its `src` becomes a package of one workspace
  directories      directories to keep beside `src`
  paths            extra `paths` of tsconfig.json
  entry            a package's entry module, where that is not `src/index`
  types            type packages; if present, they and the packages' dependencies are installed
  truth_features   the features of the call truth's build without tests, for crates that have no default features
  truth_types      the type packages of a test framework, for the call truth
"""

import argparse
import json
import os
import shutil
import subprocess
import tarfile
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

CACHE_DIRECTORY = Path(os.environ.get("BENCH_CACHE", Path.home() / ".cache/cairn-bench")).resolve()
# npm ignores versions published after this date, which pins transitive dependencies without a lockfile.
NPM_CUTOFF_DATE = "2027-01-09"
COMPILER_OPTIONS = {
    "target": "es2022",
    "module": "esnext",
    "moduleResolution": "bundler",
    "jsx": "react-jsx",
    "strict": True,
    "experimentalDecorators": True,
    "noEmit": True,
}


@dataclass(frozen=True)
class CorpusSpec:
    crates: list[str] = field(default_factory=list)
    standalone: bool = False
    lockfile: str | None = None
    cargo_arguments: list[str] = field(default_factory=list)
    npm: list[str] = field(default_factory=list)
    directories: list[str] = field(default_factory=list)
    paths: dict[str, list[str]] = field(default_factory=dict)
    entry: dict[str, str] = field(default_factory=dict)
    types: list[str] | None = None
    truth_features: str | list[str] = field(default_factory=list)
    truth_types: list[str] = field(default_factory=list)


CORPORA = {
    name: CorpusSpec(**keys) for name, keys in json.loads(Path(__file__).with_name("corpora.json").read_text()).items()
}


def capture_output(*argv: str | Path, cwd: Path | None = None) -> str:
    """Return the standard output of `argv`. Raises `RuntimeError` with its standard error if it fails."""
    process = subprocess.run(argv, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if process.returncode:
        raise RuntimeError(f"{' '.join(map(str, argv))} exited with {process.returncode}:\n{process.stderr[-2000:]}")
    return process.stdout


def install_npm_packages(directory: Path, specs: list[str]) -> None:
    """Install `specs` into `directory`/node_modules, without running their scripts."""
    options = ["--ignore-scripts", "--legacy-peer-deps", "--no-audit", "--no-fund", f"--before={NPM_CUTOFF_DATE}"]
    capture_output("npm", "install", "--prefix", directory, *options, *specs)


def download_crate(spec: str, download_directory: Path) -> Path:
    name, version = spec.split("@")
    capture_output("cargo", "info", spec, cwd=download_directory)
    cargo_home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    with tarfile.open(next(cargo_home.glob(f"registry/cache/*/{name}-{version}.crate"))) as archive:
        archive.extractall(download_directory, filter="data")
    crate_directory = download_directory / f"{name}-{version}"
    for generated_file in ("Cargo.toml.orig", ".cargo_vcs_info.json"):
        (crate_directory / generated_file).unlink(missing_ok=True)
    return crate_directory


def add_crates(corpus: CorpusSpec, root: Path, download_directory: Path) -> None:
    if corpus.standalone:
        shutil.copytree(download_crate(corpus.crates[0], download_directory), root, dirs_exist_ok=True)
        return
    (root / "crates").mkdir()
    manifest = '[workspace]\nresolver = "2"\nmembers = ["crates/*"]\n\n[patch.crates-io]\n'
    for spec in corpus.crates:
        name = spec.split("@")[0]
        lockfile = download_crate(spec, download_directory).rename(root / "crates" / name) / "Cargo.lock"
        if name == corpus.lockfile:
            lockfile.rename(root / "Cargo.lock")
        lockfile.unlink(missing_ok=True)
        manifest += f'{name} = {{ path = "crates/{name}" }}\n'
    (root / "Cargo.toml").write_text(manifest)


def format_package_path(name: str) -> str:
    return "packages/" + name.lstrip("@").replace("/", "-")


def add_package(spec: str, corpus: CorpusSpec, root: Path, download_directory: Path) -> dict[str, Any]:
    """Copy the TypeScript sources of the package `spec` into `root`, and return its published manifest."""
    tarball = capture_output("npm", "pack", "--silent", spec, cwd=download_directory).split()[-1]
    extraction_directory = download_directory / tarball.removesuffix(".tgz")
    with tarfile.open(download_directory / tarball) as archive:
        archive.extractall(extraction_directory, filter="data")
    source_directory = next(extraction_directory.iterdir())
    manifest: dict[str, Any] = json.loads((source_directory / "package.json").read_text())
    package_directory = root / format_package_path(manifest["name"])
    package_directory.mkdir(parents=True)
    for directory in ["src", *corpus.directories]:
        if (source_directory / directory).exists():
            shutil.move(source_directory / directory, package_directory / directory)
    for pattern in ("tsconfig*.json", "*.js", "*.map"):
        for path in filter(Path.is_file, list(package_directory.rglob(pattern))):
            path.unlink()
    write_json(package_directory / "package.json", {key: manifest[key] for key in ("name", "version")})
    return manifest


def write_json(path: Path, value: object) -> None:
    path.write_text(json.dumps(value, indent=2))


def add_packages(corpus: CorpusSpec, root: Path, download_directory: Path) -> None:
    with ThreadPoolExecutor(4) as pool:
        manifests = list(pool.map(lambda spec: add_package(spec, corpus, root, download_directory), corpus.npm))
    paths = dict(corpus.paths)
    for name in (manifest["name"] for manifest in manifests):
        paths[name] = [f"./{format_package_path(name)}/{corpus.entry.get(name, 'src/index')}"]
        paths[f"{name}/lib/*"] = paths[f"{name}/*"] = [f"./{format_package_path(name)}/src/*"]
    options = COMPILER_OPTIONS | {"paths": paths}
    root_manifest: dict[str, object] = {"private": True, "workspaces": ["packages/*"]}
    if corpus.types is not None:
        dependencies = {
            name: version
            for manifest in manifests
            for name, version in manifest.get("dependencies", {}).items()
            if name not in paths
        }
        specs = [f"{name}@{version}" for name, version in dependencies.items()]
        install_npm_packages(download_directory, specs + corpus.types)
        (download_directory / "node_modules").rename(root / "node_modules")
        root_manifest["dependencies"] = dependencies
        options |= {"target": "esnext", "skipLibCheck": True, "types": ["*"]}
    write_json(root / "tsconfig.json", {"compilerOptions": options, "include": ["packages"]})
    write_json(root / "package.json", root_manifest)


def commit_corpus(root: Path) -> None:
    (root / ".gitignore").write_text("target\nnode_modules\n")
    git = ["git", "-c", "maintenance.auto=false", "-c", "user.name=corpus", "-c", "user.email=corpus@example.invalid"]
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Corpus"]):
        capture_output(*git, *arguments, cwd=root)


def get_corpus(name: str) -> Path:
    """Return the directory of the corpus `name`, which is built on first use."""
    corpus = CORPORA[name]
    corpus_directory = CACHE_DIRECTORY / "corpora" / name
    if not corpus_directory.exists():
        corpus_directory.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=corpus_directory.parent) as temporary_directory:
            root = Path(temporary_directory, "root")
            download_directory = Path(temporary_directory, "downloads")
            root.mkdir()
            download_directory.mkdir()
            if corpus.crates:
                add_crates(corpus, root, download_directory)
            if corpus.npm:
                add_packages(corpus, root, download_directory)
            commit_corpus(root)
            root.rename(corpus_directory)
    return corpus_directory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("name", choices=CORPORA)
    print(get_corpus(parser.parse_args().name))


if __name__ == "__main__":
    main()
