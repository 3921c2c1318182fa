"""The master's RSS under repeated requests. benchmarks/soak.py is the long version."""

import concurrent.futures
import pathlib
import re
import unittest

from allot import service_pb2_grpc
from harness import BUILD, ProcessTest, get
from harness import PATIENCE as TIMEOUT


@unittest.skipIf("ALLOT_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text(), "ASan retains freed memory")
class MemoryTest(ProcessTest):
    def get_rss_kibibytes(self):
        return int(re.search(r"VmRSS:\s+(\d+)", pathlib.Path(f"/proc/{self.master.pid}/status").read_text())[1])

    def test_closed_streams_retain_no_memory(self):
        self.serve()
        stub = service_pb2_grpc.MasterServiceStub(self.channel())

        def open_streams(count):
            for _ in range(count):
                self.assertEqual(list(stub.Join(iter([]), timeout=TIMEOUT)), [])

        open_streams(2000)
        initial_rss = self.get_rss_kibibytes()
        open_streams(6000)
        self.assertLess(self.get_rss_kibibytes() - initial_rss, 3000)

    def test_state_polling_does_not_grow_rss(self):
        self.serve("".join(f"agent add a{index} resources=cpus:8;mem:64;ports:[1-9]\n" for index in range(5000)))

        def read_state(count):
            with concurrent.futures.ThreadPoolExecutor(2) as executor:
                responses = executor.map(get, [self.http] * count, ["/state?limit=5000"] * count)
                self.assertEqual({response.status for response in responses}, {200})

        initial_rss = self.get_rss_kibibytes()
        read_state(6)
        self.assertLess(self.get_rss_kibibytes() - initial_rss, 100_000)
