"""usage: client.py PORT [PEM]. Checks an echo server on loopback; exits with 77 if it cannot."""
import asyncio
import random
import ssl
import sys

try:
    import websockets
except ImportError:
    sys.exit(77)


async def main(port, pem=None):
    context = ssl.create_default_context(cafile=pem) if pem else None
    uri = f"{'wss' if pem else 'ws'}://127.0.0.1:{port}/"
    direct = {"host": "127.0.0.1", "port": int(port)}
    large = random.Random(1).randbytes(8 << 20)
    async with websockets.connect(
        uri, ssl=context, max_size=None, subprotocols=["one", "two"], **direct
    ) as peer:
        assert peer.subprotocol == "one"
        sized = [large[:size] for size in (0, 125, 126, 65535, 65536, len(large))]
        for message in ["", "grüß \U0001f30d", "éabcdef" * (1 << 20), *sized]:
            await peer.send(message)
            assert await peer.recv() == message
        for parts in (["frag", "", "ménts"], [large[:5], large[5:70001], large[70001:]]):
            await peer.send(parts)
            assert await peer.recv() == parts[0][:0].join(parts)
        await (await peer.ping(b"there?"))
        await peer.close(4000, "done")
        assert peer.close_code == 4000


asyncio.run(main(*sys.argv[1:]))
