"""Which clients may read each HTTP path."""

import os
import socket
import subprocess
import sys
import unittest

from harness import PATIENCE as TIMEOUT
from harness import ProcessTest, get

NOBODY_UID = 65534
PUBLIC_PATHS = ["/metrics", "/healthz"]
PRIVATE_PATHS = ["/", "/state", "/explain?framework=f"]
SCENARIO = "framework add f roles=eng"
PRINT_STATUS_CODES = """
import http.client, sys
for path in sys.argv[2:]:
    connection = http.client.HTTPConnection(sys.argv[1])
    connection.request("GET", path)
    print(connection.getresponse().status)
"""
requires_root = unittest.skipUnless(os.geteuid() == 0, "only root can run a client as another user")


class HttpAccessTest(ProcessTest):
    def get_status_codes(self, paths, user=None):
        command = [sys.executable, "-I", "-c", PRINT_STATUS_CODES, self.http, *paths]
        return {int(code) for code in subprocess.check_output(command, user=user, cwd="/", timeout=TIMEOUT).split()}

    def test_owner_reads_every_path(self):
        self.serve(SCENARIO)
        self.assertEqual(self.get_status_codes(PUBLIC_PATHS + PRIVATE_PATHS), {200})

    def test_owner_is_recognized_after_half_close(self):
        self.serve()
        with socket.create_connection(self.http.split(":"), TIMEOUT) as connection:
            connection.sendall(b"GET /state HTTP/1.0\r\n\r\n")
            connection.shutdown(socket.SHUT_WR)
            self.assertEqual(connection.recv(12).split()[1], b"200")

    @requires_root
    def test_other_user_reads_only_metrics_and_health(self):
        self.serve(SCENARIO)
        self.assertEqual(self.get_status_codes(PUBLIC_PATHS, NOBODY_UID), {200})
        self.assertEqual(self.get_status_codes(PRIVATE_PATHS, NOBODY_UID), {403})

    @requires_root
    def test_public_flag_admits_other_user(self):
        self.serve(SCENARIO, "--http-public")
        self.assertEqual(self.get_status_codes(PUBLIC_PATHS + PRIVATE_PATHS, NOBODY_UID), {200})

    def test_public_flag_keeps_host_check(self):
        self.serve(SCENARIO, "--http-public")
        self.assertEqual(get(self.http, "/state", headers={"Host": "other.example"}).status, 403)
