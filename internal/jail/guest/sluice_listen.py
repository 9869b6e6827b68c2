"""Opens the proxy's port in the sandbox's network, and hands it to the host."""

import _socket  # socket itself takes ten times as long to import
import sys

HOST_DESCRIPTOR = 4
PROXY_PORT = 3128


def hand_over() -> None:
    listener = _socket.socket(_socket.AF_INET, _socket.SOCK_STREAM)
    listener.bind(("127.0.0.1", PROXY_PORT))
    listener.listen(128)
    host = _socket.socket(fileno=HOST_DESCRIPTOR)
    descriptor = listener.fileno().to_bytes(4, sys.byteorder)
    host.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, descriptor)])
    host.close()
    listener.close()


if __name__ == "__main__":
    hand_over()
