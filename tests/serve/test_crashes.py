"""A master, agents and schedulers as processes, each killed and restarted in turn."""
import signal
import subprocess
import sys

from harness import BUILD, PATIENCE, SOURCE, ProcessTest, amounts, authority, eventually

FAST = "set interval=0.05\n"


class Crashes(ProcessTest):
    def tasks(self):
        return {(t["task"]["framework"], t["task"]["task"], t["task"]["agent"])
                for t in self.json("/state?list=tasks")["tasks"]}

    def example(self, kind, name, certificate, *flags):
        return self.start(BUILD / "remote_peer", kind, name, "--connect", self.listen,
                          *authority().flags(certificate), *flags)

    def connected(self):
        agents = self.json("/state?list=agents")["agents"]
        return ({a["agent"]["agent"] for a in agents if a["usable"]} |
                {f["id"] for f in self.status()["frameworks"] if f["active"]})

    def checkpoints(self):
        return [(self.folder / name).read_bytes() for name in ("agent-1", "agent-2")]

    def test_no_task_or_quota_is_lost_and_nothing_is_counted_twice(self):
        self.serve(FAST, listen="127.0.0.1:0")
        self.apply("quota eng guarantees=cpus:3 limits=cpus:12")
        starters = {
            **{name: lambda name=name: self.example("agent", name, name, "--rack", name, "--checkpoint", name)
               for name in ("agent-1", "agent-2")},
            "site": lambda: self.example("service", "site", "web-team", "--role", "eng/web"),
            "python": lambda: self.start(sys.executable, SOURCE / "examples/remote/scheduler.py", "python",
                                         "eng/ml", "3", self.listen, *authority().files("ml-team"))}
        processes = {name: start() for name, start in starters.items()}
        eventually(lambda: len(self.tasks()) == 5)
        tasks = self.tasks()
        eventually(lambda: all(t.encode() in (self.folder / agent).read_bytes() for _, t, agent in tasks))
        # They have each launch's serial, so a task that was lost and started anew would show.
        checkpoints = self.checkpoints()

        def assert_settled():
            status = self.status()
            self.assertEqual(status["cluster"]["offers"], "0")
            self.assertEqual({r["role"]: amounts(r["held"]).get("cpus") for r in status["roles"]},
                             {"eng": 5, "eng/ml": 3, "eng/web": 2})
            self.assertEqual({t["tenant"]["user"]: amounts(t["held"])["cpus"] for t in status["tenants"]},
                             {"ml-team": 3, "web-team": 2})
            self.assertEqual(amounts(status["roles"][0]["limits"]), {"cpus": 12})
            self.assertEqual(amounts(status["cluster"]["total"])["cpus"], 16)

        def assert_whole():
            eventually(lambda: self.assertEqual(self.connected(), set(starters)))
            eventually(lambda: not self.administer({"allocate": {}}).refusals)  # runs have resumed
            eventually(assert_settled)
            self.assertEqual(self.tasks(), tasks)
            self.assertEqual(self.checkpoints(), checkpoints)
            self.assertFalse(self.administer({"audit": {}}).refusals)

        for name, start in starters.items():
            self.crash(processes[name])
            eventually(lambda: name not in self.connected())
            self.assertEqual(self.tasks(), tasks)
            processes[name] = start()
            assert_whole()
        self.crash(self.master)
        self.serve(FAST, listen=self.listen)
        assert_whole()

    def test_a_restarted_master_grants_nothing_while_agents_come_back(self):
        scenario = FAST + "agent add spare resources=cpus:1\nframework add f roles=r suppressed=r\nask f t cpus:1"
        self.serve(scenario, "--rejoin-time", "1000")
        eventually(lambda: self.status()["cluster"]["tasks"] == "1")
        self.assertFalse(self.peer().call(register_agent={"agent": {"agent": "a"}}))
        self.crash(self.master)
        self.serve(scenario, "--rejoin-time", "1000")
        self.assertTrue(self.administer({"allocate": {}}).refusals)
        self.assertEqual(self.status()["cluster"]["tasks"], "0")

    def test_offer_ids_do_not_repeat_after_a_restart(self):
        ids = []
        for _ in range(2):
            self.serve("agent add a resources=cpus:1")
            peer = self.peer()
            peer.subscribe("f", "r")
            ids.append(peer.await_updates("offers")[0].id)
            self.crash(self.master)
        self.assertLess(*ids)

    def test_every_example_waits_for_a_master_and_ends_cleanly(self):
        words = [("agent", "a")] + [(kind, kind, "--role", kind, "--tasks", "1")
                                    for kind in ("batch", "service", "database", "training")]
        peers = [self.start(BUILD / "remote_peer", *each, stderr=subprocess.PIPE) for each in words]
        for peer in peers:
            self.assertIn("no master can be reached", peer.stderr.readline())
        self.serve(FAST)
        eventually(lambda: self.assertEqual({framework for framework, _, agent in self.tasks() if agent},
                                            {"batch", "service", "database", "training"}))
        for peer in peers:
            peer.send_signal(signal.SIGTERM)
            self.assertEqual(peer.wait(PATIENCE), 0)

    def test_an_example_with_the_wrong_certificate_gives_up(self):
        self.serve(listen="127.0.0.1:0")
        self.assertEqual(self.example("agent", "agent-2", "agent-1").wait(PATIENCE), 1)
