"""What operators apply outlives the master."""
import itertools
import random
import threading

import grpc
from allot import protocol_pb2
from harness import MARKUP, ProcessTest, amounts, cpus


class Settings(ProcessTest):
    def restart(self, scenario=""):
        self.crash(self.master)
        self.serve(scenario)

    def roles(self):
        return {role["role"]: role for role in self.status()["roles"]}

    def test_every_kind_comes_back_and_overrides_the_file(self):
        start = ("agent add a1 resources=cpus:1\nagent add a2 resources=cpus:1\n"
                 "weight undone 5\nquota eng limits=cpus:9\n")
        self.serve(start)
        self.apply(f"quota eng limits=cpus:1\nquota eng guarantees=cpus:0.5 limits=cpus:2 lend\n"
                   f"weight {MARKUP} 0.1\nweight undone 1\nlimit ops user=ann limits=cpus:1\n"
                   f"whitelist a2\nmaintenance a1 start=100 duration=5")
        before = self.roles(), self.json("/state?list=agents")["agents"]
        self.restart(start)
        self.assertEqual((self.roles(), self.json("/state?list=agents")["agents"]), before)
        self.assertEqual(set(before[0]), {"eng", "ops", MARKUP, MARKUP.split("/")[0]})
        self.assertEqual(amounts(before[0]["eng"]["limits"]), {"cpus": 2})
        self.assertEqual([(a["usable"], "maintenance" in a) for a in before[1]], [(False, True), (True, False)])

    def test_a_saved_limit_binds_the_asks_of_the_file(self):
        start = "agent add a resources=cpus:9\nframework add f roles=r suppressed=r\nask f t cpus:1 count=9"
        self.serve()
        self.apply("quota r limits=cpus:2")
        self.restart(start)
        self.apply("allocate")
        self.assertEqual(amounts(self.roles()["r"]["held"]), {"cpus": 2})

    def test_maintenance_waits_for_its_agent(self):
        register = {"agent": {"agent": "a1", "resources": cpus(1)}}
        self.serve()
        self.peer().call(register_agent=register)
        self.apply("maintenance a1 start=100")
        self.restart()
        self.apply("weight saves-again 2")
        self.restart()
        self.peer().call(register_agent=register)
        self.assertEqual(self.json("/state?list=agents")["agents"][0]["maintenance"]["start_seconds"], 100)
        self.apply("agent remove a1")
        self.assertNotIn("maintenance", self.settings.read_text())

    def test_what_is_refused_is_not_saved(self):
        self.serve()
        reply = self.administer({"set_whitelist": {"hostnames": ["a,b\nweight x 2"]}},
                                {"set_weight": {"role": "kept", "weight": 2}},
                                {"set_maintenance": {"agent": "nobody"}})
        self.assertEqual([(r.event, r.code) for r in reply.refusals],
                         [(0, protocol_pb2.Refusal.INVALID), (2, protocol_pb2.Refusal.UNKNOWN)])
        self.assertEqual(self.settings.read_text(), "# allot settings, format 1\nweight kept 2\n")

    def test_a_failed_write_is_reported(self):
        self.serve()
        obstacle = self.settings.with_suffix(".scn.new")
        obstacle.mkdir()
        self.assertIn("a restart would lose it", self.apply("weight a 2", status=1).stderr)
        obstacle.rmdir()
        self.apply("weight b 2")
        self.restart()
        self.assertEqual(set(self.roles()), {"a", "b"})

    def test_a_file_that_it_cannot_read_is_left_alone(self):
        self.settings.parent.mkdir(parents=True)
        for text, cause in (("# allot settings, format 2\n", "format is 2"),
                            ("", "does not start with"),
                            ("# allot settings, format 1\nweight a\n", "settings.scn:2:"),
                            ("# allot settings, format 1\nallocate\n", "not a setting")):
            self.settings.write_text(text)
            self.assertIn(cause, self.allot("serve", "--http", "127.0.0.1:0", status=2).stderr)
            self.assertEqual(self.settings.read_text(), text)

    def test_sigkill_during_writes_loses_nothing_that_was_acknowledged(self):
        rng = random.Random(1)
        weights = itertools.count(2)
        self.serve()
        for _ in range(12):
            channel, acknowledged = self.channel(), None
            killer = threading.Timer(rng.uniform(0, 0.03), self.master.kill)
            with self.assertRaises(grpc.RpcError):
                for weight in weights:
                    events = ({"set_weight": {"role": f"r{i}", "weight": weight}} for i in range(50))
                    self.administer(*events, channel=channel)
                    if acknowledged is None:
                        killer.start()
                    acknowledged = weight
            self.restart()
            found = [role["weight"] for role in self.roles().values()]
            self.assertIn(found, ([acknowledged] * 50, [acknowledged + 1] * 50))
