"""Makes the server's port appear on the loopback of a host's own network."""

import ctypes
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

CLONE_NEWNET = 0x40000000


def enter(network: Path) -> None:
    """Moves the calling thread alone. A socket stays in the network in which it was made."""
    with open(network) as namespace:
        if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), CLONE_NEWNET):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(network))


def listen(network: Path, port: int) -> socket.socket:
    with ThreadPoolExecutor(1, initializer=enter, initargs=[network]) as visitor:
        return visitor.submit(socket.create_server, ("127.0.0.1", port)).result()


def pour(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(1 << 18):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def carry(client: socket.socket, port: int) -> None:
    with client, suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)) as server:
        answers = threading.Thread(target=pour, args=[server, client], daemon=True)
        answers.start()
        pour(client, server)
        answers.join()


class Relay:
    def __init__(self, host_network: Path, server_network: Path, port: int) -> None:
        self.listener = listen(host_network, port)
        threading.Thread(target=self.serve, args=[server_network, port], daemon=True).start()

    def serve(self, server_network: Path, port: int) -> None:
        with self.listener:
            enter(server_network)  # and so do the threads that this one starts
            with suppress(OSError):
                while True:
                    client, _ = self.listener.accept()
                    threading.Thread(target=carry, args=[client, port], daemon=True).start()

    def close(self) -> None:
        with suppress(OSError):
            self.listener.shutdown(socket.SHUT_RDWR)
