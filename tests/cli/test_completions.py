"""Completion, as a user gets it by pressing Tab in a real shell."""

import os
import pty
import re
import select
import shutil
import subprocess

import pytest
from toolbox import HEAPDEX, ROOT

pytestmark = pytest.mark.slow

COMPLETIONS = ROOT / "tools" / "completions"

# After these, `heapdex` is still what completion runs, and Ctrl-T prints the line as it stands.
SHELLS = {
    "bash": (["bash", "--norc", "--noprofile", "-i"],
             f"source {COMPLETIONS / 'heapdex.bash'}; "
             r"""bind -x '"\C-t": printf "<<%s>>" "$READLINE_LINE"; READLINE_LINE='"""),
    "zsh": (["zsh", "-f", "-i"],
            "fpath=($PWD/functions $fpath); autoload -U compinit; compinit -u -D; bindkey -e; "
            """tell() { printf "<<%s>>" "$BUFFER"; BUFFER= }; zle -N tell; bindkey '^T' tell"""),
}


def read_until(terminal, pattern):
    seen = ""
    while not (found := re.search(pattern, seen)):
        assert select.select([terminal], [], [], 60)[0], seen
        seen += os.read(terminal, 4096).decode()
    return found


@pytest.fixture(scope="module", params=SHELLS)
def complete(request, tmp_path_factory):
    command, setup = SHELLS[request.param]
    folder = tmp_path_factory.mktemp(request.param)
    (folder / "functions").mkdir()
    shutil.copy(COMPLETIONS / "heapdex.zsh", folder / "functions" / "_heapdex")
    (folder / "server.hdx").touch()
    (folder / "fun.hdx").touch()
    ours, theirs = pty.openpty()
    env = {"PATH": f"{HEAPDEX.parent}:{os.environ['PATH']}", "HOME": folder, "TERM": "xterm"}
    shell = subprocess.Popen(["setsid", "--ctty", *command], stdin=theirs, stdout=theirs,
                             stderr=theirs, cwd=folder, env=env)
    os.close(theirs)
    os.write(ours, f"{setup}; PS1=ready$((6 * 7))\n".encode())
    read_until(ours, "ready42")

    def press_tab(line):
        os.write(ours, f"{line}\t\x14".encode())
        return read_until(ours, r"<<(heapdex.*?)>>")[1].rstrip(" =/")

    yield press_tab
    shell.kill()
    shell.wait()
    os.close(ours)


@pytest.mark.parametrize("typed, rest", [
    ("heapdex exp", "ort"),
    ("heapdex top --cold-l", "ifetime"),
    ("heapdex diff --max", "-growth"),
    ("heapdex merge --memory", "-limit"),
    ("heapdex top --by li", "fetime"),
    ("heapdex export --format=pp", "rof"),
    ("heapdex top --json ser", "ver.hdx"),
    ("heapdex export -o ser", "ver.hdx"),
    ("heapdex top --debug-dir fun", "ctions"),
])
def test_tab_completes(complete, typed, rest):
    assert complete(typed) == typed + rest
