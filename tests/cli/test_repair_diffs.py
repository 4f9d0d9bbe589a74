"""`heapdex repair --diff` on what git writes, and the frames that it must park."""

import json
import re
import shutil

import pytest

from toolbox import build_profiled, heapdex, run, run_profiled

PARKED = 1_000_000
GIT = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_SYSTEM": "/dev/null"}
FLAGS = ["-O0", "-g", "-fdebug-info-for-profiling"]

# The sizes are variables, so that nothing but the diff tells the two calls apart.
LOG, PAGE = "    *log = new char[log_size];\n", "    *top = new char[page_size];\n"
STORE = ("int log_size = 4000, page_size = 640;\nvoid open_store(char **log, char **top)\n{\n"
         f"{LOG}{PAGE}}}\n" + "// nothing more\n" * 20)
SOURCES = {
    "src/db/util.cpp": STORE,
    "src/net/util.cpp": "int port;\nvoid note()\n{\n    port = 80;\n}\n",
    "util.cpp": "int host;\nvoid greet()\n{\n    host = 1;\n}\n",
    "src/main.cpp": "void open_store(char **, char **);\nint main()\n{\n    char *log, *page;\n"
                    "    open_store(&log, &page);\n    for (int i = 0; i < 9999; i++)\n"
                    "        page[320] = i;\n}\n",
}


class Tree:
    """A repository, and the profile of its first commit."""

    def __init__(self, folder):
        self.folder = folder

    def git(self, *arguments):
        return run("git", "-c", "user.name=dev", "-c", "user.email=dev@example.org", *arguments,
                   cwd=self.folder, env=GIT, text=False).stdout

    def commit(self, message="Edit"):
        self.git("add", "--all")
        self.git("commit", "-qm", message)

    def replace(self, old, new, path="src/db/util.cpp"):
        text = (self.folder / path).read_text()
        assert old in text
        (self.folder / path).write_text(text.replace(old, new, 1))

    def swap(self, path="src/db/util.cpp"):
        self.replace(LOG + PAGE, PAGE + LOG, path)

    def start(self, sources, *flags):
        for path, text in sources.items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_text(text)
        self.git("init", "-q")
        self.commit()
        self.git("tag", "profiled")
        binary = build_profiled(sorted(self.folder.rglob("*.cpp")), self.folder.parent / "old",
                                *FLAGS, *flags)
        heapdex("merge", run_profiled(binary, self.folder.parent / "raw"), "--binary", binary,
                "-o", self.folder.parent / "old.hdx")
        return self

    def repair(self, diff, *flags, status=0):
        """Gives the messages."""
        work = self.folder.parent
        run("clang++-22", *FLAGS, *flags, *self.folder.rglob("*.cpp"), "-o", work / "new")
        (work / "since.diff").write_bytes(diff or b"")
        return heapdex("repair", work / "old.hdx", "--against", work / "new",
                       "--cold-lifetime", "0", *(["--diff", work / "since.diff"] if diff else []),
                       "-o", work / "new.hdx", status=status).stderr

    def lines(self):
        """{size: line offset} of the repaired allocations, as LLVM reads them."""
        work = self.folder.parent
        heapdex("verify", work / "new.hdx")
        heapdex("merge", work / "new.hdx", "-o", work / "new.profdata")
        text = run("llvm-profdata-22", "show", "--memory", work / "new.profdata").stdout
        found = re.findall(r"Callstack:\s+- \{[^}]*LineOffset: (\d+).*?TotalSize: +(\d+)",
                           text, re.S)
        return {int(size): int(line) for line, size in found if size in ("4000", "640")}


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return Tree(tmp_path_factory.mktemp("diffs") / "tree").start(SOURCES)


@pytest.fixture
def tree(first, tmp_path):
    """Another checkout than the one that was profiled."""
    shutil.copy(first.folder.parent / "old.hdx", tmp_path)
    return Tree(shutil.copytree(first.folder, tmp_path / "checkout"))


def test_a_deleted_call_is_parked_and_counts_as_left(tree):
    tree.replace(LOG, "")
    assert tree.repair(tree.git("diff")) == ""
    assert tree.lines() == {4000: PARKED + 2, 640: 2}
    work = tree.folder.parent
    told = heapdex("repair", work / "old.hdx", "--against", work / "new", "--diff",
                   work / "since.diff", "--json", "-o", work / "again.hdx").stdout
    assert json.loads(told)["left"]["bytes"] == 4000


@pytest.mark.parametrize("new, line", [
    ("    *top = new char[page_size + 1];\n", PARKED + 2),
    ("    log[0] = new char[log_size * 2];\n", 2),
], ids=["by another call", "by itself"])
def test_a_replaced_line_is_followed_only_if_it_is_alike(tree, new, line):
    tree.replace(LOG, new)
    tree.repair(tree.git("diff"))
    assert tree.lines() == {4000: line, 640: 3}


def test_calls_of_two_classes_are_parked_without_a_diff_once_their_file_shows_an_edit(tree):
    tree.swap()
    tree.replace("void open_store", "\nvoid open_store")
    tree.repair(None)
    assert tree.lines() == {4000: PARKED + 2, 640: PARKED + 3}


def test_constant_sizes_tell_swapped_calls_apart_without_a_diff(tmp_path):
    sources = {**SOURCES, "src/db/util.cpp": "const " + STORE}
    tree = Tree(tmp_path / "tree").start(sources)
    tree.swap()
    tree.repair(None)
    assert tree.lines() == {4000: 3, 640: 2}


def test_namesakes_are_parked_when_the_diff_moves_one(tmp_path):
    caller = "void open_all(char **log, char **top) { open_store(log, top); }\n"
    other = "static void open_store(char **, char **)\n{\n    new char[8];\n}\n"
    tree = Tree(tmp_path / "tree").start({
        "store.cpp": STORE.replace("void", "static void") + caller,
        "main.cpp": other + SOURCES["src/main.cpp"].replace("open_store", "open_all").replace(
            "    for", "    open_store(0, 0);\n    for")})
    tree.swap("store.cpp")
    tree.repair(tree.git("diff"))
    assert tree.lines() == {4000: PARKED + 2, 640: PARKED + 3}


@pytest.mark.parametrize("path", ["src/net/util.cpp", "util.cpp"])
def test_a_diff_of_a_namesake_file_moves_nothing(tree, path):
    tree.replace("{\n", "{\n    ;\n", path)
    assert tree.repair(tree.git("diff")) == ""
    assert tree.lines() == {4000: 2, 640: 3}


def test_a_diff_of_a_namesake_that_is_not_in_the_build_moves_nothing(tree):
    tree.swap()
    diff = tree.git("diff").replace(b"/db/", b"/tool/")
    tree.git("checkout", ".")
    assert "changes no file" in tree.repair(diff)
    assert tree.lines() == {4000: 2, 640: 3}


def test_paths_that_fit_two_folders_are_not_followed(tree):
    (tree.folder / "util.cpp").unlink()
    tree.swap()
    assert "several folders" in tree.repair(tree.git("diff", "--relative=src/db"))
    assert tree.lines() == {4000: PARKED + 2, 640: PARKED + 3}


def test_sources_may_be_named_from_a_folder_below_the_root(tmp_path):
    flags = [f"-fdebug-prefix-map={tmp_path / 'tree' / 'src'}=.", "-fdebug-compilation-dir=."]
    tree = Tree(tmp_path / "tree").start(SOURCES, *flags)
    tree.swap()
    assert tree.repair(tree.git("diff"), *flags) == ""
    assert tree.lines() == {4000: 3, 640: 2}


MESSAGE = "Edit\n\n***************\n@@ so it goes\nrename to nothing\n"


def history(tree):
    """Leaves the two calls swapped, a line lower, and in another file."""
    tree.replace("{\n", "{\n    ;\n    ;\n")
    (tree.folder / "expected.txt").write_bytes(b"loading 50%\rloading 100%\ndone")
    (tree.folder / "logo.bin").write_bytes(bytes(range(256)))
    tree.commit(MESSAGE)
    (tree.folder / "src/db/copy.txt").write_text(STORE.replace(LOG, ""))
    tree.commit()
    tree.git("mv", "src/db/util.cpp", "src/db/st\u00f6re it.cpp")
    tree.commit(MESSAGE)
    tree.swap("src/db/st\u00f6re it.cpp")
    tree.replace("    ;\n", "", "src/db/st\u00f6re it.cpp")
    tree.git("rm", "-q", "util.cpp")
    tree.commit()


@pytest.mark.parametrize("command", [
    "diff profiled", "diff -U0 --no-prefix profiled", "diff --binary -C -C profiled",
    "diff --text profiled", "format-patch --stdout profiled",
    "format-patch --stdout -C -C profiled", "log -p --reverse profiled..",
])
def test_a_history_is_followed_however_git_writes_it(tree, command):
    history(tree)
    assert tree.repair(tree.git(*command.split())) == ""
    assert tree.lines() == {4000: 4, 640: 3}


def test_patches_that_come_newest_first_are_refused(tree):
    tree.replace("{\n", "{\n    ;\n")
    tree.commit()
    tree.swap()
    tree.commit()
    assert "newest first" in tree.repair(tree.git("log", "-p", "profiled.."), status=1)


def test_hunks_may_come_in_any_order(tree):
    tree.swap()
    tree.replace("int log_size", "\nint log_size")
    head, *hunks = re.split(b"(?m)^(?=@@)", tree.git("diff", "-U0"))
    assert tree.repair(head + b"".join(reversed(hunks))) == ""
    assert tree.lines() == {4000: 3, 640: 2}
