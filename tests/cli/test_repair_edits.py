"""After random edits, stock clang must give no allocation the opposite of its class."""

import copy
import random
from dataclasses import dataclass, field

import pytest

from hinting import HINTED_NEW, THINLTO_LINK_FLAGS, compile_with, mllvm, recorded_hints
from toolbox import DEBUG_FLAGS, build_profiled, heapdex, run, run_profiled

FUNCTIONS = 40
EDITS = ["insert", "delete", "swap", "rename", "indent", "remark"]
FORMS = ["new char[{size}]", "new char[{size} + zero]", "make{owner}({size})"]

HEAD = """#define APART __attribute__((noinline))
extern char *volatile kept;
extern volatile int zero;
void use(char *block);
void nap(char *block);
"""

MAIN = HEAD + """char *volatile kept;
volatile int zero;
APART void use(char *block) {
  for (int i = 0; i < 2000; i++)
    static_cast<volatile char *>(block)[256 + i % 64] = 1;
}
APART void nap(char *block) { kept = block; }
void run();
int main() { run(); }
"""


@dataclass
class Allocation:
    size: int  # no other has it
    is_cold: bool
    form: str
    indent: int = 2
    remarks: int = 0


@dataclass
class Function:
    number: int
    name: str
    body: list[Allocation] = field(default_factory=list)
    edits: list[str] = field(default_factory=list)
    has_busy_caller: bool = False


def allocation(dice, sizes, form=None):
    return Allocation(next(sizes), dice.random() < 0.5, form or dice.choice(FORMS))


def original(dice, sizes):
    functions = [Function(n, f"step{n}") for n in range(FUNCTIONS)]
    for function in functions:
        form = dice.choice([None, *FORMS])
        function.body = [allocation(dice, sizes, form) for _ in range(dice.randint(1, 4))]
        function.has_busy_caller = any(each.form == FORMS[2] and not each.is_cold
                                       for each in function.body)
    return functions


def edit(function, kind, dice, sizes):
    """A new caller of a function shares the hint that all of the old ones have, so a function
    gets one only if it has a busy caller."""
    body = function.body
    at, other = dice.randrange(len(body)), dice.randrange(len(body))
    function.edits.append(kind)
    if kind == "insert":
        form = dice.choice(FORMS if function.has_busy_caller else FORMS[:2])
        body.insert(dice.randint(0, len(body)), allocation(dice, sizes, form))
    elif kind == "delete" and len(body) > 1:
        del body[at]
    elif kind == "swap":
        body[at], body[other] = body[other], body[at]
    elif kind == "rename":
        function.name = f"stage{function.number}"
    elif kind == "indent":
        for each in body:
            each.indent += 2
    elif kind == "remark":
        body[at].remarks += 1


def text_of(function):
    lines = [f"APART char *make{function.number}(int size) {{ return new char[size]; }}",
             f"APART void {function.name}() {{"]
    for each in function.body:
        value = each.form.format(size=each.size, owner=function.number)
        lines += [f"  // about {each.size}"] * each.remarks
        lines.append(f"{' ' * each.indent}{'nap' if each.is_cold else 'use'}({value});")
    return "\n".join([*lines, f"  zero = {function.number} >> 8;", "}\n"])


def write(folder, functions):
    folder.mkdir()
    (folder / "main.cpp").write_text(MAIN)
    (folder / "steps.cpp").write_text(
        HEAD + "".join(map(text_of, functions)) + "void run() {\n" +
        "".join(f"  {function.name}();\n" for function in functions) + "}\n")
    return [folder / "main.cpp", folder / "steps.cpp"]


def profile(sources, output):
    binary = build_profiled(sources, sources[0].parent / "instrumented")
    heapdex("merge", run_profiled(binary, binary.parent / "raw"), "--binary", binary, "-o", output)
    return output


def hints_with(profdata, sources, allocator):
    folder = sources[0].parent
    compile_with(profdata, *mllvm("-memprof-ave-lifetime-cold-threshold=0"), "-flto=thin", "-c",
                 *sources, cwd=folder)
    run("clang++-22", *THINLTO_LINK_FLAGS, *folder.glob("*.o"), allocator, "-o", folder / "hinted")
    done = run(folder / "hinted")
    return recorded_hints(done.stdout + done.stderr)


def opposites(functions, hints, fresh):
    """Behind a function that also has other callers, "not cold" is what no hint comes to."""
    return [(function, each) for function in functions for each in function.body
            if {hints.get(each.size), fresh[each.size]} == {"cold", "not cold"}
            and (hints[each.size] == "cold" or each.form != FORMS[2])]


@pytest.fixture(scope="module")
def allocator(tmp_path_factory):
    output = tmp_path_factory.mktemp("allocator") / "hinted_new.o"
    run("clang++-22", "-O1", "-c", HINTED_NEW, "-o", output)
    return output


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
def test_no_edit_makes_a_hint_wrong(tmp_path, allocator, seed):
    dice, sizes = random.Random(seed), iter(range(1000, 10_000, 8))
    before = original(dice, sizes)
    after = copy.deepcopy(before)
    for function in after:
        for kind in dice.choices(EDITS, k=dice.randint(0, 3)):
            edit(function, kind, dice, sizes)
    old = profile(write(tmp_path / "a", before), tmp_path / "old.hdx")
    sources = write(tmp_path / "b", after)
    diff = run("diff", "-u", "a/steps.cpp", "b/steps.cpp", cwd=tmp_path, status=1).stdout
    run("clang++-22", *DEBUG_FLAGS, "-fno-optimize-sibling-calls", *sources, "-o", tmp_path / "new")
    fresh = hints_with(profile(sources, tmp_path / "fresh.profdata"), sources, allocator)
    assert all((fresh[each.size] == "cold") == each.is_cold for f in after for each in f.body)

    def repaired(*flags, **options):
        output = tmp_path / "repaired.profdata"
        heapdex("repair", old, "--against", tmp_path / "new", "--cold-lifetime", "0", *flags,
                "-o", output, **options)
        return hints_with(output, sources, allocator)

    known = {each.size for function in before for each in function.body}
    cold = {size for size in known if fresh.get(size) == "cold"}
    hints = repaired("--diff", "-", input=diff)
    assert opposites(after, hints, fresh) == []
    assert {size for size in known if hints.get(size) == "cold"} == cold

    # Only the diff tells a call that took another's place from that one, if no size does.
    hints = repaired()
    telling = [function for function in after if not {"insert", "delete"} <= set(function.edits)]
    assert opposites(telling, hints, fresh) == []
    assert sum(hints.get(size) == "cold" for size in cold) > len(cold) / 3
