#!/usr/bin/python3
"""Measures jobs on the local agent. The exit status is 1 if a figure misses its target."""

import argparse
import contextlib
import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time

JOB_COUNT = 2000
TASK_COUNT = 1_000_000
FILL_HISTORY = """
    WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < :count)
    INSERT INTO tasks SELECT NULL, :now - n / 2, :now - n / 2 - n % 3600,
        'cpus:' || (1 + n % 8) || ';mem:4096', 'team' || (n % 50), 'user' || (n % 200), '',
        'jobs:user' || (n % 200), n, 'local', :now - n, 'succeeded', '', 'no_room', NULL, 0, NULL FROM numbers"""


def measure_seconds(command: list[str], stdin: bytes = b"") -> float:
    start = time.perf_counter()
    subprocess.run(command, input=stdin, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def measure_figures(allot: str, directory: str) -> list[tuple[str, float, float]]:
    """Returns the name, value and target of each figure."""
    batch = [allot, "submit", "--count", str(JOB_COUNT), "--wait", "--", "true"]
    pairs = [(measure_seconds(["xargs", "-P2", "-n1", "true"], b"x\n" * JOB_COUNT), measure_seconds(batch))
             for _ in range(5)]
    xargs_seconds, batch_seconds = (statistics.median(column) for column in zip(*pairs, strict=True))
    print(f"{JOB_COUNT} jobs: xargs -P2 {xargs_seconds:.2f} s, allot {batch_seconds:.2f} s")
    latency = statistics.median(measure_seconds([allot, "submit", "--wait", "--", "true"]) for _ in range(101))
    with contextlib.closing(sqlite3.connect(f"{directory}/allot/jobs/allot.db", timeout=60)) as database, database:
        database.execute(FILL_HISTORY, {"count": TASK_COUNT, "now": time.time()})
    usage = statistics.median(measure_seconds([allot, "usage", "--since", "7d"]) for _ in range(5))
    return [("time relative to xargs", batch_seconds / xargs_seconds, 3),
            ("submit --wait, ms", latency * 1000, 20),
            (f"usage of {TASK_COUNT} tasks, s", usage, 1)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("allot", help="the path of the command")
    allot = parser.parse_args().allot
    with tempfile.TemporaryDirectory() as directory:
        os.environ.update(XDG_RUNTIME_DIR=directory, XDG_STATE_HOME=directory)
        serve = [allot, "serve", "--local-agent", "--resources", "cpus:2", "--http", "127.0.0.1:0"]
        with subprocess.Popen(serve, stdout=subprocess.PIPE) as master:
            try:
                assert master.stdout and master.stdout.readline().startswith(b"listening")
                figures = measure_figures(allot, directory)
            finally:
                master.terminate()
    for name, value, target in figures:
        print(f"{name}: {value:.2f} (target {target})")
    return int(any(value > target for _, value, target in figures))


if __name__ == "__main__":
    sys.exit(main())
