"""Seeded random profiles of counters, as text and as raw files."""

import random
from dataclasses import dataclass

import profraw


@dataclass(frozen=True)
class Shape:
    name: str
    hash: int
    counters: int
    bitmap: int
    call_sites: int
    size_sites: int


def program(chance, size, is_ir):
    """Some names have several hashes. Front-end hashes are small, long, or as if cut."""
    def shape(name):
        bits = chance.choice([60] if is_ir else [12, 60, 64])
        return Shape(name, chance.getrandbits(bits), chance.choice([1, 1, 2, 5, 40]),
                     0 if is_ir else chance.choice([0, 0, 0, 1, 9]),
                     chance.choice([0, 0, 1, 3]), chance.choice([0, 0, 2]) if is_ir else 0)
    names = [f"{chance.choice(['', 'a.c;', '_Z'])}f{number}" for number in range(size)]
    return [shape(name) for name in names + chance.sample(names, size // 8)]


def count(chance):
    return chance.getrandbits(chance.choice([0, 1, 8, 40]))


def site(chance, choices):
    return {value: 1 + count(chance)
            for value in chance.sample(choices, chance.randrange(min(len(choices), 6)))}


def text_of(chance, shapes, is_ir):
    """A target is a function of the same file, since LLVM has no other way to know its name. And
    LLVM gives a record without a bitmap that of the record before, so those come first."""
    names = sorted({shape.name for shape in shapes})
    lines = [":ir"] if is_ir else []
    for shape in sorted(shapes, key=lambda shape: shape.bitmap > 0):
        lines += [shape.name, shape.hash, shape.counters]
        lines += [count(chance) for _ in range(shape.counters)]
        if shape.bitmap:
            lines += [f"${shape.bitmap}", *map(hex, chance.randbytes(shape.bitmap))]
        kinds = [(kind, sites, choices) for kind, sites, choices
                 in [(0, shape.call_sites, names[:9]), (1, shape.size_sites, range(20))] if sites]
        lines += [len(kinds)] if kinds else []
        for kind, sites, choices in kinds:
            lines += [kind, sites]
            for _ in range(sites):
                values = site(chance, choices)
                lines += [len(values), *(f"{value}:{times}" for value, times in values.items())]
        lines.append("")
    return "".join(f"{line}\n" for line in lines).encode()


def raw_of(chance, shapes, is_ir):
    targets = list({shape.name: number for number, shape in enumerate(shapes)}.values())
    functions = [profraw.Function(
        shape.name, shape.hash, [count(chance) for _ in range(shape.counters)],
        chance.randbytes(shape.bitmap),
        [site(chance, targets) for _ in range(shape.call_sites)]) for shape in shapes]
    return profraw.profile(functions, order=chance.choice("<>"), pointer=chance.choice("QI"),
                           kind=profraw.IR if is_ir else 0)


def random_inputs(seed, folder, files=6, size=40):
    """Text and raw files of programs that share their functions, and are of very unlike sizes."""
    chance = random.Random(seed)
    is_ir = seed % 2 == 0
    shapes = program(chance, size, is_ir)
    paths = [folder / f"input{number}" for number in range(files)]
    for path in paths:
        chosen = chance.sample(shapes, chance.choice([1, 3, size // 2, size]))
        plain = [shape for shape in chosen if not shape.size_sites]
        is_raw = plain and chance.random() < 0.5
        path.write_bytes(raw_of(chance, plain, is_ir) if is_raw else text_of(chance, chosen, is_ir))
    return paths
