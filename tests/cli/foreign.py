"""Instrumented programs for other systems. They are linked without a C library, and cannot run."""

from toolbox import run

SOURCE = """
int __llvm_profile_runtime;
int other(void) { return 2; }
int start(int x) { return x > 3 ? x / 7 : 1; }
"""

# What LLVM's runtime puts around its sections in PE.
MARKERS = "".join(f'__attribute__((section(".lprf{kind}${end}"))) {type} {kind}{end} = 0;\n'
                  for kind, type in (("c", "char"), ("n", "const char")) for end in "AZ")

ELF = ["ld.lld-22", "-e", "start", "--build-id=sha1", "-o", "program"]
PE = ["lld-link-22", "/entry:start", "/subsystem:console", "/build-id", "/opt:noref",
      "/nodefaultlib", "/out:program"]
MACHO = ["ld64.lld-22", "-e", "_start", "-platform_version", "macos", "13", "13", "-o", "program"]
LINKERS = {"x86_64-linux": ELF, "i386-linux": ELF, "powerpc64-linux": ELF, "powerpc-linux": ELF,
           "x86_64-windows-msvc": PE, "i386-windows-msvc": PE,
           "arm64-apple-macos13": [*MACHO, "-arch", "arm64"],
           "x86_64-apple-macos13": [*MACHO, "-arch", "x86_64"]}


def link(target, folder, *flags, linker_flags=()):
    (folder / "a.c").write_text(SOURCE + (MARKERS if "windows" in target else ""))
    run("clang-22", f"--target={target}", "-O1", "-fprofile-instr-generate", *flags, "-c", "a.c",
        "-o", "a.o", cwd=folder)
    run(*LINKERS[target], *linker_flags, "a.o", cwd=folder)
    return folder / "program"
