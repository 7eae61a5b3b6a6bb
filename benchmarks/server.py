"""Times `kerasnli serve` on loopback against `run.predict`, and then overloads it.

python -m benchmarks.server PAIRS
"""

import argparse
import asyncio
import json
import random
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np

import kerasnli
from benchmarks.tables import spread

CLIENTS, SINGLES, BULK = 16, 40, 512
Texts = tuple[str, str]


class Client:
    """Sends one pair a call, on one connection. It takes little of the server's two cores."""

    def __init__(self, port: int) -> None:
        self._port = port

    async def __aenter__(self) -> "Client":
        self._reader, self._writer = await asyncio.open_connection("127.0.0.1", self._port)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._writer.close()

    async def ask(self, pair: Texts) -> tuple[int, Any]:
        body = json.dumps({"instances": [{"premise": pair[0], "hypothesis": pair[1]}]})
        head = "POST /v1/models/nli:predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: "
        self._writer.write(f"{head}{len(body)}\r\n\r\n{body}".encode())
        answer = (await self._reader.readuntil(b"\r\n\r\n")).decode()
        (length,) = re.findall(r"content-length: (\d+)", answer)
        return int(answer.split()[1]), json.loads(await self._reader.readexactly(int(length)))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.server", description=__doc__)
    parser.add_argument("file", type=Path, help="pairs")
    parser.add_argument("--run", default="large")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--minutes", type=int, default=10, help="of overload")
    args = parser.parse_args()
    command = [sys.executable, "-m", "kerasnli", "serve", "--run", args.run, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            kerasnli.tune_process()
            run, read = kerasnli.load(args.run), kerasnli.read_pairs(args.file).pairs
            pairs = [(p.premise, p.hypothesis) for p in random.Random(0).sample(read, BULK)]
            found = run.predict(*zip(*pairs, strict=True))
            expected = {
                p: list(a.probabilities.values()) for p, a in zip(pairs, found, strict=True)
            }
            assert server.stdout
            port = int(server.stdout.readline().rpartition(":")[2])
            capacity = _compare(run, port, pairs, args.rounds)
            asyncio.run(_overload(port, server.pid, expected, 2 * capacity, args.minutes))
        finally:
            server.terminate()


def _compare(run: Any, port: int, pairs: list[Texts], rounds: int) -> float:
    """Prints the timings, and returns the pairs a second that many clients get."""

    async def clients(count: int, waiting: Iterator[Texts]) -> None:
        async def one() -> None:
            async with Client(port) as client:
                for pair in waiting:
                    assert (await client.ask(pair))[0] == 200

        await asyncio.gather(*(one() for _ in range(count)))

    jobs = (
        lambda: [run.predict(*pair) for pair in pairs[:SINGLES]],
        lambda: asyncio.run(clients(1, iter(pairs[:SINGLES]))),
        lambda: run.predict(*zip(*pairs, strict=True)),
        lambda: asyncio.run(clients(CLIENTS, iter(pairs))),
    )
    seconds = np.zeros((rounds + 1, len(jobs)))
    for turn, number in np.ndindex(seconds.shape):
        start = time.perf_counter()
        jobs[number]()
        seconds[turn, number] = time.perf_counter() - start
    alone, served, bulk, shared = seconds[1:].T
    print(f"One pair through run.predict, ms: {spread(1000 * alone / SINGLES, '.0f')}")
    print(f"One pair through the server, ms: {spread(1000 * served / SINGLES, '.0f')}")
    print(f"Pairs/s in bulk: {spread(BULK / bulk, '.0f')}")
    print(f"{CLIENTS} clients' share of that rate: {spread(bulk / shared, '.0%')}", flush=True)
    return BULK / float(np.median(shared))


async def _overload(
    port: int, pid: int, expected: dict[Texts, list[float]], rate: float, minutes: int
) -> None:
    """Sends pairs at a fixed rate, whether or not the earlier ones have been answered."""
    outcomes: Counter[str] = Counter()

    async def send(pair: Texts) -> None:
        async with Client(port) as client:
            status, answer = await client.ask(pair)
        if status != 200:
            outcomes[str(status)] += 1
            return
        gap = np.abs(np.subtract(answer["predictions"][0]["probabilities"], expected[pair])).max()
        outcomes["right" if gap < 1e-3 else "wrong"] += 1

    for minute in range(1, minutes + 1):
        start = time.perf_counter()
        async with asyncio.TaskGroup() as calls:
            for number, pair in enumerate(islice(cycle(expected), int(60 * rate))):
                await asyncio.sleep(start + number / rate - time.perf_counter())
                calls.create_task(send(pair))
        (kilobytes,) = re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
        print(f"Minute {minute}: {dict(outcomes)}, {int(kilobytes) / 1e6:.2f} GB", flush=True)


if __name__ == "__main__":
    main()
