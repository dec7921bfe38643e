"""check_layers.py passes small good trees, and names the file and line in small bad ones."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).with_name("check_layers.py")
LAYERS = "tools adapters client server comm store config common".split()


def check(files):
    """Writes the files into the working directory, and gives the lines that the script prints."""
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text + "\n")
    done = subprocess.run([sys.executable, SCRIPT, "."], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1 if done.stdout else 0, "")
    return done.stdout.splitlines()


def places(files):
    return [line.partition(": ")[0] for line in check(files)]


def test_of_all_pairs_of_layers_just_those_against_the_order_are_refused():
    height = dict(tools=5, adapters=4, client=3, server=2, comm=1, store=1, config=2, common=0)
    files, refused = {}, []
    for layer in LAYERS:
        files[f"{layer}/a.c"] = "\n".join(f'#include "{other}/a.h"' for other in LAYERS)
        for line, other in enumerate(LAYERS, 1):
            below = other == "common" if layer == "config" else height[other] < height[layer]
            if other != layer and not below:
                refused.append(f"{layer}/a.c:{line}")
    assert places(files) == sorted(refused)


@pytest.mark.parametrize(
    "include",
    ['#include "../../client/a.h"', "  #  include <client/a.h>", "#include <cairn.h>"]
    + ['#include "store/../client/a.h"', '#include "tests/a.h"'],
)
def test_an_include_is_refused_however_it_is_spelt(include):
    files = {"client/a.h": "", "tests/a.h": "", "store/sets/b.c": f"/* one\n * two */\n{include}"}
    assert places(files) == ["store/sets/b.c:3"]


def test_comments_system_headers_and_neighbours_are_no_problem():
    text = '/*\n#include "client/a.h"\n*/\n// #include <mpi.h>\n#include <sys/stat.h>\n'
    assert check({"store/a.c": text + '#include "b.h"', "store/b.h": ""}) == []


def test_only_one_file_of_the_core_may_include_an_adapter():
    names = "client/choose_adapter.c", "client/choose_adapter.h", "server/choose_adapter.c"
    found = places(dict.fromkeys(names, '#include "adapters/mapl/mapl.h"'))
    assert found == ["client/choose_adapter.h:1", "server/choose_adapter.c:1"]
    assert places({names[0]: '#include "tools/a.h"'})[0] == "client/choose_adapter.c:1"


def test_mpi_is_refused_in_just_three_directories():
    found = places({f"{layer}/a.c": "#include <mpi.h>" for layer in LAYERS})
    assert found == ["common/a.c:1", "config/a.c:1", "store/a.c:1"]


def test_mpi_is_found_through_other_headers_even_if_they_form_a_cycle():
    files = {
        "store/a.c": '\n#include "common/b.h"',
        "common/b.h": '#include "common/c.h"',
        "common/c.h": '#include "common/b.h"\n#include "mpi.h"',
    }
    assert check(files)[-1].startswith("store/a.c:2: includes common/b.h -> common/c.h -> mpi.h")


@pytest.mark.parametrize(
    "definition",
    [
        "typedef int piece;",
        "typedef struct { int a, b; struct { char c; } d; } piece;",
        "typedef struct piece { int a; } piece;",
        "typedef struct piece piece; struct piece { int a; };",
        "typedef struct other *piece;",
        "typedef enum { A = ';', B } piece;",
        "typedef int piece(const char *text, int size);",
        "typedef size_t (*piece)(void (*callback)(int), int size);",
        "typedef char piece[SIZE];",
        "typedef int piece __attribute__((vector_size(BYTES)));",
        "void f(void) { typedef int piece; }",
    ],
)
def test_a_type_name_may_be_defined_once_but_not_twice(definition):
    assert check({"common/a.c": definition}) == []
    (line,) = check({"tools/b.c": f"\n{definition}"})
    assert line.startswith('tools/b.c:2: the type "piece" is also defined at common/a.c:1')


def test_each_name_of_a_typedef_with_several_counts():
    files = {"common/a.c": "typedef int x, *y;", "store/b.c": "typedef char x;\ntypedef char y;"}
    assert places(files) == ["store/b.c:1", "store/b.c:2"]


@pytest.mark.parametrize("body", ["struct x { int a; };", "typedef struct x { int a; } x;", ""])
def test_forward_declarations_and_their_definition_are_one_type(body):
    forward = "typedef struct x x;"
    assert check({"store/a.h": forward, "store/b.h": forward, "store/a.c": body}) == []


def test_a_forward_declaration_does_not_excuse_another_type_of_its_name():
    files = {"store/a.h": "typedef struct x x;", "tools/b.c": "typedef struct { int a; } x;"}
    assert places(files) == ["tools/b.c:1"]


def test_types_in_tests_examples_comments_and_strings_do_not_count():
    files = dict.fromkeys(["common/a.c", "tests/a.c", "examples/a.c"], "typedef int x;")
    assert check(files | {"store/a.c": '/* typedef int x; */ char *s = "typedef int x;";'}) == []
