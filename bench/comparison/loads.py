"""The loads on the real programs. Each sets its program up and returns a batch of checked work."""

import base64
import hashlib
import json
import os
import pty
import random
import re
import select
import socket
import termios
from collections.abc import Callable

from .programs import Failed
from .sandbox import HOST, PATIENCE_SECONDS, Sandbox, free_port

Batch = Callable[[], int]


def _expect(condition: object, what: str) -> None:
    if not condition:
        raise Failed(f"expected {what}")


def _receive(sock: socket.socket, size: int, data: bytes = b"") -> bytes:
    while len(data) < size:
        more = sock.recv(1 << 18)
        _expect(more, "the connection to stay open")
        data += more
    return data


def memcached(box: Sandbox, connections: int, value_size: int) -> Batch:
    """One operation is a request. One in ten is a set, and the rest are gets."""
    port = free_port()
    box.start("-l", HOST, "-p", str(port), "-U", "0", "-t", "2", "-u", "root")
    socks = [box.connect(port) for _ in range(connections)]
    values = [random.Random(n).randbytes(value_size) for n in range(connections)]
    sets = [(b"set k%d 0 0 %d\r\n%s\r\n" % (n, value_size, value), b"STORED\r\n")
            for n, value in enumerate(values)]
    gets = [(b"get k%d\r\n" % n, b"VALUE k%d 0 %d\r\n%s\r\nEND\r\n" % (n, value_size, value))
            for n, value in enumerate(values)]
    rounds = [sets] + 9 * [gets]

    def batch() -> int:
        for exchanges in rounds:
            for sock, (request, _) in zip(socks, exchanges):
                sock.sendall(request)
            for sock, (_, reply) in zip(socks, exchanges):
                _expect(_receive(sock, len(reply)) == reply, "the value that was stored")
        return len(rounds) * connections

    return batch


def tmux(box: Sandbox, lines: int) -> Batch:
    """One operation is a line of a file that cat pours into a pane, with a client attached."""
    words = random.Random(1)
    text = [b"%07d %s" % (n, words.randbytes(words.randrange(5, 35)).hex().encode())
            for n in range(lines)]
    (box.folder / "file").write_bytes(b"\n".join(text) + b"\n")
    options = ("-S", "socket", "-f", os.devnull)
    box.start(*options, "-D")
    box.wait_until((box.folder / "socket").exists, "making its socket")

    keyboard, terminal = pty.openpty()
    for fd in (keyboard, terminal):
        box.cleanup.callback(os.close, fd)
    termios.tcsetwinsize(terminal, (50, 120))
    box.start(*options, "-N", "new-session",
              "n=0; while echo poured-$n-times && read key; do cat file; n=$((n + 1)); done",
              terminal=terminal)
    poured = 0

    def wait_for_prompt() -> None:
        screen = b""
        while b"poured-%d-times" % poured not in screen:
            _expect(select.select([keyboard], [], [], PATIENCE_SECONDS)[0], "the client to draw")
            screen = screen[-32:] + os.read(keyboard, 1 << 16)

    def batch() -> int:
        nonlocal poured
        os.write(keyboard, b"\r")
        poured += 1
        wait_for_prompt()
        shown = box.ask(*options, "-N", "capture-pane", "-p").split(b"\npoured-")[0].split(b"\n")
        _expect(len(shown) > 40 and shown == text[-len(shown):], "the pane to show the file's end")
        return lines

    wait_for_prompt()
    return batch


def _start_transmission(box: Sandbox) -> int:
    port = free_port()
    off = ("dht", "pex", "lpd", "utp", "port-forwarding", "blocklist", "blocklist-updates",
           "scrape-paused-torrents")
    (box.folder / "settings.json").write_text(json.dumps({
        **{f"{feature}-enabled": False for feature in off},
        "bind-address-ipv4": HOST, "bind-address-ipv6": "::1", "peer-port": free_port(),
        "rpc-bind-address": HOST, "rpc-port": port, "rpc-authentication-required": False,
        "download-dir": str(box.folder), "start-added-torrents": False}))
    box.start("--foreground", "--config-dir", str(box.folder))
    return port


def _post(body: object, token: bytes) -> bytes:
    text = json.dumps(body).encode()
    return (b"POST /transmission/rpc HTTP/1.1\r\nHost: %s\r\nX-Transmission-Session-Id: %s\r\n"
            b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%s"
            % (HOST.encode(), token, len(text), text))


def _response(sock: socket.socket) -> tuple[bytes, bytes]:
    data = b""
    while b"\r\n\r\n" not in data:
        data = _receive(sock, len(data) + 1, data)
    head, _, body = data.partition(b"\r\n\r\n")
    return head, _receive(sock, int(_header(head, b"Content-Length")), body)


def _header(head: bytes, name: bytes) -> bytes:
    found = re.search(rb"\r\n%s: (\S+)" % name, head)
    if not found:
        raise Failed(f"expected a {name.decode()} header")
    return found[1]


def _torrent(number: int) -> str:
    """One without a tracker."""
    return base64.b64encode(b"d4:infod6:lengthi1e4:name9:file-%04d12:piece lengthi16384e"
                            b"6:pieces20:%see" % (number, hashlib.sha1(b"x").digest())).decode()


def transmission(box: Sandbox, connections: int, torrents: int) -> Batch:
    """One operation is an RPC call that lists the paused torrents, as a remote control does."""
    port = _start_transmission(box)
    socks = [box.connect(port) for _ in range(connections)]
    socks[0].sendall(_post({}, b"none"))
    token = _header(_response(socks[0])[0], b"X-Transmission-Session-Id")
    for number in range(torrents):
        socks[0].sendall(_post({"method": "torrent-add", "arguments": {
            "metainfo": _torrent(number), "paused": True}}, token))
        _expect(b"torrent-added" in _response(socks[0])[1], "a torrent to be added")
    fields = ["id", "name", "status", "totalSize", "percentDone", "rateDownload", "rateUpload"]
    request = _post({"method": "torrent-get", "arguments": {"fields": fields}}, token)

    def batch() -> int:
        for sock in socks:
            sock.sendall(request)
        for sock in socks:
            body = _response(sock)[1]
            _expect(body.count(b'"name":"file-') == torrents
                    and body.endswith(b'"result":"success"}\n'), "a list of every torrent")
        return connections

    return batch
