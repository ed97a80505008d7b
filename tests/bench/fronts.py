#!/usr/bin/env python3
"""Time each feature through the command line, LSP and MCP, on a warm daemon."""

import argparse
import json
import subprocess
from dataclasses import dataclass
from itertools import product
from statistics import median
from typing import Any

from corpus import capture_output
from harness import Cairn, open_corpus, print_table
from measure import measure_command, time_call, wait_until_idle
from workload import WORKLOADS, Workload, edit_plan, long_plan

ROUNDS = 5
FRONTENDS = ["CLI", "LSP", "MCP"]
Call = tuple[str, dict[str, Any]]
QUESTION = "where is a failed request retried?"


class Bridge:
    """`cairn lsp`, whose messages have a header, or `cairn mcp`, whose messages are lines."""

    def __init__(self, cairn: Cairn, frontend: str) -> None:
        self.has_headers = frontend == "lsp"
        self.child = subprocess.Popen(
            cairn.build_argv(frontend), env=cairn.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert self.child.stdin and self.child.stdout
        self.input, self.output, self.last_id = self.child.stdin, self.child.stdout, 0
        about = {"protocolVersion": "2025-06-18", "clientInfo": {"name": "bench", "version": "1"}}
        self.request("initialize", {"capabilities": {}, "rootUri": cairn.root.as_uri(), **about})
        self.send({"method": "initialized" if self.has_headers else "notifications/initialized", "params": {}})

    def send(self, message: dict[str, Any]) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.input.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body) if self.has_headers else body + b"\n")
        self.input.flush()

    def receive(self) -> Any:
        line = self.output.readline()
        if not self.has_headers:
            return json.loads(line)
        self.output.readline()
        return json.loads(self.output.read(int(line.split(b":")[1])))

    def request(self, method: str, params: dict[str, Any]) -> None:
        self.last_id += 1
        self.send({"id": self.last_id, "method": method, "params": params})
        while (reply := self.receive()).get("id") != self.last_id or "method" in reply:
            pass
        assert "result" in reply and not (isinstance(reply["result"], dict) and reply["result"].get("isError")), reply

    def close(self) -> None:
        self.input.close()
        self.child.wait()


@dataclass
class Feature:
    """One operation to time, with its request in each front end, or `None` where a front end lacks it."""

    label: str
    words: list[str] | None
    request: Call | None
    tool: Call | None = None


def build_query_feature(name: str, word: str, key: str) -> Feature:
    return Feature(f"`{name}`", [name, word], (f"cairn/{name}", {key: word}), (name, {key: word}))


def list_features(symbol: str, long: str, short: str) -> list[Feature]:
    """In an order that leaves the workspace as it was."""

    def impact(label: str, words: list[str], subject: dict[str, str]) -> Feature:
        return Feature(label, ["impact", *words], ("cairn/impact", {"subject": subject or "diff"}), ("impact", subject))

    def plan(verb: str) -> Feature:
        params = {"plan": long}
        return Feature(f"`plan {verb}`", ["plan", verb, long], (f"cairn/{verb}Plan", params), (f"{verb}_plan", params))

    def build_plain_feature(name: str) -> Feature:
        return Feature(f"`{name}`", [name], (f"cairn/{name}", {}))

    return [
        build_plain_feature("status"),
        build_query_feature("search", QUESTION, "query"),
        build_query_feature("explore", QUESTION, "question"),
        Feature("workspace symbols", None, ("workspace/symbol", {"query": symbol[:6]})),
        *(build_query_feature(name, symbol, "symbol") for name in ("callers", "callees", "refs", "show")),
        build_query_feature("path", symbol, "to"),
        impact("`impact`", [symbol], {"symbol": symbol}),
        impact("`impact --text`", ["--text", symbol], {"text": symbol}),
        Feature("`map`", ["map"], ("cairn/map", {}), ("map", {})),
        Feature("`plan new`", ["plan", "new", QUESTION], ("cairn/outlinePlan", {"task": QUESTION})),
        plan("check"),
        plan("show"),
        Feature("`run`", ["run", short, "--yes"], ("cairn/run", {"plan": short, "yes": True})),
        impact("`impact --diff`", ["--diff"], {}),
        *map(build_plain_feature, ["log", "diff", "revert"]),
    ]


def prepare_workspace(cairn: Cairn, work: Workload) -> list[Feature]:
    hot_file, long, short = cairn.root / work.hot_file, cairn.root / "long.md", cairn.root / "short.md"
    hot_file.write_text(hot_file.read_text() + "// Before.\n")
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0"]
    for words in (["init"], ["add", "-A"], ["commit", "-qm", "Corpus"]):
        capture_output("git", "-c", "init.defaultBranch=main", *identity, *words, cwd=cairn.root)
    cairn.run("index")
    long.write_text(long_plan(cairn, 50))
    short.write_text(edit_plan(work.hot_file, "// Before.", "// After."))
    wait_until_idle(cairn.get_daemon_pid())
    return list_features(work.symbols[0], str(long), str(short))


def time_features(name: str) -> dict[str, list[str]]:
    with open_corpus(name) as cairn:
        timed = prepare_workspace(cairn, WORKLOADS[name])
        lsp, mcp = Bridge(cairn, "lsp"), Bridge(cairn, "mcp")
        times: dict[str, list[list[float]]] = {feature.label: [[] for _ in FRONTENDS] for feature in timed}
        for _, frontend, feature in product(range(ROUNDS), FRONTENDS, timed):
            seconds = times[feature.label][FRONTENDS.index(frontend)]
            if frontend == "CLI" and feature.words:
                seconds.append(measure_command(cairn.build_argv(*feature.words), cairn.env).seconds)
            elif frontend == "LSP" and feature.request:
                seconds.append(time_call(lsp.request, *feature.request))
            elif frontend == "MCP" and feature.tool:
                call = {"name": feature.tool[0], "arguments": feature.tool[1]}
                seconds.append(time_call(mcp.request, "tools/call", call))
        lsp.close()
        mcp.close()
    return {
        label: [f"{median(samples) * 1000:.1f}" if samples else "" for samples in row] for label, row in times.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", choices=WORKLOADS)
    corpora = {name: time_features(name) for name in parser.parse_args().corpora}
    header = [f"`{name}` {frontend}" for name in corpora for frontend in FRONTENDS]
    labels = next(iter(corpora.values()))
    print_table(
        ["ms", *header], [[label, *(cell for cells in corpora.values() for cell in cells[label])] for label in labels]
    )


if __name__ == "__main__":
    main()
