"""allot serve's start and end, and status, explain and apply."""
import json
import signal
import socket
import stat

from harness import MARKUP, PATIENCE, ProcessTest, amounts, authority, eventually

CLUSTER = """
agent add a1 resources=cpus:8;mem:1024
weight eng 2
quota eng/ml guarantees=cpus:2 limits=cpus:4;gpus:0
weight eng-x 3
framework add f roles=eng/ml suppressed=eng/ml
ask f t cpus:2 count=3
"""


class Serve(ProcessTest):
    def fails(self, *flags):
        done = self.allot("serve", *flags, *(() if "--http" in flags else ("--http", "127.0.0.1:0")), status=2)
        self.assertEqual(done.stdout, "")
        return done.stderr

    def test_the_default_socket_is_private_whatever_the_umask(self):
        self.serve(umask=0)
        self.assertEqual(self.announced_socket, str(self.socket))
        self.assertEqual(stat.S_IMODE(self.socket.stat().st_mode), 0o600)
        self.assertEqual(stat.S_IMODE(self.settings.parent.stat().st_mode), 0o700)
        self.assertIn("only your user", self.allot("serve", "--help").stdout)

    def test_signals_end_it_cleanly(self):
        for number in (signal.SIGTERM, signal.SIGINT):
            self.serve(CLUSTER)
            self.master.send_signal(number)
            self.assertEqual(self.master.wait(PATIENCE), 0)
            self.assertFalse(self.socket.exists())

    def test_a_bad_line_stops_it(self):
        for line in ("quota", "weight eng 0", "ask nobody t cpus:1"):
            (self.folder / "bad.scn").write_text(f"weight a 2\n{line}\n")
            self.assertIn("bad.scn:2:", self.fails("bad.scn"))
            self.assertFalse(self.socket.exists())
        self.assertIn("missing.scn", self.fails("missing.scn"))
        self.assertIn("--offer-timeout", self.fails("--offer-timeout", "-1"))

    def test_tcp_needs_three_good_files(self):
        self.assertIn("requires", self.fails("--listen", "127.0.0.1:0"))
        ca, cert, key = authority().files("master")
        other_key = authority().files("operator")[2]
        for files, cause in (((ca, "missing.pem", key), "cannot read missing.pem"),
                             ((key, cert, key), "not a PEM certificate"),
                             ((ca, cert, cert), "not an unencrypted PEM key"),
                             ((ca, cert, other_key), "is not the key of"),
                             (("/dev/zero", cert, key), "past the limit")):
            self.assertIn(cause, self.fails("--listen", "127.0.0.1:0", "--ca", files[0],
                                            "--cert", files[1], "--key", files[2]))
            self.assertFalse(self.socket.exists())

    def test_what_is_in_use_is_named_and_left_alone(self):
        self.serve(listen="127.0.0.1:0")
        apart = ("--socket", "other.sock", "--state", "other")
        self.assertIn(f"{self.socket} is in use", self.fails("--state", "other"))
        self.assertIn("state directory", self.fails("--socket", "other.sock"))
        self.assertRegex(self.fails(*apart, "--http", self.http), f"{self.http}.*in use")
        self.assertRegex(self.fails(*apart, "--listen", self.listen, *authority().flags("master")),
                         f"{self.listen}.*in use")
        self.allot("status")

    def test_only_a_dead_socket_is_replaced(self):
        self.socket.write_text("precious")
        self.assertIn("not a socket", self.fails())
        self.assertEqual(self.socket.read_text(), "precious")
        self.socket.unlink()
        with socket.socket(socket.AF_UNIX) as other:
            other.bind(str(self.socket))
            other.listen()
            self.assertIn("in use", self.fails())
        self.serve()
        self.allot("status")


class Calls(ProcessTest):
    def test_status_prints_the_tree(self):
        self.serve(CLUSTER)
        eventually(lambda: self.status()["cluster"]["tasks"] == "2")
        self.assertEqual(self.allot("status").stdout.split("\n\n")[1].splitlines(), [
            "ROLE      WEIGHT  SHARE  HELD    PENDING  GUARANTEE  LIMIT",
            "eng       2       50.0%  cpus:4  cpus:2   -          -",
            "  eng/ml  1       50.0%  cpus:4  cpus:2   cpus:2     cpus:4;gpus:0",
            "eng-x     3       0.0%   -       -        -          -"])

    def test_explain_prints_sentences(self):
        self.serve(CLUSTER)
        eventually(lambda: self.status()["cluster"]["tasks"] == "2")
        reasons = json.loads(self.allot("explain", "f", "t-3", "--json").stdout)["reasons"]
        self.assertIn("limit", reasons[0]["code"])
        self.assertEqual(self.allot("explain", "f", "t-3").stdout.splitlines(),
                         [reason["sentence"] for reason in reasons])
        self.assertIn("nobody", self.allot("explain", "nobody", status=1).stderr)

    def test_names_are_printed_as_they_are(self):
        self.serve(f"framework add {MARKUP} roles={MARKUP} user={MARKUP}\nask {MARKUP} {MARKUP} cpus:1")
        self.assertIn(MARKUP, self.allot("status").stdout)
        self.assertEqual(self.status()["frameworks"][0]["roles"], [MARKUP])
        self.assertEqual(json.loads(self.allot("explain", MARKUP, MARKUP, "--json").stdout)["task"], MARKUP)

    def test_apply_names_each_refused_line_and_applies_the_rest(self):
        self.serve()
        done = self.apply("quota a limits=cpus:1\n\nagent remove nobody\nweight b 2", status=1)
        self.assertRegex(done.stderr, r"^refused: line 3: .*nobody.*\n$")
        self.assertEqual(amounts(self.status()["roles"][0]["limits"]), {"cpus": 1})
        self.apply("weight c 2\nnonsense", status=2)
        self.apply("set interval=2\nweight c 2", status=2)
        self.assertEqual([role["role"] for role in self.status()["roles"]], ["a", "b"])

    def test_over_tls(self):
        self.serve(CLUSTER, listen="127.0.0.1:0")
        connect = ("--connect", self.listen.replace("127.0.0.1", "localhost"))
        self.assertIn("eng/ml", self.allot("status", *connect, *authority().flags("operator")).stdout)
        self.assertIn("allot:operator", self.allot("status", *connect, *authority().flags("ml-team"), status=1).stderr)

    def test_without_a_master_they_do_not_wait(self):
        for words in (["status"], ["explain", "f"], ["apply", "-"]):
            done = self.allot(*words, "--timeout", "1000", status=3)
            self.assertIn(f"no master can be reached at {self.socket}", done.stderr)

    def test_a_stopped_master_meets_the_deadline(self):
        self.serve()
        self.master.send_signal(signal.SIGSTOP)
        self.assertIn("did not answer", self.allot("status", "--timeout", "0.3", status=3).stderr)
