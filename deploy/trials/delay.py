"""Passes TCP connections on, with a delay each way. Not every kernel has netem.

Usage: delay.py ADDRESS PORT TARGET-PORT MILLISECONDS
"""

import asyncio
import sys
import time


async def copy(source: asyncio.StreamReader, target: asyncio.StreamWriter, delay: float) -> None:
    waiting: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()

    async def receive() -> None:
        try:
            while data := await source.read(1 << 16):
                waiting.put_nowait((time.monotonic() + delay, data))
        finally:
            waiting.put_nowait((time.monotonic() + delay, b""))

    receiving = asyncio.create_task(receive())
    data = b"first"
    while data:
        due, data = await waiting.get()
        await asyncio.sleep(due - time.monotonic())
        target.write(data)
    target.close()
    await receiving


async def main(address: str, port: str, target_port: str, milliseconds: str) -> None:
    async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", int(target_port))
        delay = float(milliseconds) / 1000
        both = copy(reader, far_writer, delay), copy(far_reader, writer, delay)
        await asyncio.gather(*both, return_exceptions=True)

    await (await asyncio.start_server(relay, address, int(port))).serve_forever()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
