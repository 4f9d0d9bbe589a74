"""A pseudo-terminal, for what programs show only there."""

import contextlib
import errno
import fcntl
import os
import struct
import termios


class Terminal(contextlib.AbstractContextManager):
    """Programs write to `device`. After the `with` block, `shown` holds all that they wrote."""

    def __init__(self, columns=80):
        self.screen, self.device = os.openpty()
        fcntl.ioctl(self.device, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))

    def __exit__(self, *_):
        os.close(self.device)
        self.shown = b"".join(iter(self.read, b"")).decode()
        os.close(self.screen)

    def read(self):
        """The kernel hands the output over in pieces, and marks its end with EIO."""
        try:
            return os.read(self.screen, 4096)
        except OSError as error:
            if error.errno != errno.EIO:
                raise
            return b""
