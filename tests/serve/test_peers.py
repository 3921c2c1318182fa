"""Streams, and peers that misbehave while a good one stays connected."""
import os
import pathlib
import random
import signal
import socket
import sys
import time

import grpc
from allot import protocol_pb2, service_pb2_grpc
from harness import (DIRECT, PATIENCE, SOURCE, Authority, ProcessTest, authority, cpus,
                     eventually, get)

Code = grpc.StatusCode
MAX_REQUEST_BYTES = 16 << 20


def agents(count, attributes="rack:r"):
    return "".join(f"agent add a{i} resources=cpus:1 attributes={attributes}\n" for i in range(count))


class Streams(ProcessTest):
    def test_a_run_past_grpcs_message_limit_arrives_whole(self):
        self.serve(agents(3000, "a:" + "x" * 1000 + ";b:" + "y" * 1000))
        peer = self.peer()
        peer.subscribe("f", "r")
        self.assertEqual(len({offer.agent for offer in peer.await_updates("offers", 3000)}), 3000)
        self.assertGreater(peer.updates.ByteSize(), 4 << 20)

    def test_a_peer_that_closes_its_side_gets_every_reply_in_order(self):
        self.serve()
        peer = self.peer()
        peer.subscribe("f", "r")
        for number in range(1, 1201):
            peer.send({"revive": {}}, id=number)
        peer.outbox.put(None)
        replies = [delivery.reply for delivery in peer.stream if delivery.HasField("reply")]
        self.assertEqual([(r.request, len(r.refusals)) for r in replies], [(n, 0) for n in range(1, 1201)])
        self.assertEqual(peer.stream.code(), Code.OK)

    def test_a_lost_stream_meets_the_timeouts(self):
        self.serve("", "--agent-reregister-timeout", "0.1", "--failover-timeout", "0.1")
        agent, scheduler = self.peer(), self.peer()
        self.assertFalse(agent.call(register_agent={"agent": {"agent": "a", "resources": cpus(1)}}))
        self.assertFalse(scheduler.subscribe("f", "r"))
        agent.close()
        scheduler.close()
        eventually(lambda: [self.status()["cluster"][key] for key in ("agents", "frameworks")] == ["0", "0"])

    def test_keepalive_finds_a_frozen_peer_and_spares_a_quiet_one(self):
        self.serve()
        quiet = self.peer()
        quiet.subscribe("quiet", "r")
        frozen = self.start(sys.executable, SOURCE / "examples/remote/scheduler.py", "frozen", "r", "1",
                            f"unix:{self.socket}")

        def active():
            return {f["id"]: f["active"] for f in self.json("/state?list=frameworks")["frameworks"]}

        eventually(lambda: active().get("frozen", False))
        frozen.send_signal(signal.SIGSTOP)
        eventually(lambda: active() == {"frozen": False, "quiet": True})
        self.assertFalse(quiet.call(revive={}))

    def test_reflection_lists_the_service(self):
        self.serve()
        reflect = self.channel().stream_stream("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo")
        list_services = b"\x3a\x01*"
        self.assertIn(b"allot.v1.MasterService", next(reflect(iter([list_services]), timeout=PATIENCE)))


class Misbehaviour(ProcessTest):
    """Each test ends by showing that the good scheduler is served, and that shutdown is prompt."""

    def setUp(self):
        super().setUp()
        self.serve(agents(1), listen="127.0.0.1:0")
        self.good = self.peer("ml-team")
        self.assertFalse(self.good.subscribe("good", "eng/ml"))
        self.offer = self.good.await_updates("offers")[0]

    def tearDown(self):
        self.assertFalse(self.good.call(accept={
            "offers": [self.offer.id], "steps": [{"launch": {"task": "t", "resources": cpus(1)}}]}))
        self.assertEqual(self.good.await_updates("launches")[0].user, "ml-team")
        self.assertEqual(get(self.http, "/healthz").text, "ok\n")
        self.master.terminate()
        self.assertEqual(self.master.wait(8), 0)  # sooner than any timeout would drop a peer

    def connect(self, address):
        family = socket.AF_UNIX if address is self.socket else socket.AF_INET
        connection = socket.socket(family)
        self.addCleanup(connection.close)
        connection.settimeout(PATIENCE)
        connection.connect(str(address) if address is self.socket else ("127.0.0.1", int(address.split(":")[1])))
        return connection

    def assert_idle(self):
        def cpu_seconds():
            fields = pathlib.Path(f"/proc/{self.master.pid}/stat").read_text().split()
            return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

        before = cpu_seconds()
        time.sleep(0.5)  # the window of the measurement
        self.assertLess(cpu_seconds() - before, 0.1)

    def assert_fails(self, code, channel):
        with self.assertRaises(grpc.RpcError) as raised:
            self.administer({"set_weight": {"role": "intruder", "weight": 2}}, channel=channel)
        self.assertEqual(raised.exception.code(), code)
        self.assertNotIn("intruder", self.allot("status").stdout)

    def test_no_certificate_a_foreign_one_and_no_tls(self):
        ca = authority().files("master")[0].read_bytes()
        foreign = Authority()
        self.addCleanup(foreign.temporary.cleanup)
        _, cert, key = (file.read_bytes() for file in foreign.files("operator"))
        self.assert_fails(Code.UNAVAILABLE, self.channel(grpc.ssl_channel_credentials(ca)))
        self.assert_fails(Code.UNAVAILABLE, self.channel(grpc.ssl_channel_credentials(ca, key, cert)))
        with grpc.insecure_channel(self.listen, DIRECT) as plain:
            self.assert_fails(Code.UNAVAILABLE, plain)
        self.assert_idle()

    def test_calls_that_the_certificate_does_not_allow(self):
        for name in ("ml-team", "agent-1", "disguised"):
            self.assert_fails(Code.PERMISSION_DENIED, self.channel(name))
        for name, event, cause in (
                ("web-team", {"subscribe": {"framework": {"id": "f", "roles": [{"role": "eng"}]}}}, '"eng"'),
                ("web-team", {"subscribe": {"framework": {"id": "good", "user": "ml-team"}}}, 'user "web-team"'),
                ("web-team", {"register_agent": {}}, "allot:agent"),
                ("agent-1", {"register_agent": {"agent": {"agent": "a0"}}}, 'agent "agent-1"'),
                ("agent-1", {"subscribe": {"framework": {"id": "f"}}}, "allot:role"),
                ("agent-1", {"watch_tasks": {}}, "allot:operator"),
                ("disguised", {"describe": {}}, "allot:agent or allot:role"),
                ("operator", {"subscribe": {"framework": {"id": "f"}}}, "allot:role")):
            peer = self.peer(name)
            peer.send(event)
            code, details = peer.ending()
            self.assertEqual(code, Code.PERMISSION_DENIED)
            self.assertIn(cause, details)
        peer = self.peer("web-team")
        peer.send({"remove_framework": {"framework": "good"}}, as_operator=True)
        self.assertEqual(peer.ending()[0], Code.PERMISSION_DENIED)

    def test_anothers_framework_is_out_of_reach(self):
        peer = self.peer("web-team")
        self.assertTrue(peer.call(remove_framework={"framework": "good"}))
        self.assertEqual(peer.subscribe("good", "eng/web")[0].code, protocol_pb2.Refusal.CONFLICT)
        self.assertFalse(peer.subscribe("mine", "eng/web"))
        self.assertTrue(peer.call(decline={"offers": [self.offer.id]}))
        self.assertTrue(peer.call(set_quota={"role": "eng/web"}))

    def test_stray_bytes(self):
        rng = random.Random(1)
        preface = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
        for address in (self.listen, self.socket, self.http):
            for start in (b"", preface, b"\x16\x03\x01\xff\xff", b"GET / HTTP/1.1\r\n"):
                self.connect(address).sendall(start + rng.randbytes(2000))
        join = self.channel("web-team").stream_stream("/allot.v1.MasterService/Join")
        self.assertEqual(join(iter([b"\xff\xff\xff"]), timeout=PATIENCE).code(), Code.INVALID_ARGUMENT)
        self.assert_idle()

    def test_the_limit_on_a_request(self):
        stub = service_pb2_grpc.MasterServiceStub(self.channel("web-team"))
        for excess, code in ((0, Code.OK), (1, Code.RESOURCE_EXHAUSTED)):
            request = protocol_pb2.Request(events=[{"kill": {"task": "x" * (MAX_REQUEST_BYTES - 16 + excess)}}])
            self.assertEqual(request.ByteSize(), MAX_REQUEST_BYTES + excess)
            stream = stub.Join(iter([request]), timeout=PATIENCE)
            if code == Code.OK:
                self.assertTrue(list(stream)[0].reply.refusals)
            self.assertEqual(stream.code(), code)

    def test_silent_connections(self):
        for address in (self.listen, self.socket, self.http):
            for _ in range(50):
                self.connect(address)
        self.connect(self.http).sendall(b"GET /metrics HT")
        self.assert_idle()

    def test_a_peer_that_stops_reading_is_cut_off(self):
        deaf = self.peer("web-team", [("grpc.http2.bdp_probe", 0)])
        deaf.call(subscribe={"framework": {"id": "deaf", "roles": [{"role": "eng/web", "suppressed": True}]}})
        self.assertFalse(deaf.call(ask={"task": "t" * 1000, "count": 1000,
                                        "size": [{"name": "cpus", "thousandths": 9000}]}))
        for _ in range(100):
            deaf.send({"list_tasks": {}})  # a megabyte each
        eventually(lambda: not self.status()["frameworks"][0]["active"])
        code, details = deaf.ending()
        self.assertEqual(code, Code.RESOURCE_EXHAUSTED)
        self.assertIn("limit", details)

        still_deaf = self.peer("web-team", [("grpc.http2.bdp_probe", 0)])
        self.assertFalse(still_deaf.subscribe("deaf", "eng/web"))
        for _ in range(5):
            still_deaf.send({"list_tasks": {}})
        still_deaf.send({"finish": {"task": "*"}})
        eventually(lambda: self.status()["cluster"]["asks"] == "0")
        eventually(self.assert_idle)
