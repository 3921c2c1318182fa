"""Runs allot's programs as processes on loopback. CMake sets ALLOT_BUILD and PYTHONPATH."""
import functools
import http.client
import json
import os
import pathlib
import queue
import re
import subprocess
import tempfile
import time
import unittest

import grpc
from allot import protocol_pb2, service_pb2_grpc

SOURCE = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ["ALLOT_BUILD"])
ALLOT = BUILD / "allot"
PATIENCE = 60  # seconds: only a failing test waits this long
MARKUP = '<b>"x"</b>'
DIRECT = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]


def eventually(probe):
    """Returns the probe's first true result. It may also fail by an assertion until then."""
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            result = probe()
            assert result or result is None, f"still {result!r}"
            return result
        except AssertionError:
            if time.monotonic() > deadline:
                raise
        time.sleep(0.02)


def get(address, path, method="GET", **arguments):
    connection = http.client.HTTPConnection(address, timeout=PATIENCE)
    try:
        connection.request(method, path, **arguments)
        response = connection.getresponse()
        response.text = response.read().decode()
        return response
    finally:
        connection.close()


def amounts(quantities):
    return {q["name"]: int(q["thousandths"]) / 1000 for q in quantities}


def cpus(count):
    return [{"name": "cpus", "scalar": {"value": count}}]


class Authority:
    """Certificates, made by the very commands in the manual."""

    def __init__(self):
        self.temporary = tempfile.TemporaryDirectory()
        self.folder = pathlib.Path(self.temporary.name)
        manual = (SOURCE / "docs/operating.md").read_text()
        commands = re.search(r"```sh\n(umask.*?)```", manual, re.S)[1]
        commands += """
            issue agent-2 clientAuth URI:allot:agent
            issue web-team clientAuth URI:allot:role/eng/web
            issue disguised clientAuth DNS:allot:operator
        """
        subprocess.run(["sh", "-ec", commands], cwd=self.folder, check=True, capture_output=True)

    def files(self, name):
        return [self.folder / file for file in ("ca.pem", f"{name}.pem", f"{name}.key")]

    def flags(self, name):
        return [word for pair in zip(("--ca", "--cert", "--key"), self.files(name)) for word in pair]

    def credentials(self, name):
        ca, cert, key = (file.read_bytes() for file in self.files(name))
        return grpc.ssl_channel_credentials(ca, key, cert)


authority = functools.cache(Authority)


class Peer:
    """One stream. It reads only when it is told to."""

    def __init__(self, channel):
        self.outbox = queue.Queue()
        self.stream = service_pb2_grpc.MasterServiceStub(channel).Join(
            iter(self.outbox.get, None), timeout=3 * PATIENCE)
        self.updates = protocol_pb2.Updates()

    def send(self, *events, **fields):
        self.outbox.put(protocol_pb2.Request(events=events, **fields))

    def read(self):
        delivery = next(self.stream)
        self.updates.MergeFrom(delivery.updates)
        return delivery

    def call(self, **event):
        """Returns the reply's refusals."""
        self.send(event)
        while not (delivery := self.read()).HasField("reply"):
            pass
        return list(delivery.reply.refusals)

    def subscribe(self, framework, role, **fields):
        return self.call(subscribe={"framework": {"id": framework, "roles": [{"role": role}], **fields}})

    def await_updates(self, field, count=1):
        while len(getattr(self.updates, field)) < count:
            self.read()
        return getattr(self.updates, field)

    def ending(self):
        try:
            for _ in self.stream:
                pass
        except grpc.RpcError:
            pass
        return self.stream.code(), self.stream.details()

    def close(self):
        self.outbox.put(None)
        self.stream.cancel()


class ProcessTest(unittest.TestCase):
    """Has a private folder, to which allot's default paths point too."""

    def setUp(self):
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.folder = pathlib.Path(temporary.name)
        self.environment = {**os.environ, "HOME": temporary.name, "XDG_RUNTIME_DIR": temporary.name,
                            "XDG_STATE_HOME": str(self.folder / "state")}
        self.socket = self.folder / "allot.sock"
        self.settings = self.folder / "state/allot/settings.scn"

    def start(self, *command, **arguments):
        process = subprocess.Popen(command, env=self.environment, cwd=self.folder, text=True, **arguments)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def allot(self, *words, input="", status=0):
        done = subprocess.run([ALLOT, *words], env=self.environment, cwd=self.folder, input=input,
                              capture_output=True, text=True, timeout=PATIENCE)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def serve(self, scenario="", *flags, listen=None, **arguments):
        (self.folder / "start.scn").write_text(scenario)
        if listen:
            flags += ("--listen", listen, *authority().flags("master"))
        self.master = self.start(ALLOT, "serve", "start.scn", "--http", "127.0.0.1:0", *flags,
                                 stdout=subprocess.PIPE, **arguments)
        line = self.master.stdout.readline()
        ready = re.fullmatch(r"listening socket=(\S+) http=(\S+)(?: listen=(\S+))?\n", line)
        self.assertTrue(ready, line)
        self.announced_socket, self.http, self.listen = ready.groups()

    def crash(self, process):
        process.kill()
        process.wait()

    def apply(self, text, status=0):
        return self.allot("apply", "-", input=text, status=status)

    def status(self):
        return json.loads(self.allot("status", "--json").stdout)

    def json(self, path):
        response = get(self.http, path)
        self.assertEqual(response.status, 200, response.text)
        return json.loads(response.text)

    def channel(self, credentials=None, options=()):
        options = [*DIRECT, *options]
        if isinstance(credentials, str):
            credentials = authority().credentials(credentials)
        channel = (grpc.secure_channel(self.listen, credentials, options) if credentials
                   else grpc.insecure_channel(f"unix:{self.socket}", options))
        self.addCleanup(channel.close)
        return channel

    def peer(self, credentials=None, options=()):
        peer = Peer(self.channel(credentials, options))
        self.addCleanup(peer.close)
        return peer

    def administer(self, *events, channel=None):
        stub = service_pb2_grpc.MasterServiceStub(channel or self.channel())
        return stub.Administer(protocol_pb2.Request(events=events), timeout=PATIENCE)
