"""Converts rust-analyzer's SCIP indexes of a corpus to call sites with their targets.

Calls are found in the token stream, not in a syntax tree, so that those in macro arguments are included. Calls in
`macro_rules!` bodies, calls of macro-generated functions and code under an inactive `cfg` are omitted.
"""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

TOKEN = re.compile(
    rb"""(?P<skip>\s+) | (?P<comment>//[^\n]*|/\*)
       | (?P<literal>[bc]?r(?P<hashes>\#*)".*?"(?P=hashes) | [bc]?"(?:\\.|[^"\\])*"
                    | b?'(?:\\.[^']*|[^'\\][\x80-\xbf]*)' | '\w+ | \d\w*)
       | (?P<identifier>(?:r\#)?[A-Za-z_\x80-\xff][\w\x80-\xff]*) | (?P<punctuation>::|->|=>|\.\.=?|.)""",
    re.DOTALL | re.VERBOSE,
)
COMMENT_DELIMITER = re.compile(rb"/\*|\*/")
KEYWORDS = {"as", "break", "else", "for", "if", "in", "let", "match", "move", "mut", "return", "while", "yield"}
QUALIFIERS = {"async", "const", "default", "extern", "pub", "safe", "unsafe"}
DERIVED = re.compile(r"\[(Clone|Debug|Default|Hash|Ord|`?Partial(Eq|Ord)[^\]]*)\]\w+\(\)\.$")
DEFINITION_ROLE = 1


class Token(NamedTuple):
    kind: str
    text: str
    line: int
    column: int
    doc_line: int  # where the doc comment before it starts, or its own line


class SourceFile:
    """A file's tokens, with brackets paired."""

    def __init__(self, root: Path, path: str) -> None:
        self.path = path
        self.tokens = list(tokenize((root / path).read_bytes()))
        self.index_by_position = {(token.line, token.column): index for index, token in enumerate(self.tokens)}
        self.opener: dict[int, int] = {}
        self.block: list[int] = []  # for each token, the bracket it is in, or -1
        stack = [-1]
        for index, token in enumerate(self.tokens):
            if token.text in (")", "]", "}"):
                self.opener[index] = stack.pop()
            self.block.append(stack[-1])
            if token.text in ("(", "[", "{"):
                stack.append(index)

    def get_text(self, index: int) -> str:
        return self.tokens[index].text if 0 <= index < len(self.tokens) else ""

    def is_name(self, index: int) -> bool:
        return index >= 0 and self.tokens[index].kind == "identifier" and self.get_text(index) not in KEYWORDS

    def find_matching_angle(self, index: int, step: int) -> int:
        depth = 0
        while self.get_text(index):
            depth += {"<": 1, ">": -1}.get(self.get_text(index), 0)
            if depth == 0:
                break
            index += step
        return index

    def is_call(self, name: int) -> bool:
        after = name + 1
        if self.get_text(after) == "::" and self.get_text(after + 1) == "<":
            after = self.find_matching_angle(after + 1, 1) + 1
        return self.is_name(name) and self.get_text(after) == "(" and self.get_text(name - 1) != "fn"

    def find_first_line(self, name: int) -> int:
        """Walk back over the receiver or path to where the call expression starts."""
        index = name
        while True:
            current = self.get_text(index)
            previous = self.get_text(index - 1)
            if (
                previous in (".", "::")
                or current in (".", "?", "!")
                or (current == "<" and previous == "::")
                or current in ("::", "(", "[")
                and (self.is_name(index - 1) or previous in (")", "]", "?", ">"))
                or current in ("(", "[", "{")
                and self.is_name(index - 2 if previous == "!" else index - 1)
            ):
                index -= 1
            else:
                return self.tokens[index].line
            if self.get_text(index) == ">":
                start = self.find_matching_angle(index, -1)
                if start < 0 or (current != "::" and self.get_text(start - 1) != "::"):
                    return self.tokens[index + 1].line  # a comparison, not generics
                index = start
            index = self.opener.get(index, index)

    def get_span(self, name: int) -> tuple[str, int, int]:
        """Return the lines from a function's doc comment or first attribute to its name."""
        index = name - 1
        while self.get_text(name - 1) == "fn":
            previous = self.opener.get(index - 1, index - 1)
            if self.get_text(previous) in QUALIFIERS:
                index = previous
            elif (self.get_text(previous - 1), self.get_text(previous)[:1]) in (
                ("#", "["),
                ("pub", "("),
                ("extern", '"'),
            ):
                index = previous - 1
            else:
                return self.path, self.tokens[index].doc_line, self.tokens[name].line
        return self.path, self.tokens[name].line, self.tokens[name].line


Location = tuple[SourceFile, int]
load_source = cache(SourceFile)  # one object per file, so that locations compare equal across indexes


def tokenize(data: bytes) -> Iterator[Token]:
    position = line_start = doc_line = 0
    line = 1
    while match := TOKEN.match(data, position):
        end = match.end()
        kind = match.lastgroup or ""
        if match[0] == b"/*":
            depth = 0
            for delimiter in COMMENT_DELIMITER.finditer(data, position):
                depth, end = depth + (1 if delimiter[0] == b"/*" else -1), delimiter.end()
                if depth == 0:
                    break
        if kind == "comment" and data.startswith((b"///", b"/**"), position):
            doc_line = doc_line or line
        elif kind not in ("skip", "comment"):
            yield Token(kind, match[0].decode(), line, position - line_start, doc_line or line)
            doc_line = 0
        if newlines := data.count(b"\n", position, end):
            line, line_start = line + newlines, data.rindex(b"\n", position, end) + 1
        position = end


def decode_varint(data: bytes, position: int) -> tuple[int, int]:
    value = shift = 0
    while data[position] & 0x80:
        value, shift, position = value | (data[position] & 0x7F) << shift, shift + 7, position + 1
    return value | data[position] << shift, position + 1


def decode_message(data: bytes) -> dict[int, list[Any]]:
    """Decode one level of protobuf. SCIP uses only varints and length-prefixed fields."""
    fields = defaultdict(list)
    position = 0
    while position < len(data):
        tag, position = decode_varint(data, position)
        value, position = decode_varint(data, position)
        fields[tag >> 3].append(data[position : position + value] if tag & 7 == 2 else value)
        position += value if tag & 7 == 2 else 0
    return fields


def list_occurrences(root: Path, index: bytes) -> Iterator[tuple[Location, str, bool]]:
    """Yield each token that SCIP has a symbol for, the symbol, and whether it is defined there."""
    for document in map(decode_message, decode_message(index)[2]):
        source = load_source(root, document[1][0].decode())
        for occurrence in map(decode_message, document[2]):
            line, rest = decode_varint(occurrence[1][0], 0)
            token = source.index_by_position.get((line + 1, decode_varint(occurrence[1][0], rest)[0]))
            if token is not None and occurrence[2]:
                symbol = occurrence[2][0].decode()
                yield (source, token), symbol, bool(sum(occurrence[3]) & DEFINITION_ROLE)


def select_definition(call: Location, definitions: list[Location]) -> Location | None:
    """Nested functions, and those of a package's different test crates, share symbols: take the one in scope."""
    if len(definitions) == 1:
        return definitions[0]
    source, block = call
    same_file_definitions = [index for other, index in definitions if other is source]
    while block >= 0:
        block = source.block[block]
        if in_scope := [index for index in same_file_definitions if source.block[index] == block]:
            return (source, in_scope[0]) if len(in_scope) == 1 else None
    return (source, same_file_definitions[0]) if len(same_file_definitions) == 1 else None


def get_package(symbol: str) -> str:
    return " ".join(symbol.split(" ")[2:4])


def resolve_calls(root: Path, index: bytes, skipped_counts: Counter[str]) -> Iterator[tuple[Location, list[Location]]]:
    """Yield each resolved call and its targets inside the corpus."""
    definitions: dict[str, list[Location]] = defaultdict(list)
    calls: dict[Location, set[str]] = defaultdict(set)
    for location, symbol, is_definition in list_occurrences(root, index):
        source, token = location
        if not symbol.endswith("().") and not symbol.startswith("local "):
            continue
        if is_definition and location not in definitions[symbol]:
            definitions[symbol].append(location)
        elif not is_definition and source.is_call(token):
            calls[location].add(symbol)
    own_packages = {get_package(symbol) for symbol in definitions}

    for location, symbols in calls.items():
        targets: list[Location] = []
        for symbol in symbols:
            if symbol.startswith("local "):
                targets += [
                    (source, name)
                    for source, name in definitions.get(symbol, [])
                    if source is location[0] and source.get_text(name - 1) == "fn"
                ]
            elif target := select_definition(location, definitions.get(symbol, [])):
                targets.append(target)
            elif get_package(symbol) in own_packages and (symbol in definitions or not DERIVED.search(symbol)):
                skipped_counts["ambiguous" if symbol in definitions else "macro-generated"] += 1
                break
        else:
            yield location, targets


def build_site(call: Location, targets_by_build: list[list[Location]]) -> dict[str, Any]:
    """Merge each build's targets into a truth row. If the call is external in one build, no edge is required."""
    source, token = call
    targets = [target for build_targets in targets_by_build for target in build_targets]
    spans = sorted({file.get_span(name) for file, name in targets})
    row = {
        "file": source.path,
        "first": source.find_first_line(token),
        "line": source.tokens[token].line,
        "name": source.get_text(token),
        "kind": "method" if source.get_text(token - 1) == "." else "function",
        "targets": spans if all(targets_by_build) else [],
    }
    if aliases := {file.get_text(name) for file, name in targets} - {source.get_text(token)}:
        row["aliases"] = sorted(aliases)
    if spans and not all(targets_by_build):
        row["neutral"] = spans
    return row


def build_truth(root: Path, indexes: list[bytes]) -> list[dict[str, Any]]:
    """`indexes` has one SCIP index for each build. Where the builds differ, either target is correct."""
    targets_by_call: dict[Location, list[list[Location]]] = defaultdict(list)
    for index in indexes:
        skipped_counts: Counter[str] = Counter()
        for call, targets in resolve_calls(root, index, skipped_counts):
            targets_by_call[call].append(targets)
        print(f"{root.name}: skipped calls: {dict(skipped_counts)}", file=sys.stderr)
    rows: dict[tuple[Any, ...], dict[str, Any]] = {}
    for row in map(build_site, targets_by_call, targets_by_call.values()):
        # An edge cannot distinguish two calls of one target on one line, so they are one site.
        key = (row["file"], row["line"], row["name"], *row["targets"], *row.get("neutral", []))
        merged_row = rows.setdefault(key, row)
        merged_row["first"] = min(merged_row["first"], row["first"])
    return [rows[key] for key in sorted(rows)]
