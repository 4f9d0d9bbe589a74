"""src/port on this machine. Other systems are in ports.py."""

from toolbox import BUILD, run


def test_the_system_keeps_the_promises_of_the_port(tmp_path):
    assert run(BUILD / "bin" / "port-system", cwd=tmp_path).stdout == "done\n"
