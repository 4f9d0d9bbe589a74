"""Sample profiles for tests: real ones, random ones, and what LLVM makes of them."""

import random
import re

import zstandard
from toolbox import BUILD, ROOT, run

FOLDER = ROOT / "tests" / "profiles" / "samples"
REAL = ["autofdo", "csspgo-contexts", "csspgo-default"]  # from llvm-profgen, of work.cpp
OURS, THEIRS = BUILD / "bin" / "profdata-merge", "llvm-profdata-22"
FLAVOURS = ["plain", "probes", "contexts"]

NAMES = [*(f"_Z{len(word)}{word}v" for word in "read parse sort hash emit scan fold".split()),
         "main", "f", "f.cold", "std::vector<int, a>::at", '"quoted\\"',
         *(f"g{number}" for number in range(25))]

# Everything that the formats can hold beside contexts.
EVERYTHING = """\
main:1000:5
 1: 10 parse:9 fail:1
 1: vtables _ZTV4File:9 _ZTV4Pipe:1\x20
 4.2: 5
 3: read:100
  1: 100
  !CFGChecksum: 77
 !CFGChecksum: 12
 !Attributes: 2
_ZL4leafv.__uniq.123:10:1
 1: 10
 !CFGChecksum: 3
"""


def real(name, folder):
    path = folder / f"{name}.afdo"
    path.write_bytes(zstandard.decompress((FOLDER / f"{name}.afdo.zst").read_bytes()))
    return path


def _place(chance):
    return f"{chance.choice([0, 1, 2, 3, 5, 300])}{chance.choice(['', '', '.1', '.258', '.70000'])}"


def _count(chance):
    return chance.choice([0, 1, 7, 7, int(10 ** chance.uniform(0, 9))])


def _body(chance, name, depth, flavour):
    indent = " " * depth
    for _ in range(chance.randrange(5)):
        targets = chance.sample(NAMES, chance.choice([0, 0, 1, 3]))
        yield f"{indent}{_place(chance)}: {_count(chance)}" + "".join(
            f" {target}:{_count(chance)}" for target in targets)
    for _ in range(chance.randrange(4) if depth < 4 and flavour != "contexts" else 0):
        callee = chance.choice(NAMES[:6])
        yield f"{indent}{_place(chance)}: {callee}:{_count(chance)}"
        yield from _body(chance, callee, depth + 1, flavour)
    if flavour != "plain":
        yield f"{indent}!CFGChecksum: {1000 + NAMES.index(name)}"


def random_text(seed, flavour="plain"):
    """In no order, and with functions, lines and calls that come more than once."""
    chance, lines = random.Random(seed), []
    for _ in range(chance.randrange(10, 50)):
        name = heading = chance.choice(NAMES[:5] if flavour == "contexts" else NAMES)
        if flavour == "contexts":
            callers = [f"{chance.choice(NAMES[:3])}:{chance.choice(['1', '2.1'])}"
                       for _ in range(chance.randrange(4))]
            heading = f"[{' @ '.join([*callers, name])}]"
        lines += [f"{heading}:{_count(chance)}:{_count(chance)}", *_body(chance, name, 1, flavour)]
    return "".join(f"{line}\n" for line in lines)


def write(path, text):
    path.write_text(text)
    return path


def merge(program, output, *arguments, **options):
    """Gives `output`."""
    run(program, "merge", "--sample", *arguments, "-o", output, **options)
    return output


def text_of(path):
    """As LLVM reads it."""
    return run(THEIRS, "merge", "--sample", "--text", path).stdout


def section_flags(path):
    listing = run(THEIRS, "show", "--sample", "--show-sec-info-only", path).stdout
    return re.findall(r"^(\w+) - .*Flags: (.*)", listing, re.MULTILINE)


def view(path):
    """All that LLVM reads in a file."""
    summary = run(THEIRS, "show", "--sample", "--function=none", "--detailed-summary", path).stdout
    return text_of(path), summary, section_flags(path)
