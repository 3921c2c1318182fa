"""Timeouts that must expire without further activity."""

import concurrent.futures
import time

from allot import protocol_pb2, service_pb2_grpc
from grpc import StatusCode
from harness import PATIENCE as TIMEOUT
from harness import ProcessTest, get
from harness import eventually as wait_until


class TimeoutTest(ProcessTest):
    def test_stalled_reader_is_disconnected_without_further_messages(self):
        agents = "".join(f"agent add {index:01000} resources=cpus:1\n" for index in range(5000))
        self.serve(agents, "--offer-timeout", "1000")
        # The one run's offers are larger than the flow-control window, and nothing follows them.
        peer = self.peer(options=[("grpc.http2.bdp_probe", 0)])
        peer.send({"subscribe": {"framework": {"id": "stalled", "roles": [{"role": "eng"}]}}})

        def has_offer_count(expected):
            return self.json("/state?list=")["cluster"]["offers"] == str(expected)

        wait_until(lambda: has_offer_count(5000))
        wait_until(lambda: has_offer_count(0))
        code, details = peer.ending()
        self.assertEqual(code, StatusCode.RESOURCE_EXHAUSTED)
        self.assertIn("not read within", details)

    def test_http_answers_while_allocator_is_blocked(self):
        self.serve("".join(f"agent add a{index} resources=cpus:1\n" for index in range(20000)))
        self.assertEqual(get(self.http, "/healthz").text, "ok\n")
        # Each audit visits every agent, so this request occupies the allocator for minutes.
        stub = service_pb2_grpc.MasterServiceStub(self.channel())
        call = stub.Administer.future(protocol_pb2.Request(events=[{"audit": {}}] * 90000))
        self.addCleanup(call.cancel)
        wait_until(lambda: get(self.http, "/healthz").status == 503)

        with concurrent.futures.ThreadPoolExecutor(80) as executor:
            state_reads = [executor.submit(get, self.http, "/state") for _ in range(40)]
            start_time = time.monotonic()
            probes = [executor.submit(get, self.http, "/healthz") for _ in range(40)]
            self.assertEqual({probe.result(TIMEOUT).status for probe in probes}, {503})
            # The deadline is 1.5 s. The margin is for a loaded machine, and is below that of /state.
            self.assertLess(time.monotonic() - start_time, 6)
            self.assertEqual(get(self.http, "/metrics").status, 200)
            self.assertEqual({read.result(TIMEOUT).status for read in state_reads}, {503})
