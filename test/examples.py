#!/usr/bin/env python3
"""The examples that take arguments, each against a peer that owes nothing to Eventail.

EMULATOR names a command to run them under.
"""

import asyncio
import http.client
import json
import os
import random
import shlex
import shutil
import socket
import ssl
import struct
import subprocess
import sys
import tempfile
import threading
import unittest
from contextlib import closing, contextmanager
from pathlib import Path

sys.path.append("/usr/lib/python3/dist-packages")  # Debian's websockets serves any Python 3.
try:
    import websockets
except ImportError:
    websockets = None

EXAMPLES = Path(os.environ["top_builddir"]) / "docs/examples"
LIBRARIES = os.environ["LIBRARIES"].split()
LOOPBACK = "127.0.0.1"
PATIENCE = 60
socket.setdefaulttimeout(PATIENCE)


def command(name, *arguments):
    return [*shlex.split(os.environ.get("EMULATOR", "")), EXAMPLES / name, *map(str, arguments)]


def run(*words):
    return subprocess.run(command(*words), capture_output=True, text=True, timeout=PATIENCE)


@contextmanager
def serving(name, *arguments):
    """Starts a server on a free port. It must end cleanly on SIGTERM."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command(name, 0, *arguments), **pipes) as server:
        try:
            server.port = int(server.stderr.readline().removeprefix(f"listening on {LOOPBACK}:"))
            yield server
            if server.poll() is None:
                server.terminate()
            server.output, complaints = server.communicate(timeout=PATIENCE)
            assert (server.returncode, complaints) == (0, ""), (server.returncode, complaints)
        finally:
            server.kill()


@contextmanager
def meanwhile(function):
    thread = threading.Thread(target=function, daemon=True)
    thread.start()
    yield
    thread.join(PATIENCE)


def read_to_end(connection):
    with connection.makefile("rb") as stream:
        return stream.read()


class EchoServer(unittest.TestCase):
    def test_a_client_that_does_not_read_is_held_back_and_loses_nothing(self):
        block = random.Random(1).randbytes(1 << 16)
        with serving("echo_server") as server:
            with socket.create_connection((LOOPBACK, server.port)) as client:
                client.settimeout(0.2)
                sent = 0
                with self.assertRaises(socket.timeout):
                    while sent < 1 << 28:
                        sent += client.send(block[sent % len(block):])
                client.settimeout(PATIENCE)
                client.shutdown(socket.SHUT_WR)
                self.assertTrue(read_to_end(client) == (block * (sent // len(block) + 1))[:sent])

    def test_a_client_may_finish_after_the_signal(self):
        with serving("echo_server") as server:
            with socket.create_connection((LOOPBACK, server.port)) as client:
                client.sendall(b"a")
                self.assertEqual(client.recv(1), b"a")
                server.terminate()
                client.sendall(b"b")
                client.shutdown(socket.SHUT_WR)
                self.assertEqual(read_to_end(client), b"b")
            server.wait(PATIENCE)


@unittest.skipUnless("libevent_pthreads.la" in LIBRARIES, "threads are left out")
@unittest.skipUnless(sys.platform == "linux", "only Linux shares a port's load")
class BasePerCore(unittest.TestCase):
    def test_every_worker_serves_on_the_one_port(self):
        greetings = []
        with serving("base_per_core", 3) as server:
            while len(set(greetings)) < 3 and len(greetings) < 500:
                with closing(http.client.HTTPConnection(LOOPBACK, server.port)) as client:
                    client.request("GET", "/")
                    greetings.append(client.getresponse().read().decode())
        counts = [greetings.count(f"Hello from worker {n}\n") for n in range(3)]
        self.assertNotIn(0, counts)
        self.assertEqual(
            server.output.splitlines(),
            [f"worker {n} served {count} requests" for n, count in enumerate(counts)],
        )


class DnsLookup(unittest.TestCase):
    RECORDS = {
        1: socket.inet_pton(socket.AF_INET, "192.0.2.7"),
        28: socket.inet_pton(socket.AF_INET6, "2001:db8::7"),
    }

    def reply_to(self, query):
        question = query[12:]
        if not question.lower().startswith(b"\4shop\4test\0"):
            return query[:2] + struct.pack("!5H", 0x8183, 1, 0, 0, 0) + question
        (kind,) = struct.unpack("!H", question[-4:-2])
        records = [struct.pack("!HHHIH", 0xC00C, kind, 1, 60, len(data)) + data
                   for data in self.records_of(kind)]
        header = struct.pack("!5H", 0x8180, 1, len(records), 0, 0)
        return query[:2] + header + question + b"".join(records)

    def records_of(self, kind):
        return [self.RECORDS[kind]]

    def look_up(self, *names, program="dns_lookup"):
        with socket.socket(type=socket.SOCK_DGRAM) as server:
            server.bind((LOOPBACK, 0))

            def answer():
                while (packet := server.recvfrom(512))[0]:
                    server.sendto(self.reply_to(packet[0]), packet[1])

            with meanwhile(answer):
                result = run(program, "-s", "%s:%d" % server.getsockname(), *names)
                server.sendto(b"", server.getsockname())
        return result

    def test_both_families_are_printed(self):
        result = self.look_up("shop.test")
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertCountEqual(
            result.stdout.splitlines(), ["shop.test 192.0.2.7", "shop.test 2001:db8::7"]
        )

    def test_the_first_server_of_a_service_that_answers_is_used(self):
        with socket.create_server((LOOPBACK, 0)) as working, socket.socket() as closed:
            closed.bind((LOOPBACK, 0))
            ports = [closed.getsockname()[1], working.getsockname()[1]]
            services = [struct.pack("!3H", priority, 0, ports[priority]) + b"\4shop\4test\0"
                        for priority in (1, 0)]
            self.records_of = {1: [socket.inet_aton(LOOPBACK)], 28: [], 33: services}.get
            result = self.look_up("shop.test", program="srv_connect")
        self.assertEqual(result.stderr, f"srv_connect: cannot connect to shop.test.:{ports[0]}\n")
        self.assertEqual(result.stdout, f"connected to shop.test.:{ports[1]}\n")
        self.assertEqual(result.returncode, 0)

    def test_an_unknown_name_fails_and_the_others_go_on(self):
        result = self.look_up("nothing.test", "shop.test")
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, r"\Adns_lookup: nothing.test: .*\n\Z")
        self.assertIn("shop.test 192.0.2.7", result.stdout)


@unittest.skipUnless("libevent_openssl.la" in LIBRARIES, "TLS is left out")
@unittest.skipUnless(shutil.which("openssl"), "there is no openssl to make certificates")
class Https(unittest.TestCase):
    DATA = random.Random(2).randbytes(300_000)

    @classmethod
    def new_identity(cls, stem):
        chain, key = cls.folder / f"{stem}.pem", cls.folder / f"{stem}.key"
        options = (
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=shop.test"
            " -addext subjectAltName=DNS:shop.test,IP:2001:db8::7"
        ).split()
        subprocess.run(
            ["openssl", *options, "-out", chain, "-keyout", key], check=True, capture_output=True
        )
        return chain, key

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        cls.chain, cls.key = cls.new_identity("genuine")

    @contextmanager
    def service(self):
        """Starts https_service on a folder with one file, beside a file that is not public."""
        public = self.folder / "public"
        public.mkdir(exist_ok=True)
        (public / "data.txt").write_bytes(self.DATA)
        (public / ".hidden").write_text("no")
        with serving("https_service", self.chain, self.key, public) as server:
            yield server

    def connect(self, server):
        context = ssl.create_default_context(cafile=self.chain)
        context.check_hostname = False
        return http.client.HTTPSConnection(LOOPBACK, server.port, context=context)

    def test_the_service_serves_json_and_only_public_files(self):
        with self.service() as server, closing(self.connect(server)) as client:

            def get(path):
                client.request("GET", path)
                response = client.getresponse()
                return response.status, response.read()

            self.assertTrue(get("/data%2etxt") == (200, self.DATA))
            self.assertEqual(json.loads(get("/api/status")[1]), {"served": 1, "connections": 1})
            outside = f"/{self.key}", "/../genuine.key", "/%2e%2e/genuine.key"
            for path in "/", "/.hidden", "/data.txt%00", *outside:
                self.assertEqual(get(path)[0], 404, path)

    def test_the_service_stops_under_load_and_fails_no_request(self):
        answers, failures = [], []
        under_way = threading.Barrier(9)

        def load(path):
            try:
                with closing(self.connect(server)) as client:
                    for count in range(1 << 30):
                        client.request("GET", path)
                        response = client.getresponse()
                        body = response.read()
                        answers.append(body == self.DATA or "served" in json.loads(body))
                        if count == 0:
                            under_way.wait(PATIENCE)
                        if response.will_close:
                            return
            except (OSError, http.client.HTTPException) as failure:
                failures.append(failure)

        with self.service() as server:
            paths = ["/data.txt", "/api/status"] * 4
            clients = [threading.Thread(target=load, args=(path,)) for path in paths]
            for client in clients:
                client.start()
            under_way.wait(PATIENCE)
            while len(answers) < 200 and not failures:
                clients[0].join(0.01)
            server.terminate()
            for client in clients:
                client.join(PATIENCE)
            server.wait(PATIENCE)
        self.assertEqual((failures, set(answers)), ([], {True}))
        self.assertEqual(server.output, f"served {len(answers)}, cut off 0\n")

    def fetch(self, url):
        return run("https_client", "-c", self.chain, "-a", LOOPBACK, url)

    def fetch_from_example(self, url, identity=None):
        with serving("https_server", *(identity or (self.chain, self.key))) as server:
            return self.fetch(url.replace("PORT", str(server.port)))

    def fetch_from_python(self, path, reply):
        """Gives the client's result, the name that it announced and the lines that it sent."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.chain, self.key)
        heard = []
        context.sni_callback = lambda connection, name, context: heard.append(name)

        def answer():
            with context.wrap_socket(listener.accept()[0], server_side=True) as connection:
                with connection.makefile() as lines:
                    heard.extend(line.strip() for line in iter(lines.readline, "\n"))
                connection.sendall(reply)

        with socket.create_server((LOOPBACK, 0)) as listener, meanwhile(answer):
            port = listener.getsockname()[1]
            result = self.fetch(f"https://shop.test:{port}{path}")
        return result, [line.replace(str(port), "PORT") for line in heard]

    def assert_fails(self, result, message):
        self.assertEqual((result.returncode, result.stderr), (1, f"https_client: {message}\n"))

    def through_proxy(self, talk, *identity):
        """An origin answers 1 MB with 3 MB, and hangs up. Gives what the proxy printed."""
        question, answer = (random.Random(n).randbytes(n * 1000000) for n in (1, 3))
        heard = []

        def serve():
            with listener.accept()[0] as connection, connection.makefile("rb") as stream:
                heard.append(stream.read(len(question)))
                connection.sendall(answer)

        with socket.create_server((LOOPBACK, 0)) as listener, meanwhile(serve):
            with serving("proxy", "%s:%d" % listener.getsockname(), *identity) as proxy:
                with socket.create_connection((LOOPBACK, proxy.port)) as client:
                    self.assertTrue(talk(client, question) == answer)
        self.assertTrue(heard == [question])
        return proxy.output

    def test_the_proxy_passes_a_half_close_on(self):
        def talk(client, question):
            client.sendall(question)
            client.shutdown(socket.SHUT_WR)
            return read_to_end(client)

        self.assertEqual(self.through_proxy(talk), "1000000 bytes up, 3000000 down\n")

    def test_the_proxy_ends_tls_with_close_notify_and_tells_of_a_client_that_does_not(self):
        context = ssl.create_default_context(cafile=self.chain)
        for is_clean in True, False:
            def talk(plain, question):
                with context.wrap_socket(plain, server_hostname="shop.test",
                                         suppress_ragged_eofs=False) as client:
                    client.sendall(question)
                    answer = read_to_end(client)
                    if is_clean:
                        client.unwrap()
                    return answer

            self.assertEqual(
                self.through_proxy(talk, self.chain, self.key),
                "1000000 bytes up, 3000000 down%s\n"
                % ("" if is_clean else "; the client: Protocol error"))

    def test_the_server_satisfies_a_client_that_verifies(self):
        context = ssl.create_default_context(cafile=self.chain)
        with serving("https_server", self.chain, self.key) as server:
            plain = socket.create_connection((LOOPBACK, server.port))
            with context.wrap_socket(plain, server_hostname="shop.test") as client:
                client.sendall(b"GET / HTTP/1.0\r\n\r\n")
                self.assertRegex(read_to_end(client), rb"(?s) 200 .*\r\n\r\nHello over TLSv1.\d\n")

    def test_the_client_fetches_from_a_certified_name_or_address(self):
        for host in "shop.test", "[2001:db8::7]":
            result = self.fetch_from_example(f"https://{host}:PORT")
            self.assertEqual((result.returncode, result.stderr), (0, ""))
            self.assertRegex(result.stdout, r"\AHello over TLSv1.\d\n\Z")

    def test_the_client_refuses_another_name(self):
        result = self.fetch_from_example("https://bank.test:PORT/")
        self.assert_fails(result, "bad certificate: hostname mismatch")

    def test_the_client_refuses_another_address(self):
        result = self.fetch_from_example("https://127.0.0.1:PORT/")
        self.assert_fails(result, "bad certificate: IP address mismatch")

    def test_the_client_refuses_an_untrusted_certificate(self):
        result = self.fetch_from_example("https://shop.test:PORT/", self.new_identity("forged"))
        self.assert_fails(result, "bad certificate: self-signed certificate")

    def test_the_client_reports_an_error_status(self):
        result = self.fetch_from_example("https://shop.test:PORT/missing")
        self.assert_fails(result, "the server answered 404")

    def test_the_client_names_the_server_and_prints_a_large_body(self):
        body = "0123456789" * 100000
        reply = f"HTTP/1.1 200 OK\r\nContent-Length: {len(body)}\r\n\r\n{body}"
        result, heard = self.fetch_from_python("/a?b#c", reply.encode())
        self.assertEqual(heard, ["shop.test", "GET /a?b HTTP/1.1", "Host: shop.test:PORT"])
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertTrue(result.stdout == body)

    def talk_to_python(self, scheme, *messages, host="shop.test"):
        """Runs websocket_client against an echo server, which closes when it hears "bye"."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.chain, self.key)

        async def echo(peer, *unused_path):
            async for message in peer:
                if message == "bye":
                    return await peer.close(4000, "as you wish")
                await (await peer.ping())
                await peer.send([message[:1], message[1:]])

        async def play():
            options = {"subprotocols": ["echo"], "ssl": context if scheme == "wss" else None}
            async with websockets.serve(echo, LOOPBACK, 0, **options) as server:
                url = f"{scheme}://{host}:{next(iter(server.sockets)).getsockname()[1]}/"
                words = "-c", self.chain, "-a", LOOPBACK, "-p", "chat, echo", url, *messages
                return await asyncio.to_thread(run, "websocket_client", *words)

        if websockets is None:
            self.skipTest("the websockets package is not installed")
        return asyncio.run(play())

    def test_the_websocket_client_is_echoed_plain_and_over_tls(self):
        messages = ["grüß", "x" * 126, "y" * 70000]
        for scheme in "ws", "wss":
            result = self.talk_to_python(scheme, *messages)
            self.assertEqual((result.returncode, result.stderr), (0, ""))
            self.assertTrue(result.stdout.splitlines() == ["subprotocol: echo", *messages])

    def test_the_websocket_client_tells_why_a_session_ended(self):
        for host, cause in [
            ("shop.test", "4000 as you wish"),
            ("bank.test", "1006 bad certificate: hostname mismatch"),
        ]:
            result = self.talk_to_python("wss", "bye", host=host)
            self.assertEqual(result.returncode, 1)
            self.assertEqual(result.stderr, f"websocket_client: {cause}\n")

    def test_the_client_fails_on_a_body_that_is_cut_short(self):
        for framing in b"Content-Length: 100", b"Connection: close":
            result, _ = self.fetch_from_python("/", b"HTTP/1.1 200 OK\r\n%s\r\n\r\nhalf" % framing)
            self.assertEqual(result.returncode, 1, framing)


if __name__ == "__main__":
    unittest.main(verbosity=2)
