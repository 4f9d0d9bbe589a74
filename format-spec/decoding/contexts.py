"""Chains, and the contexts that are made of them."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from .file import MODULUS, Cursor, Json, Kind, Sections, numbered, require

Quantities = dict[str, int]

HISTOGRAM_BIT = 1 << 0

FIELD_NUMBERS = {name: number for number, name in enumerate("""
    AllocCount TotalAccessCount MinAccessCount MaxAccessCount TotalSize MinSize MaxSize
    AllocTimestamp DeallocTimestamp TotalLifetime MinLifetime MaxLifetime AllocCpuId DeallocCpuId
    NumMigratedCpu NumLifetimeOverlaps NumSameAllocCpu NumSameDeallocCpu DataTypeId
    TotalAccessDensity MinAccessDensity MaxAccessDensity TotalLifetimeAccessDensity
    MinLifetimeAccessDensity MaxLifetimeAccessDensity AccessHistogramSize
    PeakBytes LeakedBytes TemporaryCount Origin
""".split(), start=1)}


# "Chains and inlined frames"

class Frame(NamedTuple):
    guid: int
    line: int
    column: int
    inline: bool


Chain = list[Frame]


def read_chains(sections: Sections, guids: list[int]) -> list[Chain]:
    def frame(function: int, folded: int, column: int) -> Frame:
        line = folded // 2 if folded % 2 == 0 else 2**32 - (folded + 1) // 2
        return Frame(numbered(guids, function), line, column // 2, bool(column % 2))

    inlined = [frame(*row) for row in sections[Kind.INLINED].rows(3)]
    return [[*(numbered(inlined, first + depth) for depth in range(length - 1)), frame(*own)]
            if length else [] for *own, length, first in sections[Kind.CHAINS].rows(5)]


# "Stacks"

def read_stacks(block: Cursor, chains: list[Chain]) -> Iterator[list[Frame]]:
    """Gives the frames of each context of a batch, innermost first."""
    groups, dropped, added, numbers = columns = [block.column() for _ in range(4)]
    while groups.more():
        site, explicit = divmod(groups.varint(), 2)
        if explicit:
            groups.u64()  # The owner. Its ranges say the same.
        callers: list[int] = []
        for _ in range(groups.varint()):
            kept = len(callers) - dropped.varint()
            require(kept >= 0, "a context drops more callers than there are")
            callers = callers[:kept] + [numbers.varint() for _ in range(added.varint())]
            yield [frame for chain in [site, *reversed(callers)]
                   for frame in numbered(chains, chain)]
    require(not any(column.more() for column in columns), "a stack column has bytes to spare")


# "Counters"

def one(x: int) -> int:
    return x or 1


def scaled(x: int, factor: int, divisor: int) -> int:
    """x * factor / one(divisor), where the product wraps."""
    return x * factor % MODULUS // one(divisor)


Prediction = Callable[[Quantities], int] | None

CONTEXT_COLUMNS: dict[str, Prediction] = {
    "Mask": lambda q: q["UsualMask"],
    "AllocCount": None,
    "MeanSize": None,
    "TotalSize": lambda q: q["MeanSize"] * one(q["AllocCount"]),
    "MeanLifetime": None,
    "TotalLifetime": lambda q: q["MeanLifetime"] * one(q["AllocCount"]),
    "MeanDensity": None,
    "Density": lambda q: q["MeanDensity"] * one(q["AllocCount"]),
    "TotalLifetimeAccessDensity": lambda q: scaled(q["Density"], 1000, q["MeanLifetime"]),
}

DETAIL_COLUMNS: dict[str, Prediction] = {
    "MinSize": lambda q: q["MeanSize"],
    "MaxSize": lambda q: scaled(q["TotalSize"], 2, q["AllocCount"]) - q["MinSize"],
    "MinLifetime": lambda q: q["MeanLifetime"],
    "MaxLifetime": lambda q: scaled(q["TotalLifetime"], 2, q["AllocCount"]) - q["MinLifetime"],
    "TotalAccessDensity": lambda q: q["Density"],
    "TotalAccessCount":
        lambda q: (q["TotalAccessDensity"] * one(q["MeanSize"]) + 99) % MODULUS // 100,
    "MinAccessCount": lambda q: q["TotalAccessCount"] // one(q["AllocCount"]),
    "MaxAccessCount":
        lambda q: scaled(q["TotalAccessCount"], 2, q["AllocCount"]) - q["MinAccessCount"],
    "MinAccessDensity": lambda q: scaled(q["MinAccessCount"], 100, q["MinSize"]),
    "MaxAccessDensity": lambda q: scaled(q["MaxAccessCount"], 100, q["MaxSize"]),
    "MinLifetimeAccessDensity": lambda q: scaled(q["MinAccessDensity"], 1000, q["MinLifetime"]),
    "MaxLifetimeAccessDensity": lambda q: scaled(q["MaxAccessDensity"], 1000, q["MaxLifetime"]),
    "AllocTimestamp": None,
    "DeallocTimestamp": lambda q: q["AllocTimestamp"] + q["MeanLifetime"],
    "AllocCpuId": None,
    "DeallocCpuId": lambda q: q["AllocCpuId"],
    "NumMigratedCpu": None,
    "NumLifetimeOverlaps": None,
    "NumSameAllocCpu": lambda q: q["AllocCount"] - 1,
    "NumSameDeallocCpu": lambda q: q["NumSameAllocCpu"],
    "DataTypeId": None,
    "AccessHistogramSize": None,
    "HistogramBytes": None,
    "PeakBytes": None,
    "LeakedBytes": None,
    "TemporaryCount": None,
    "Origin": None,
}


def has_field(context: Quantities, field: str) -> bool:
    return bool(context["Mask"] >> FIELD_NUMBERS[field] & 1)


def quantity(context: Quantities, name: str, prediction: Prediction, stored: int) -> int:
    if name in FIELD_NUMBERS and not has_field(context, name):
        return 0
    if prediction is None:
        return stored
    difference = stored // 2 if stored % 2 == 0 else -((stored + 1) // 2)
    return (prediction(context) + difference) % MODULUS


def read_counters(block: Cursor, columns: dict[str, Prediction], batch: list[Quantities]) -> None:
    """Adds the quantities of the columns that end a block to each context of the batch."""
    for name, prediction in columns.items():
        column = block.column().varints() or [0] * len(batch)
        require(len(column) == len(batch), f"the column {name} does not fit its batch")
        for context, stored in zip(batch, column):
            context[name] = quantity(context, name, prediction, stored)
    require(not block.more(), "a block has bytes to spare")


# "Contexts and details", "Histograms"

def read_batch(block: Cursor, details: Cursor, detail_columns: dict[str, Prediction],
               chains: list[Chain], histograms: bytes) -> Iterator[Json]:
    usual_mask = block.varint()
    stacks = list(read_stacks(block, chains))
    batch = [{"UsualMask": usual_mask} for _ in stacks]
    read_counters(block, CONTEXT_COLUMNS, batch)
    next_histogram = Cursor(histograms, details.varint())
    read_counters(details, detail_columns, batch)
    for frames, context in zip(stacks, batch):
        fields = {field: context[field] for field in FIELD_NUMBERS if has_field(context, field)}
        entries = Cursor(next_histogram.take(context["HistogramBytes"])).varints()
        require(bool(entries) == bool(context["Mask"] & HISTOGRAM_BIT),
                "a histogram disagrees with its context's mask")
        yield {"frames": frames, **fields, **({"histogram": entries} if entries else {})}


def read_contexts(sections: Sections, starts: list[int], detail_columns: dict[str, Prediction],
                  chains: list[Chain]) -> list[Json]:
    count, blocks = sections[Kind.CONTEXTS].item_count, sections[Kind.CONTEXTS].blocks
    all_details = sections[Kind.DETAILS].blocks or [b""] * len(blocks)
    require(len(all_details) == len(blocks), "the details are not a block for each batch")
    histograms = sections[Kind.HISTOGRAMS].content()
    no_details = bytes(1 + len(detail_columns))  # The offset 0, and columns of size 0.
    contexts: list[Json] = []
    for block, details, bounds in zip(blocks, all_details, pairwise(starts)):
        first = len(contexts)
        contexts += read_batch(Cursor(block), Cursor(details or no_details), detail_columns, chains,
                               histograms)
        require((first, len(contexts)) == bounds, "a batch has the wrong size")
    require(len(contexts) == count, "contexts are missing")
    return contexts
