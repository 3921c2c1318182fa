"""What a restarted master remembers of its agents, and state directories of earlier releases."""
import json
import pathlib
import resource
import shutil

from allot import master_pb2, protocol_pb2
from harness import ProcessTest, amounts, cpus, eventually as wait_until

FORMAT_1 = pathlib.Path(__file__).parent / "fixtures/state-format-1"  # written by allot 0.1.0
ASKER = "framework add f roles=r suppressed=r\nask f t cpus:1\n"


class RestartTest(ProcessTest):
    def restart(self, scenario="", *flags):
        self.crash(self.master)
        self.serve(scenario, *flags)

    def register(self, agent, tasks=()):
        peer = self.peer()
        self.assertFalse(peer.call(register_agent={"agent": {"agent": agent, "resources": cpus(1)}, "tasks": tasks}))
        return peer

    def get_first_reason(self):
        return json.loads(self.allot("explain", "f", "t", "--json").stdout)["reasons"][0]

    def list_usable_agents(self):
        return [entry["agent"]["agent"] for entry in self.json("/state?list=agents")["agents"] if entry["usable"]]

    def test_deactivation_survives_restart(self):
        scenario = "agent add static resources=cpus:1"
        self.serve(scenario)
        self.register("a1")
        self.apply("agent deactivate a1\nagent deactivate static")
        self.restart(scenario)
        self.register("a1")
        self.assertEqual(self.list_usable_agents(), [])
        self.apply("agent activate a1")
        self.restart(scenario)
        self.register("a1")
        self.assertEqual(self.list_usable_agents(), ["a1"])

    def test_resumes_when_all_stored_agents_have_registered(self):
        self.serve()
        for agent in ("a1", "a2", "removed"):
            self.register(agent)
        self.apply("agent remove removed")
        self.restart(ASKER, "--rejoin-time", "1000")
        self.assertIn("waits for 2 agents", self.get_first_reason()["sentence"])
        self.register("a1")
        self.assertIn("waits for 1 agent ", self.get_first_reason()["sentence"])
        self.register("a2")
        wait_until(lambda: self.get_first_reason()["code"] == "running")

    def test_rejoin_timeout_keeps_pause_and_forgets_missing_agents(self):
        self.serve()
        self.register("a1")
        self.restart(ASKER, "--rejoin-time", "1")
        self.administer({"pause": {}})
        wait_until(lambda: "a1" not in self.settings.with_name("agents.txt").read_text())
        self.assertEqual(self.get_first_reason()["code"], "paused")

    def test_scheduler_is_told_about_duplicate_task(self):
        self.serve()
        scheduler = self.peer()
        scheduler.subscribe("f", "r")
        for agent in ("a1", "late"):
            self.register(agent, [{"task": {"framework": "f", "task": "t", "role": "r", "resources": cpus(1)}}])
        ended = scheduler.await_updates("ended")[0]
        self.assertEqual((ended.agent, ended.reason), ("late", master_pb2.Ended.REJECTED))
        self.assertEqual([launch.task.agent for launch in scheduler.await_updates("launches", 2)], ["a1", "a1"])

    def test_file_size_limit_fails_apply_without_killing_master(self):
        self.serve()
        resource.prlimit(self.master.pid, resource.RLIMIT_FSIZE, (10, 10))
        self.assertIn("File too large", self.apply("weight a 2", status=1).stderr)
        self.assertTrue(self.status())

    def test_format_1_directory_loads_as_stored(self):
        shutil.copytree(FORMAT_1, self.settings.parent)
        scenario = "agent add a2 resources=cpus:1\nagent add a3 resources=cpus:1\n" + ASKER
        self.serve(scenario, "--rejoin-time", "1000")
        self.assertEqual(self.get_first_reason()["code"], "recovering")
        self.register("a1")
        self.administer({"resume": {}}, {"set_weight": {"role": "z", "weight": 2}})
        wait_until(lambda: not self.settings.with_name("had-agents").exists())
        self.assertCountEqual(self.settings.read_text().splitlines(),
                              [*(FORMAT_1 / "settings.scn").read_text().splitlines(), "weight z 2"])

        self.restart(scenario, "--rejoin-time", "1000")
        self.assertIn("waits for 1 agent ", self.get_first_reason()["sentence"])
        self.register("a1")
        roles = {role["role"]: role for role in self.status()["roles"]}
        self.assertEqual(amounts(roles['"eng"']["limits"]), {"cpus": 3})
        self.assertEqual(amounts(roles["ops"]["limits"]), {"cpu": 4})
        self.assertEqual((amounts(roles["ml"]["guarantees"]), roles["ml"]["lend"]), ({"cpus": 0.5}, True))
        self.assertEqual(roles["'web'"]["weight"], 2.5)
        self.assertEqual(self.list_usable_agents(), ["a1", "a2"])
        self.assertEqual(self.json("/state?list=agents")["agents"][0]["maintenance"]["start_seconds"], 100)

    def test_invalid_agents_file_is_left_unchanged(self):
        path = self.settings.with_name("agents.txt")
        path.parent.mkdir(parents=True)
        for text, cause in (("# allot agents, format 3\n", "format is 3"),
                            ('# allot agents, format 2\nagent: "a" drained\n', "agents.txt:2:")):
            path.write_text(text)
            self.assertIn(cause, self.allot("serve", "--http", "127.0.0.1:0", status=2).stderr)
            self.assertEqual(path.read_text(), text)


class DefaultLimitsTest(ProcessTest):
    def test_oversized_ask_request_is_refused_unexpanded(self):
        self.serve("quota r limits=cpus:1")
        scheduler = self.peer()
        scheduler.subscribe("f", "r")
        size = [{"name": "cpus", "thousandths": 1000}]
        scheduler.send(*({"ask": {"task": f"t{i}", "size": size, "count": 1000000}} for i in range(10)))
        refusals = scheduler.read().reply.refusals
        self.assertEqual([refusal.code for refusal in refusals], [protocol_pb2.Refusal.PAST_LIMIT] * 10)
        self.assertEqual(self.status()["cluster"]["asks"], "0")

    def test_offer_timeout_flag_takes_seconds_or_off(self):
        self.assertIn("neither seconds nor off", self.allot("serve", "--offer-timeout", "never", status=2).stderr)
        self.serve("", "--offer-timeout", "off")
        self.crash(self.master)
        self.serve("agent add a resources=cpus:1", "--offer-timeout", "0.05")
        scheduler = self.peer()
        scheduler.subscribe("f", "r")
        self.assertEqual(scheduler.await_updates("rescinds")[0].agent, "a")
