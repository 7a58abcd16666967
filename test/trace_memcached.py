#!/usr/bin/env python3
"""Unchanged memcached, under load and then killed, leaves a timeline that a JSON parser reads."""

import collections
import getpass
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SKIPPED = 77
THREADS, CLIENTS, ROUNDS = 3, 6, 500


def connect(path):
    give_up = time.monotonic() + 30
    while True:
        client = socket.socket(socket.AF_UNIX)
        if client.connect_ex(str(path)) == 0:
            client.settimeout(30)
            return client
        client.close()
        assert time.monotonic() < give_up, "memcached does not answer"
        time.sleep(0.01)


def load(path):
    clients = [connect(path) for _ in range(CLIENTS)]
    for _ in range(ROUNDS):
        for client in clients:
            client.sendall(b"set key 0 0 5\r\nvalue\r\n")
        for client in clients:
            assert client.recv(100) == b"STORED\r\n"


def main():
    library = Path(os.environ.get("top_builddir", "build")) / ".libs/libevent-2.1.so.7"
    if not shutil.which("memcached") or not library.exists():
        print("skipped: this needs memcached and the shared library")
        return SKIPPED
    if b"san_init" in library.read_bytes():
        print("skipped: memcached cannot load a library that needs a sanitizer")
        return SKIPPED

    with tempfile.TemporaryDirectory() as folder:
        trace, address = Path(folder, "trace"), Path(folder, "socket")
        server = subprocess.Popen(
            ["memcached", "-s", address, "-t", str(THREADS), "-u", getpass.getuser()],
            env=os.environ | {"LD_LIBRARY_PATH": str(library.parent), "EVENTAIL_TRACE": str(trace)})
        try:
            load(address)
        finally:
            server.kill()
            server.wait()
        text = trace.read_text().rstrip()

    # The format allows for a kill that falls in the middle of a write.
    events = json.loads(text if text.endswith("]") else text + "]")
    tracks = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    slices = collections.Counter(tracks[e["tid"]] for e in events if e["ph"] == "X")
    busy = [track for track, count in slices.items() if "priority" in track and count > ROUNDS // 2]
    assert len(busy) == THREADS, slices
    assert any(e["name"].startswith("memcached+0x") for e in events)
    print(f"{len(events)} events on {len(tracks)} tracks")
    return 0


sys.exit(main())
