#!/usr/bin/python3
"""Checks that `allot serve` does not grow under a steady load.

In each cycle a scheduler joins on a new stream, submits an ask, waits for its launch, finishes the
task and leaves, and /state is read once. The exit status is 1 if the master's final RSS is more than
10% above its RSS after the first tenth of the cycles.
"""

import argparse
import http.client
import pathlib
import queue
import re
import subprocess
import sys
import tempfile
from typing import Any

import grpc
from allot import protocol_pb2, service_pb2_grpc

MAX_RSS_GROWTH = 0.1
TIMEOUT_SECONDS = 60


def get_rss_mebibytes(pid: int) -> float:
    status = pathlib.Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(r"VmRSS:\s+(\d+)", status)[0]) / 1024


def run_scheduler(stub: Any, framework: str) -> None:
    """Runs one task on a new stream, and removes the framework."""
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    subscribe = {"framework": {"id": framework, "user": framework, "roles": [{"role": "soak", "suppressed": True}]}}
    ask = {"task": "task", "size": [{"name": "cpus", "thousandths": 1000}]}
    requests.put(protocol_pb2.Request(events=[{"subscribe": subscribe}, {"ask": ask}]))
    for delivery in stub.Join(iter(requests.get, None), timeout=TIMEOUT_SECONDS):
        if delivery.reply.refusals:
            raise RuntimeError(f"the master refused an event of {framework}: {delivery.reply.refusals[0].reason}")
        if delivery.updates.launches:
            requests.put(protocol_pb2.Request(events=[{"finish": {"task": "task"}}, {"remove_framework": {}}]))
            requests.put(None)


def read_state(address: str) -> None:
    connection = http.client.HTTPConnection(address, timeout=TIMEOUT_SECONDS)
    connection.request("GET", "/state?limit=10")
    response = connection.getresponse()
    body = response.read()
    connection.close()
    if response.status != 200:
        raise RuntimeError(f"/state returned status {response.status}: {body.decode()}")


def measure_rss(allot: str, directory: str, cycle_count: int, agent_count: int) -> list[float]:
    """Returns the master's RSS in MiB after each tenth of `cycle_count` cycles."""
    scenario = pathlib.Path(directory, "agents.scn")
    scenario.write_text("".join(f"agent add a{index} resources=cpus:8;mem:1024\n" for index in range(agent_count)))
    socket_path = f"{directory}/allot.sock"
    command = [allot, "serve", str(scenario), "--http", "127.0.0.1:0", "--socket", socket_path, "--state", directory]
    samples = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as master:
        try:
            assert master.stdout is not None
            http_address = re.findall(r"http=(\S+)", master.stdout.readline())[0]
            with grpc.insecure_channel(f"unix:{socket_path}", [("grpc.enable_http_proxy", 0)]) as channel:
                stub = service_pb2_grpc.MasterServiceStub(channel)
                for tenth in range(10):
                    end = cycle_count * (tenth + 1) // 10
                    for index in range(cycle_count * tenth // 10, end):
                        run_scheduler(stub, f"f{index}")
                        read_state(http_address)
                    samples.append(get_rss_mebibytes(master.pid))
                    print(f"{end:9} cycles {samples[-1]:7.1f} MiB", flush=True)
        finally:
            master.terminate()
    return samples


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("allot", help="path of the allot command")
    parser.add_argument("--cycles", type=int, default=1_000_000)
    parser.add_argument("--agents", type=int, default=1000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        samples = measure_rss(arguments.allot, directory, arguments.cycles, arguments.agents)
    growth = samples[-1] / samples[0] - 1
    print(f"RSS changed by {growth:+.1%} after the first tenth; the limit is {MAX_RSS_GROWTH:+.0%}")
    return int(growth > MAX_RSS_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
