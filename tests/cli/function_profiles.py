"""Counters and samples whose content is known, for the tests of their reports."""

import re

from toolbox import run

PARSE, RENDER = "_ZN3app6Parser5parseEv", "_ZN3app6renderIiEEvT_"

# (symbol, hash): counters. The first function has an indirect call.
SHOP = {(PARSE, 11): [100, 900000, 0], (RENDER, 22): [5000, 40000], ("util.c;helper", 33): [2000],
        ("rare", 44): [1], ("unused", 55): [0, 0]}
SHOP_CALLS = {PARSE: {RENDER: 90, "util.c;helper": 10}}
SHOP_TOTAL = sum(map(sum, SHOP.values()))

SAMPLES = f"""main:10000:1
 1: 500
 2: 1500 {RENDER}:1400 helper:100
 3: {PARSE}:8000
  1: 6000
  2: helper:2000
   1: 2000
{RENDER}:3000:1400
 1: 2999
 2: 1 helper:1
helper:1000:100
 1: 1000
"""


def write(path, text):
    path.write_text(text)
    return path


def counters(path, functions, calls=None, head=":ir\n:entry_first\n"):
    """An indexed file from LLVM's tool."""
    text = head
    for (symbol, number), counts in functions.items():
        text += "\n".join(map(str, [symbol, number, len(counts), *counts])) + "\n"
        if targets := (calls or {}).get(symbol):
            text += f"1\n0\n1\n{len(targets)}\n" + "".join(f"{k}:{v}\n" for k, v in targets.items())
        text += "\n"
    run("llvm-profdata-22", "merge", write(path.with_suffix(".proftext"), text), "-o", path)
    return path


def random_counters(rng):
    """Profiles from one generator share most names, and some hashes and lengths."""
    return {(f"f{number}", rng.choice([1, 1, 1, 1, 2, 3]) + copy * 2):
            [rng.getrandbits(rng.randrange(1, 30)) * (rng.random() < 0.7)
             for _ in range(1 + number % 5 + (rng.random() < 0.05))]
            for number in rng.sample(range(300), rng.randrange(100, 290))
            for copy in range(1 + (number % 17 == 0))}


def random_samples(rng):
    """(text, {stack: its own samples})"""
    stacks = {}

    def body(stack):
        indent = " " * len(stack)
        counts = [rng.getrandbits(rng.randrange(1, 20)) + 1 for _ in range(rng.randrange(1, 4))]
        stacks[stack] = total = sum(counts)
        text = "".join(f"{indent}{line}: {count}\n" for line, count in enumerate(counts, start=1))
        for callee in rng.sample(range(6), rng.randrange(3) if len(stack) < 4 else 0):
            inner, lines = body((*stack, f"g{callee}"))
            text += f"{indent}{10 + callee}: g{callee}:{inner}\n{lines}"
            total += inner
        return total, text

    text = ""
    for number in rng.sample(range(40), 30):
        total, lines = body((f"f{number}",))
        text += f"f{number}:{total}:{rng.randrange(9)}\n{lines}"
    return text, stacks


def llvm_thresholds(path, *flags):
    """(hot, cold), from the cut-offs that clang takes by default."""
    summary = run("llvm-profdata-22", "show", "--detailed-summary", *flags, path).stdout
    least = {share: int(count) for count, share in
             re.findall(r"with count >= (\d+) account for ([\d.]+)", summary)}
    return least["99"], least["99.9999"]


def llvm_similarity(*arguments):
    text = run("llvm-profdata-22", "overlap", *arguments).stdout
    return float(re.search(r"(?:Edge profile overlap|program profile similarity): ([\d.]+)%",
                           text)[1]) / 100
