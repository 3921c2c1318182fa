"""Error messages for bad arguments, and output that must be valid input."""

import subprocess

from allot import protocol_pb2
from google.protobuf import json_format
from harness import ProcessTest, authority, get


class DiagnosticsTest(ProcessTest):
    def test_misspelled_command_and_option_get_suggestions(self):
        for arguments, expected in (
            (["stauts"], "unknown command 'stauts'; did you mean 'status'?"),
            (["Serve", "file.scn"], "did you mean 'serve'?"),
            (["status", "--jsno"], "unknown option '--jsno'; did you mean '--json'?"),
            (["status", "--timout=3"], "did you mean '--timeout'?"),
            (["frobnicate"], "unknown command 'frobnicate'\n"),
        ):
            self.assertIn(expected, self.allot(*arguments, status=2).stderr)

    def test_explain_rejects_invalid_utf8(self):
        self.serve("framework add f roles=eng")
        self.assertEqual(self.allot("explain", b"\xff", status=2).stderr, "allot: FRAMEWORK is not valid UTF-8\n")
        self.assertEqual(self.allot("explain", "f", b"\xc3", status=2).stderr, "allot: TASK is not valid UTF-8\n")
        response = get(self.http, "/explain?framework=f&task=%FF")
        self.assertEqual((response.status, response.text), (400, "the query parameter task is not valid UTF-8\n"))

    def test_weak_certificate_is_named_in_one_line(self):
        command = "openssl req -x509 -newkey rsa:1024 -noenc -subj /CN=weak -keyout weak.key -out weak.pem"
        subprocess.run(command.split(), cwd=self.folder, check=True, capture_output=True)
        ca, cert, key = authority().files("master")
        for files in ((ca, "weak.pem", "weak.key"), ("weak.pem", cert, key)):
            flags = ["--ca", files[0], "--cert", files[1], "--key", files[2]]
            for arguments in (["serve", "--http", "127.0.0.1:0", "--listen"], ["status", "--connect"]):
                stderr = self.allot(*arguments, "127.0.0.1:0", *flags, status=2).stderr
                self.assertRegex(stderr, r"\Aallot: weak.pem is too weak.*1024-bit key.*\n\Z")

    def test_agent_printed_by_state_can_be_added(self):
        self.serve(
            "agent add a resources=cpus:8;cpus(db):1;mem(db@ops):64;ports:[0-9];"
            "disk[mount=/m]:9;disk[path=/d]:9;disk(db@ops)[shared,volume=v1]:9"
        )
        [expected] = self.json("/state?list=agents")["agents"]
        self.apply("agent remove a")
        event = json_format.ParseDict({"add_agent": expected["agent"]}, protocol_pb2.Event())
        self.assertEqual(list(self.administer(event).refusals), [])
        self.assertEqual(self.json("/state?list=agents")["agents"], [expected])
        self.assertNotIn("role", expected["agent"]["resources"][0])
