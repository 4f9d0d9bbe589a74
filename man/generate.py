"""Writes the man pages, taking options from --help and the API from the headers, so that neither
can drift.

usage: generate.py HEADER-FOLDER PROGRAM-FOLDER OUTPUT-FOLDER VERSION
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

TEMPLATES = Path(__file__).parent

# An option of --help, and its text, which may begin on the next line and go on for several.
OPTION = re.compile(r"^ {1,8}(-\S+(?: \S+)*)((?:  +.*)?(?:\n {9,}.*)*)", re.M)
COMMAND = re.compile(r"^  ([a-z]+) ", re.M)

# In a header: a comment in the first column, or a run of code up to a blank line.
PIECE = re.compile(r"^/\*(?P<comment>.*?)\*/$|^(?P<code>\S.*?)(?=\n\n\S|\n/\*|\n*\Z)", re.M | re.S)
SCAFFOLDING = re.compile(
    r'^#if.*?^#endif$|^#include.*?$|^#define HEAPDEX_\w+_H$|^#endif$|HDX_API ', re.M | re.S)
FUNCTION = re.compile(r"^(?:extern )?HDX_API [^(;]*?(\w+)[(;]", re.M)


def escape(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-")
    return re.sub(r"^(?=[.'])", r"\\&", text, flags=re.M)


def prose(text: str) -> Iterator[str]:
    for paragraph in text.strip().split("\n\n"):
        yield ".PP"
        yield re.sub(r"`(.*?)`", r"\\fI\1\\fP", escape(" ".join(paragraph.split())))


def verbatim(text: str) -> list[str]:
    return [".PP", ".EX", escape(text), ".EE"]


def help_of(*command: str | Path) -> str:
    return subprocess.run([*command, "--help"], check=True, capture_output=True, text=True).stdout


def options(text: str) -> Iterator[str]:
    for flags, meaning in OPTION.findall(text):
        yield from (".TP", rf"\fB{escape(flags)}\fP", escape(" ".join(meaning.split())))


def commands(program: Path) -> Iterator[str]:
    for name in COMMAND.findall(help_of(program)):
        text = help_of(program, name)
        usage, summary = text.split("\n\n")[:2]
        yield ".SS " + escape(usage.removeprefix("usage: "))
        yield from prose(summary)
        yield from options(text)


def declarations(header: str) -> Iterator[str]:
    """Each comment as prose and each declaration as it stands."""
    unguarded = re.sub(r"^#ifndef HEAPDEX_\w+_H$", "", header, flags=re.M)
    aligned = re.sub(r"^HDX_API [^;]*;", lambda api: api[0].replace("\n" + 8 * " ", "\n"),
                     unguarded, flags=re.M)
    for piece in PIECE.finditer(SCAFFOLDING.sub("", aligned)):
        yield from prose(piece["comment"]) if piece["comment"] else verbatim(piece["code"])


class Manual:
    def __init__(self, folder: Path, version: str) -> None:
        self.folder = folder
        self.version = version

    def write(self, name: str, section: int, text: str) -> None:
        path = self.folder / f"man{section}" / f"{name}.{section}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def fill(self, template: str, page: str, section: int, **parts: str) -> None:
        text = (TEMPLATES / f"{template}.{section}.in").read_text()
        text = re.sub(r"@(\w+)@", lambda slot: parts[slot[1]], text)
        text = re.sub(r"^(\.S[HS] .*\n)\.PP\n", r"\1", text, flags=re.M)
        title = f'.TH {page.upper()} {section} "" "heapdex {self.version}" "heapdex manual"\n'
        self.write(page, section, title + text)

    def add_header(self, header: Path) -> str:
        """Writes the header's page, and a pointer to it for each function. Gives its name."""
        page, text = f"heapdex-{header.stem}", header.read_text()
        self.fill("header", page, 3, PAGE=escape(page), HEADER=header.name,
                  DECLARATIONS="\n".join(declarations(text)))
        for function in FUNCTION.findall(text):
            self.write(function, 3, f".so man3/{page}.3\n")
        return page


def main(headers: str, programs: str, output: str, version: str) -> None:
    manual = Manual(Path(output), version)
    manual.fill("heapdex", "heapdex", 1, COMMANDS="\n".join(commands(Path(programs, "heapdex"))))
    manual.fill("profdata-merge", "profdata-merge", 1,
                COMMANDS="\n".join(commands(Path(programs, "profdata-merge"))))
    cluster = "heapdex-cluster-merge"
    manual.fill(cluster, cluster, 1,
                OPTIONS="\n".join(options(help_of(sys.executable, Path(programs, cluster)))))
    pages = [manual.add_header(header) for header in sorted(Path(headers).glob("*.h"))
             if header.stem != "heapdex"]
    manual.fill("heapdex", "heapdex", 3,
                PAGES="\n".join(f".BR {escape(page)} (3)," for page in pages))


if __name__ == "__main__":
    main(*sys.argv[1:])
