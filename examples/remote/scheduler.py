#!/usr/bin/python3
"""Keeps TASKS tasks of one CPU running. docs/protocol.md says how to generate its imports.

usage: scheduler.py FRAMEWORK ROLE TASKS unix:SOCKET
       scheduler.py FRAMEWORK ROLE TASKS HOST:PORT CA CERT KEY
"""
import pathlib, queue, random, sys, time

import grpc
from allot import protocol_pb2, service_pb2_grpc

OPTIONS = [("grpc.keepalive_time_ms", 5000), ("grpc.keepalive_timeout_ms", 5000),
           ("grpc.http2.max_pings_without_data", 0), ("grpc.max_reconnect_backoff_ms", 2000),
           ("grpc.initial_reconnect_backoff_ms", 100), ("grpc.enable_http_proxy", 0)]
ONE_CPU = [{"name": "cpus", "scalar": {"value": 1}}]


def session(channel: grpc.Channel, outbox: queue.Queue, name: str, role: str, wanted: int) -> None:
    def send(number: int = 0, **event: dict) -> None:
        outbox.put(protocol_pb2.Request(id=number, events=[event]))

    tasks: set[str] = set()  # the master lists those that run already
    send(1, subscribe={"framework": {"id": name, "roles": [{"role": role}]}})
    master = service_pb2_grpc.MasterServiceStub(channel)
    for delivery in master.Join(iter(outbox.get, None), wait_for_ready=True):
        updates, reply = delivery.updates, delivery.reply
        if updates.HasField("dismissed") or (reply.refusals and reply.request == 1):
            sys.exit(f"not the scheduler of {name}: {delivery}")
        if reply.refusals:
            tasks.discard(f"task-{reply.request}")
        tasks |= {launch.task.task for launch in updates.launches}
        tasks -= {ended.task for ended in updates.ended}
        for offer in updates.offers:
            cpus = sum(r.scalar.value for r in offer.resources
                       if r.name == "cpus" and not r.reservations)
            if cpus >= 1 and len(tasks) < wanted:
                number = time.time_ns()  # never the id of a task whose agent is still away
                tasks.add(f"task-{number}")
                step = {"launch": {"task": f"task-{number}", "resources": ONE_CPU}}
                send(number, accept={"offers": [offer.id], "steps": [step], "refuse_seconds": 0})
            else:
                send(decline={"offers": [offer.id]})
        for surplus in sorted(tasks)[wanted:]:  # an agent came back with older ones
            tasks.remove(surplus)
            send(kill={"task": surplus})


def main(name: str, role: str, tasks: str, target: str, *pem_files: str) -> None:
    if pem_files:
        ca, cert, key = (pathlib.Path(path).read_bytes() for path in pem_files)
        channel = grpc.secure_channel(target, grpc.ssl_channel_credentials(ca, key, cert), OPTIONS)
    else:
        channel = grpc.insecure_channel(target, OPTIONS)
    while True:
        outbox: queue.Queue = queue.Queue()
        try:
            session(channel, outbox, name, role, int(tasks))
        except grpc.RpcError as error:
            if error.code() == grpc.StatusCode.PERMISSION_DENIED:
                sys.exit(error.details())
            print(f"{error.details()}; trying again", file=sys.stderr)
        finally:
            outbox.put(None)
        time.sleep(random.uniform(0.1, 0.5))  # gRPC backs off further while nobody listens


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) in (5, 8) else sys.exit(__doc__)
