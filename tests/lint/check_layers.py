"""Checks the C source's includes against the layers, and that no type name is defined twice.

Prints each problem as FILE:LINE: MESSAGE, and exits with 1 if there is any. The layers are
described in docs/architecture.md.
"""

import argparse
import posixpath
import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

# The other directories that each one may include.
MAY_INCLUDE = {
    "tools": ["adapters", "client", "server", "comm", "store", "config", "common"],
    "adapters": ["client", "server", "comm", "store", "config", "common"],
    "client": ["server", "comm", "store", "config", "common"],
    "server": ["comm", "store", "common"],
    "comm": ["common"],
    "store": ["common"],
    "config": ["common"],
    "common": [],
}
CHOOSES_THE_ADAPTER = "client/choose_adapter.c"
WITHOUT_MPI = ["common", "store", "config"]

# The build puts these on the include path under their bare names.
PUBLIC_HEADERS = {"cairn.h": "client/cairn.h", "cairn_types.h": "common/cairn_types.h"}

COMMENT_OR_LITERAL = r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
INCLUDE = r'^[ \t]*#[ \t]*include[ \t]*([<"])([^>"\n]+)'
DIRECTIVE = r"^[ \t]*#(?:\\\n|[^\n])*"
ATTRIBUTES = ("__attribute__", "_Alignas")
TAG_KEYWORDS = ("struct", "union", "enum")
CLOSING = {"(": ")", "[": "]", "{": "}"}


class Place(NamedTuple):
    path: str
    line: int

    def __str__(self):
        return f"{self.path}:{self.line}"


class Token(NamedTuple):
    text: str
    place: Place


def layer_of(path):
    return path.partition("/")[0]


def blank(match):
    """Keeps the line breaks, so that line numbers stay right."""
    return " " + "\n" * match[0].count("\n")


def without_comments(text):
    return re.sub(
        COMMENT_OR_LITERAL, lambda m: blank(m) if m[0][0] == "/" else m[0], text, flags=re.S
    )


def read_sources(root):
    """The text of each C file in the layers, by its path from the root."""
    paths = [path for layer in MAY_INCLUDE for path in (root / layer).rglob("*.[ch]")]
    return {
        path.relative_to(root).as_posix(): without_comments(path.read_text(encoding="utf-8"))
        for path in sorted(paths)
    }


def resolve(root, includer, name, quoted):
    """The path from the root of the file that an include names, or None for a system header."""
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(includer), name))
    if quoted and (root / beside).is_file():
        return beside
    path = posixpath.normpath(PUBLIC_HEADERS.get(name, name))
    return path if layer_of(path) in MAY_INCLUDE or (root / path).is_file() else None


def includes_of(root, path, text):
    """Yields the place and the target of each include of a project file or of mpi.h."""
    for match in re.finditer(INCLUDE, text, re.M):
        name = match[2]
        target = name if name == "mpi.h" else resolve(root, path, name, match[1] == '"')
        if target:
            yield Place(path, text.count("\n", 0, match.start()) + 1), target


def layer_problem(path, target):
    """Why the file may not include the target, or None if it may."""
    layer, other = layer_of(path), layer_of(target)
    if target == "mpi.h" or other == layer or other in MAY_INCLUDE[layer]:
        return None
    if other == "adapters":
        if path == CHOOSES_THE_ADAPTER:
            return None
        return f"includes {target}, but below adapters/ only {CHOOSES_THE_ADAPTER} may do that"
    allowed = ", ".join(f"{name}/" for name in [layer, *MAY_INCLUDE[layer]])
    return f"includes {target}, but {layer}/ may include only {allowed}"


def route_to_mpi(target, includes, seen):
    """The chain of headers from the target to mpi.h, or None if there is none."""
    if target == "mpi.h":
        return [target]
    seen.add(target)
    for _, header in includes.get(target, []):
        if header not in seen and (route := route_to_mpi(header, includes, seen)):
            return [target, *route]
    return None


def include_problems(root, sources):
    includes = {path: list(includes_of(root, path, text)) for path, text in sources.items()}
    for path, found in includes.items():
        layer = layer_of(path)
        for place, target in found:
            if problem := layer_problem(path, target):
                yield place, problem
            if layer in WITHOUT_MPI and (route := route_to_mpi(target, includes, {path})):
                yield place, f"includes {' -> '.join(route)}, but {layer}/ may not use MPI"


def tokens_of(path, text):
    """The words and punctuation of the code, without literals and preprocessor lines."""
    text = re.sub(COMMENT_OR_LITERAL, blank, text, flags=re.S)
    text = re.sub(DIRECTIVE, blank, text, flags=re.M)
    return [
        Token(word, Place(path, number))
        for number, line in enumerate(text.split("\n"), 1)
        for word in re.findall(r"\w+|\S", line)
    ]


def after_brackets(tokens, start):
    """The index just past the bracket that closes the one at `start`."""
    opening, depth = tokens[start].text, 0
    for index in range(start, len(tokens)):
        depth += (tokens[index].text == opening) - (tokens[index].text == CLOSING[opening])
        if depth == 0:
            return index + 1
    return len(tokens)


def declarators(tokens, index):
    """Splits the typedef at `index` at its commas, leaving out all that cannot be a new name.

    Bodies, array lengths, attributes and parameter lists go. The parentheses of `(*name)` do not
    hide it. The new name is then the last word of each part.
    """
    parts = [[]]
    while index < len(tokens) - 1 and tokens[index].text != ";":
        text, following = tokens[index].text, tokens[index + 1].text
        if text in ATTRIBUTES:
            index = after_brackets(tokens, index + 1)
        elif text in CLOSING and (text, following) != ("(", "*"):
            index = after_brackets(tokens, index)
        else:
            if text == ",":
                parts.append([])
            elif text.isidentifier():
                parts[-1].append(tokens[index])
            index += 1
    return [part for part in parts if part]


def type_definitions(sources):
    """For each typedef name, the places that define it.

    `typedef struct x x;` only announces a type. It is defined wherever `struct x` has a body.
    """
    places, announced, bodies = defaultdict(set), {}, defaultdict(set)
    for path, text in sources.items():
        tokens = tokens_of(path, text)
        words = [token.text for token in tokens]
        for index, word in enumerate(words[:-2]):
            if word in TAG_KEYWORDS and words[index + 2] == "{":
                bodies[words[index + 1]].add(tokens[index].place)
            if word != "typedef":
                continue
            for *_, name in declarators(tokens, index):
                if words[index + 1] in TAG_KEYWORDS and words[index + 2] == name.text:
                    announced.setdefault(name.text, name.place)
                else:
                    places[name.text].add(name.place)
    for name, place in announced.items():
        places[name] |= bodies[name] or {place}
    return places


def type_problems(sources):
    for name, places in type_definitions(sources).items():
        first, *others = sorted(places)
        for place in others:
            yield place, f'the type "{name}" is also defined at {first}; rename one of them'


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    project = Path(__file__).resolve().parents[2]
    parser.add_argument("root", nargs="?", type=Path, default=project, help="the source tree")
    root = parser.parse_args().root
    sources = read_sources(root)
    if not sources:
        parser.error(f"{root} has no C files in {', '.join(MAY_INCLUDE)}")
    problems = sorted([*include_problems(root, sources), *type_problems(sources)])
    for place, message in problems:
        print(f"{place}: {message}")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
