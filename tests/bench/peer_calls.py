"""Reads the call edges from each peer's index, in the format of `call_scoring.py`."""

import json
import os
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from call_scoring import Row
from peers import build_peer_index, get_peer_executable, run_peer_command

Edge = tuple[str, int, str, str, int]
EDGE_FIELDS = ("file", "line", "name", "target_file", "target_line")


@cache
def read_lines(path: Path) -> list[str]:
    return path.read_text(errors="replace").split("\n")


def export_codegraph_calls(root: Path) -> Iterator[Edge]:
    rows = sqlite3.connect(root / ".codegraph/codegraph.db").execute("""
        SELECT s.file_path, e.line, s.end_line, json_extract(e.metadata, '$.synthesizedBy'),
               t.name, t.file_path, t.start_line
        FROM edges e JOIN nodes s ON s.id = e.source JOIN nodes t ON t.id = e.target
        WHERE e.kind IN ('calls', 'instantiates') AND e.line""")
    for file, line, end_line, synthesizer, name, target_file, target_line in rows:
        if synthesizer == "jsx-render":
            # Stored at the caller's first line, so every line of the caller with that tag becomes an edge.
            tag = re.compile(rf"<{re.escape(name)}\b")
            for tag_line in range(line, end_line + 1):
                if tag.search(read_lines(root / file)[tag_line - 1]):
                    yield file, tag_line, name, target_file, target_line
        elif synthesizer != "interface-impl":  # An edge from a declaration to an implementation is not a call.
            yield file, line, name, target_file, target_line


def export_review_graph_calls(root: Path) -> Iterator[Edge]:
    """A call that it stores as a bare name, or marks as ambiguous, has no target and gives no edge."""
    rows = sqlite3.connect(root / ".code-review-graph/graph.db").execute("""
        SELECT e.file_path, e.line, t.name, t.file_path, t.line_start
        FROM edges e JOIN nodes t ON t.qualified_name = e.target_qualified WHERE e.kind = 'CALLS'""")
    for file, line, name, target_file, target_line in rows:
        yield os.path.relpath(file, root), line, name, os.path.relpath(target_file, root), target_line


def find_caller_range(lines: list[str], first_line: str, last_line: str) -> range:
    """Return the 0-based lines of a gitnexus node. A file has no lines, and an overload only those of its header."""
    start = int(first_line or 0)
    end = int(last_line or len(lines) - 1)
    header = lines[start]
    if first_line and lines[end].endswith(";") and "{" not in header and "=" not in header.split("(")[0]:
        closing_line = header.removesuffix(header.lstrip()) + "}"
        end = next((index for index in range(end, len(lines)) if lines[index].rstrip() == closing_line), end)
    return range(start, end + 1)


def find_call_lines(lines: list[str], caller_range: range, name: str, owner: str) -> list[int]:
    """Return the lines that call `name`, without those that call `Other::name` unless no other line is left."""
    name_pattern = re.escape(name)
    call = re.compile(rf"(?<![\w$]){name_pattern}\s*(::<|\?\.\(|[(<{{`])|(<|new |@){name_pattern}\b")
    other_type_call = re.compile(rf"\b(?!Self\b|{re.escape(owner)}\b)[A-Z]\w*(::<.*>)?::{name_pattern}\b")
    call_lines = [index for index in caller_range if call.search(lines[index])]
    return [index for index in call_lines if call.search(other_type_call.sub("", lines[index]))] or call_lines[:1]


def export_gitnexus_calls(root: Path) -> Iterator[Edge]:
    """It stores no line for a call, so each line of the caller that calls the target's name becomes an edge.

    Its edges to every possible target of an interface or a property are omitted, which raises its score.
    """
    query = """MATCH (a)-[r:CodeRelation {type: 'CALLS'}]->(b) WHERE NOT r.reason ENDS WITH '-dispatch'
        RETURN a.filePath, a.startLine, a.endLine, b.id, b.name, b.filePath, b.startLine"""
    response = json.loads(run_peer_command(get_peer_executable("gitnexus"), "cypher", "-r", root, query, cwd=root))
    callers: dict[str, dict[range, list[list[str]]]] = defaultdict(lambda: defaultdict(list))
    for row in response["markdown"].split("\n")[2:]:
        file, first_line, last_line, *callee = row[2:-2].split(" | ")
        callers[file][find_caller_range(read_lines(root / file), first_line, last_line)].append(callee)
    for file, callees_by_range in callers.items():
        for caller_range, callees in callees_by_range.items():
            nested_lines = {
                index
                for inner_range in callees_by_range
                if inner_range.start in caller_range and len(inner_range) < len(caller_range)
                for index in inner_range
            }
            for node_id, name, target_file, target_line in callees:
                owner = re.split(r"[.#<]", node_id.split(":", 2)[-1])[0]
                name = owner if name == "constructor" else name
                call_lines = find_call_lines(read_lines(root / file), caller_range, name, owner)
                for index in [index for index in call_lines if index not in nested_lines] or call_lines:
                    yield file, index + 1, name, target_file, int(target_line or 0) + 1


CALL_EXPORTERS = {
    "codegraph": export_codegraph_calls,
    "code-review-graph": export_review_graph_calls,
    "gitnexus": export_gitnexus_calls,
}


def export_peer_calls(peer: str, root: Path) -> list[Row]:
    build_peer_index(peer, root)
    return [dict(zip(EDGE_FIELDS, edge, strict=True)) for edge in sorted(set(CALL_EXPORTERS[peer](root)))]
