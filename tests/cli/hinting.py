"""What the tests of hints share: the plugin, the example program, and profiles written as YAML."""

import re

import pytest

from toolbox import BUILD, DEBUG_FLAGS, ROOT, SANITIZED, run

DEMO = ROOT / "examples" / "demo"
HINTED_NEW = ROOT / "tests" / "programs" / "hinted_new.cpp"

needs_plugin = pytest.mark.skipif(SANITIZED, reason="clang cannot load instrumented code")

THINLTO_LINK_FLAGS = [
    "-O2", "-flto=thin", "-fuse-ld=lld", "-Wl,-mllvm,-enable-memprof-context-disambiguation",
    "-Wl,-mllvm,-optimize-hot-cold-new", "-Wl,-mllvm,-supports-hot-cold-new",
]

# By size, as the comments in examples/demo/server.cpp tell them.
DEMO_HINTS = {4096: "cold", 1 << 20: "cold", 64: "not cold", 256: "not cold"}

# (TotalLifetime, TotalLifetimeAccessDensity) of one allocation, at clang's default thresholds.
CLASSES = {"cold": (300_000, 1), "notcold": (1, 1000), "hot": (1, 1_000_000)}


def plugin(llvm=22):
    name = "heapdex-clang.so" if llvm == 22 else f"heapdex-clang-{llvm}.so"
    return BUILD / "lib" / "heapdex" / name


def mllvm(*options):
    return [word for option in options for word in ("-mllvm", option)]


def compile_with(profile, *arguments, llvm=22, debug=DEBUG_FLAGS, **options):
    """Run clang++ with a profile: through the plugin if that is an .hdx file."""
    flag = f"-fmemory-profile-use={profile}"
    if profile.suffix == ".hdx":
        flag = f"-fpass-plugin={plugin(llvm)}"
    return run(f"clang++-{llvm}", *debug, flag, *arguments, env={"HEAPDEX_PROFILE": profile},
               **options)


def recorded_hints(output):
    """{size: hint} from what hinted_new.cpp prints."""
    lines = re.findall(r"^ *\d+ x +(\d+) bytes: (.+)$", output, re.MULTILINE)
    assert len(lines) == len(dict(lines)), output
    return {int(size): hint for size, hint in lines}


def yaml_frames(frames):
    """A frame is (function, line offset, column, is inline)."""
    return "[" + ", ".join(
        f"{{Function: {name}, LineOffset: {line}, Column: {column}, "
        f"IsInlineFrame: {str(is_inline).lower()}}}"
        for name, line, column, is_inline in frames) + "]"


def site_of(stack):
    """The frames up to the first that is not inline."""
    return stack[:1 + [frame[3] for frame in stack].index(False)]


def write_profile(path, contexts):
    """Write (stack, class, size) triples as the records that a profiler would make of them."""
    allocs, calls = {}, {}
    for stack, hotness, size in contexts:
        lifetime, density = CLASSES[hotness]
        for name, *_ in site_of(stack):
            allocs.setdefault(name, []).append(
                f"{{Callstack: {yaml_frames(stack)}, MemInfoBlock: {{AllocCount: 1, "
                f"TotalSize: {size}, TotalLifetime: {lifetime}, "
                f"TotalLifetimeAccessDensity: {density}}}}}")
        for frame in stack[1:]:
            calls.setdefault(frame[0], set()).add(f"{{Frames: {yaml_frames([frame])}}}")
    path.write_text("---\nHeapProfileRecords:\n" + "".join(
        f"  - GUID: {name}\n    AllocSites: [{', '.join(allocs.get(name, []))}]\n"
        f"    CallSites: [{', '.join(sorted(calls.get(name, [])))}]\n"
        for name in sorted({*allocs, *calls})))
    return path
