"""Hosts inherit from what started the lab: a shell, make or nohup. Results must not show it."""

import ctypes
import os
import platform
import signal
import sys

RT_SIGACTION = {"x86_64": 13, "aarch64": 134}
SIGNAL_SET_BYTES = 8


def forget_the_caller() -> None:
    os.umask(0o022)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    # The kernel's own call: make leaves glibc's two reserved signals ignored, and glibc refuses to
    # touch them.
    kernel = ctypes.CDLL(None, use_errno=True).syscall
    default = ctypes.create_string_buffer(64)
    for number in set(range(1, signal.NSIG)) - {signal.SIGKILL, signal.SIGSTOP}:
        if kernel(
            RT_SIGACTION[platform.machine()],
            number,
            default,
            None,
            ctypes.c_size_t(SIGNAL_SET_BYTES),
        ):
            sys.exit(f"lab: could not reset signal {number}: {os.strerror(ctypes.get_errno())}")
