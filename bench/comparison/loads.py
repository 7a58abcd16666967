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
import struct
import termios
from collections.abc import Callable
from typing import Any

from .programs import Failed
from .sandbox import HOST, PATIENCE_SECONDS, Sandbox, free_port

Batch = Callable[[], int]
BLOCK = 16384  # What a BitTorrent peer asks for at a time.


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


def sslsplit(box: Sandbox, connections: int, size: int) -> Batch:
    """One operation is a reply that crosses its TCP proxy, after a request of 100 bytes."""
    port, origin_port = free_port(), free_port()
    listener = box.cleanup.enter_context(socket.create_server((HOST, origin_port)))
    listener.settimeout(PATIENCE_SECONDS)
    box.start("-u", "root", "tcp", HOST, str(port), HOST, str(origin_port))
    request, reply = b"?" * 100, random.Random(1).randbytes(size)
    routes = []
    for _ in range(connections):
        client = box.connect(port)
        origin = box.cleanup.enter_context(listener.accept()[0])
        origin.settimeout(PATIENCE_SECONDS)
        origin.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        routes.append((client, origin))

    def batch() -> int:
        for client, _ in routes:
            client.sendall(request)
        for _, origin in routes:
            _expect(_receive(origin, len(request)) == request, "the request")
            origin.sendall(reply)
        for client, _ in routes:
            _expect(_receive(client, size) == reply, "the reply")
        return connections

    return batch


def unbound(box: Sandbox, connections: int) -> Batch:
    """One operation is a query over a kept TCP connection, answered from a local zone."""
    port = free_port()
    (box.folder / "unbound.conf").write_text(f"""server:
        interface: {HOST}@{port}
        incoming-num-tcp: {4 * connections}
        do-ip6: no
        module-config: iterator
        username: ""
        chroot: ""
        pidfile: ""
        directory: "{box.folder}"
        use-syslog: no
        local-zone: example.test. static
        local-data: "www.example.test. A 192.0.2.1"
    """)
    box.start("-d", "-c", str(box.folder / "unbound.conf"))
    socks = [box.connect(port) for _ in range(connections)]
    query = struct.pack("!6H", 7, 0x100, 1, 0, 0, 0) + b"\3www\7example\4test\0\0\1\0\1"

    def batch() -> int:
        for sock in socks:
            sock.sendall(struct.pack("!H", len(query)) + query)
        for sock in socks:
            start = _receive(sock, 2)
            reply = _receive(sock, 2 + int.from_bytes(start[:2], "big"), start)
            _expect(reply.endswith(bytes([192, 0, 2, 1])), "the address")
        return connections

    return batch


def _start_transmission(box: Sandbox, peer_port: int) -> int:
    port = free_port()
    off = ("dht", "pex", "lpd", "utp", "port-forwarding", "blocklist", "blocklist-updates",
           "scrape-paused-torrents", "download-queue")
    (box.folder / "settings.json").write_text(json.dumps({
        **{f"{feature}-enabled": False for feature in off},
        "bind-address-ipv4": HOST, "bind-address-ipv6": "::1", "peer-port": peer_port,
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


class _Remote:
    """A connection to Transmission's RPC server."""

    def __init__(self, sock: socket.socket) -> None:
        self._sock = sock
        sock.sendall(_post({}, b"none"))
        self.token = _header(_response(sock)[0], b"X-Transmission-Session-Id")

    def call(self, method: str, **arguments: object) -> Any:
        self._sock.sendall(_post({"method": method, "arguments": arguments}, self.token))
        return json.loads(_response(self._sock)[1])["arguments"]

    def add(self, number: int, piece: bytes = b"x", pieces: int = 1, paused: bool = True) -> bytes:
        """Adds a torrent of like pieces, with no tracker, and returns its hash."""
        sums = hashlib.sha1(piece).digest() * pieces
        info = (b"d6:lengthi%de4:name9:file-%04d12:piece lengthi%de6:pieces%d:%se"
                % (len(piece) * pieces, number, max(len(piece), BLOCK), len(sums), sums))
        metainfo = base64.b64encode(b"d4:info%se" % info).decode()
        _expect("torrent-added" in self.call("torrent-add", metainfo=metainfo, paused=paused),
                "a torrent to be added")
        return hashlib.sha1(info).digest()

    def of_first(self, field: str) -> Any:
        return self.call("torrent-get", ids=[1], fields=[field])["torrents"][0][field]


def transmission(box: Sandbox, connections: int, torrents: int) -> Batch:
    """One operation is an RPC call that lists the paused torrents, as a remote control does."""
    port = _start_transmission(box, free_port())
    socks = [box.connect(port) for _ in range(connections)]
    remote = _Remote(socks[0])
    for number in range(torrents):
        remote.add(number)
    fields = ["id", "name", "status", "totalSize", "percentDone", "rateDownload", "rateUpload"]
    request = _post({"method": "torrent-get", "arguments": {"fields": fields}}, remote.token)

    def batch() -> int:
        for sock in socks:
            sock.sendall(request)
        for sock in socks:
            body = _response(sock)[1]
            _expect(body.count(b'"name":"file-') == torrents
                    and body.endswith(b'"result":"success"}\n'), "a list of every torrent")
        return connections

    return batch


def _peer_message(kind: int, body: bytes = b"") -> bytes:
    return struct.pack("!IB", len(body) + 1, kind) + body


def transmission_download(box: Sandbox) -> Batch:
    """One operation is a block that it fetches from a seed, checks and stores."""
    unchoke, bitfield, request, delivery, downloading = 1, 5, 6, 7, 4
    pieces, blocks_per_batch, piece = 4096, 512, random.Random(1).randbytes(16 * BLOCK)
    peer_port = free_port()
    remote = _Remote(box.connect(_start_transmission(box, peer_port)))
    digest = remote.add(0, piece, pieces, paused=False)
    box.wait_until(lambda: int(remote.of_first("status")) == downloading, "starting the download")

    seed = box.connect(peer_port)
    stream = box.cleanup.enter_context(seed.makefile("rb"))
    seed.sendall(b"\x13BitTorrent protocol" + bytes(8) + digest + b"-XX0000-000000000000")
    _expect(stream.read(68)[28:48] == digest, "the torrent's hash")
    seed.sendall(_peer_message(bitfield, b"\xff" * (pieces // 8)) + _peer_message(unchoke))
    box.wait_until(lambda: any(peer["progress"] for peer in remote.of_first("peers")),
                   "hearing of the seed")
    remote.add(1, paused=False)  # Starting a torrent makes it choose its peers at once.

    def batch() -> int:
        before, served = int(remote.of_first("haveValid")), 0
        while served < blocks_per_batch:
            prefix = stream.read(4)
            _expect(len(prefix) == 4, "the connection to stay open")
            message = stream.read(int.from_bytes(prefix, "big"))
            if message[:1] == bytes([request]):
                _, start, size = struct.unpack("!III", message[1:])
                seed.sendall(_peer_message(delivery, message[1:9] + piece[start:start + size]))
                served += 1
        box.wait_until(lambda: int(remote.of_first("haveValid")) > before, "verifying a piece")
        return served

    return batch
