"""A program of several files, before and after seeded edits. Each of its features allocates in one
place for two callers: 1000 + N bytes that are cold, and 100 + N that are busy."""

import random

FEATURES = 7
EDITS = ["lines", "columns", "parameters", "name", "namespace", "file", "pointer"]
HINTS = {size + n: hint for n in range(FEATURES)
         for size, hint in ((1000, "cold"), (100, "not cold"))}

COMMON = """#include <cstddef>
#define APART __attribute__((noinline))
extern char *volatile kept[64];
void use(char *block, size_t size);
void pause_for(int units);
"""

MAIN = """#include "common.h"
#include <unistd.h>
char *volatile kept[64];
APART void use(char *block, size_t size) {
  for (int i = 0; i < 1000; i++)
    static_cast<volatile char *>(block)[i % size] = 1;
  delete[] block;
}
APART void pause_for(int units) { usleep(units * 1000); }
int main(int count, char **) {
CALLS
  pause_for(count > 1 ? 1100 : 0);
}
"""


def feature(n, edit, dice):
    """{file: text} of one feature; `edit` may be None."""
    def gap():
        return "  // a remark\n" * dice.randint(1, 4) if edit in ("lines", "pointer") else ""

    indent = " " * dice.randint(3, 9) if edit == "columns" else "  "
    name = f"obtain{n}" if edit == "name" else f"make{n}"
    more, given = (", int units", ", 0") if edit == "parameters" else ("", "")
    head = f"char *{name}(size_t size{more})"
    body = f"{head} {{\n{gap()}{indent}pause_for(0);\n{gap()}{indent}return new char[size];\n}}"
    if edit == "namespace":
        declared, defined = f"namespace deep {{ {head}; }}", f"namespace deep {{\nAPART {body}\n}}"
        name = "deep::" + name
    else:
        declared, defined = head + ";", "APART " + body
    routes = (f"APART void keep{n}() {{\n{gap()}{indent}kept[{n}] = {name}({1000 + n}{given});\n"
              f"}}\nAPART void serve{n}() {{\n{gap()}{indent}char *block =\n"
              f"{indent}    {name}({100 + n}{given});\n{indent}use(block, {100 + n});\n}}\n"
              f"APART void feature{n}() {{\n{gap()}{indent}keep{n}();\n{gap()}"
              f"{indent}serve{n}();\n{indent}pause_for(0);\n}}\n"
              f"APART void enter{n}(void (*volatile step)()) {{\n{gap()}  step();\n"
              "  pause_for(0);\n}\n")
    return {"common.h": f"{declared}\nvoid feature{n}();\nvoid enter{n}(void (*)());\n",
            "other.cpp" if edit == "file" else "store.cpp": defined + "\n", "routes.cpp": routes}


def write(folder, seed=None):
    """Gives the sources. Without a seed they are the original ones."""
    dice = random.Random(seed)
    edits = [None] * FEATURES if seed is None else dice.sample(EDITS, FEATURES)
    files = dict.fromkeys(["store.cpp", "other.cpp", "routes.cpp"], '#include "common.h"\n')
    files["common.h"] = COMMON
    files["main.cpp"] = MAIN.replace(
        "CALLS", "\n".join(f"  enter{n}(feature{n});" for n in range(FEATURES)))
    for n, edit in enumerate(edits):
        for name, text in feature(n, edit, dice).items():
            files[name] += text
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    return sorted(folder.glob("*.cpp"))
