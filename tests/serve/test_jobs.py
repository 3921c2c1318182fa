"""submit, logs, cancel, history and usage."""
import csv
import json
import os
import signal
import subprocess

from harness import ALLOT, cpus, eventually as wait_until, get
from job_harness import BLOCK, JobTest


class CommandTest(JobTest):
    def test_runs_in_the_directory_and_environment_of_the_submitter(self):
        self.serve_jobs()
        self.environment |= {"INHERITED": "a b", "REPLACED": "old"}
        job = self.submit('pwd; echo "$INHERITED $REPLACED $ALLOT_JOB_ID" >&2', "--env", "REPLACED=x=1")
        self.assertEqual(self.wait_for_job(job), f"{self.folder.resolve()}\na b x=1 1\n")

    def test_arguments_are_passed_unchanged(self):
        self.serve_jobs()
        arguments = ["a b", "", "[1,2]", "--wait", "--", "logs", "é"]
        self.allot("submit", "--wait", "--", "printf", "%s\\n", *arguments)
        self.assertEqual(self.read_log("1").splitlines(), arguments)

    def test_wait_exits_with_the_status_of_the_job(self):
        self.serve_jobs()
        self.submit("exit 7", "--wait", status=7)
        self.submit("kill -9 $$", "--wait", status=137)
        self.assertIn("cannot run 'missing'", self.allot("submit", "--wait", "--", "missing", status=127).stderr)
        self.assertEqual([(task.get("exit_code"), task.get("signal")) for task in self.get_history()],
                         [(7, None), (None, 9), (127, None)])
        self.submit("exit $((ALLOT_RANK * 3))", "--count", "3", "--wait", status=3)

    def test_bad_input_names_the_cause(self):
        self.serve_jobs()
        for flags, status, cause in ((["--resources", "cpus:3"], 1, "can never start"),
                                     (["--resources", "gpu:1"], 1, "this machine has cpus:2"),
                                     (["--count", "3", "--gang", "g"], 1, "a gang of 3"),
                                     (["--time-limit", "soon"], 2, "soon"),
                                     (["--role", "a b"], 2, "whitespace"),
                                     (["--env", "NAME"], 2, "NAME=VALUE"),
                                     (["--count", "100001"], 1, "limit of 100000")):
            self.assertIn(cause, self.allot("submit", *flags, "--", "true", status=status).stderr)
        self.assertEqual(self.get_history(), [])
        self.assertIn("no job 9", self.allot("logs", "9", status=1).stderr)
        self.assertIn("no job 9", self.allot("cancel", "9", status=1).stderr)
        self.allot("cancel", status=2)
        self.assertIn("put -- before", self.allot("submit", "echo", "x", status=2).stderr)

    def test_submit_needs_a_master_with_a_local_agent(self):
        self.submit("true", status=3)
        self.serve()
        self.assertIn("--local-agent", self.allot("submit", "--", "true", status=1).stderr)

    def test_gang_members_get_detected_gpus_ports_and_ranks(self):
        program = self.folder / "nvidia-smi"
        program.write_text("#!/bin/sh\necho 'GPU 0: A'; echo '  MIG 1g'; echo 'GPU 1: B'\n")
        program.chmod(0o755)
        self.environment["PATH"] = f"{self.folder}:{self.environment['PATH']}"
        self.serve_jobs()
        script = 'echo "$ALLOT_RANK/$ALLOT_SIZE [$CUDA_VISIBLE_DEVICES] $ALLOT_PORTS"'
        self.submit(script, "--count", "2", "--gang", "g", "--resources", "gpus:1", "--ports", "1", "--wait")
        self.submit(script, "--ports", "[31005-31006]", "--wait")
        self.assertEqual([self.read_log(job) for job in "123"],
                         ["0/2 [0] 31000\n", "1/2 [1] 31001\n", "0/1 [] 31005,31006\n"])

    def test_failed_job_is_retried(self):
        self.serve_jobs()
        self.assertEqual(self.get_outcomes(self.submit("exit 3", "--retries", "1", "--wait", status=3)), ["failed"] * 2)
        job = self.submit("[ $ALLOT_ATTEMPT = 1 ]", "--retries", "5", "--wait")
        self.assertEqual(self.get_outcomes(job), ["failed", "succeeded"])

    def test_time_limit_ends_in_sigkill_after_the_grace_period(self):
        self.serve_jobs("", "--eviction-grace", "0.2")
        job = self.submit(f"trap '' TERM; {BLOCK}", "--time-limit", "1.5", "--wait", status=137)
        self.assertEqual(self.get_outcomes(job), ["timed_out"])

    def test_cancel_frees_resources_only_when_the_process_has_ended(self):
        self.serve_jobs(resources="cpus:1")
        first = self.submit(f"trap 'echo terminated' TERM; echo ready; {BLOCK}", "--role", "a")
        self.wait_for_log(first, "ready")
        second = self.submit("true", "--role", "b")
        third = self.submit("true", "--role", "a/x")
        fourth = self.submit("true", "--user", "ann")
        self.assertEqual(self.allot("cancel", "--role", "a").stdout.split(), [first, third])
        self.assertEqual(self.allot("cancel", "--user", "ann").stdout.split(), [fourth])
        self.wait_for_log(first, "terminated")
        wait_until(lambda: self.assertEqual(self.get_history("jobs", second)[0]["wait_reason"], "no_room"))
        self.release_jobs()
        self.wait_for_job(second)
        self.assertEqual([self.get_outcomes(job) for job in (first, second, third, fourth)],
                         [["killed"], ["succeeded"], ["withdrawn"], ["withdrawn"]])
        self.assertEqual(self.get_history("jobs", second)[0]["wait_reason"], "no_room")

    def test_background_processes_end_with_the_job(self):
        self.serve_jobs()
        pid = int(self.read_log(self.submit("sleep 600 & echo $!", "--wait")))
        self.assertRaises(ProcessLookupError, os.kill, pid, 0)

    def test_job_is_lost_if_its_monitor_is_killed(self):
        self.serve_jobs()
        job = self.submit(f"echo $PPID; {BLOCK}")
        os.kill(int(wait_until(lambda: self.read_log(job))), signal.SIGKILL)
        self.wait_for_job(job)
        self.assertEqual(self.get_outcomes(job), ["lost"])

    def test_preempted_job_is_queued_again(self):
        self.serve_jobs("set preempt_after=0\nquota owner guarantees=cpus:2 lend")
        victim = self.submit(f"echo attempt $ALLOT_ATTEMPT; {BLOCK}", "--preemptible", "on", "--resources", "cpus:2")
        self.wait_for_log(victim, "attempt 0")
        self.submit("true", "--role", "owner", "--wait")
        self.wait_for_log(victim, "attempt 1")
        self.release_jobs()
        self.wait_for_job(victim)
        self.assertEqual(self.get_outcomes(victim), ["evicted", "succeeded"])

    def test_local_agent_runs_no_payload_and_jobs_stay_private(self):
        self.serve_jobs()
        self.submit(BLOCK, "--env", "TOKEN=secret")
        peer = self.peer()
        peer.subscribe("other", "r", tolerations=[{"key": "*"}])
        offer = peer.await_updates("offers")[0]
        launch = {"task": "1", "resources": cpus(1), "payload": b"touch secret"}
        self.assertEqual(peer.call(accept={"offers": [offer.id], "steps": [{"launch": launch}]}), [])
        self.assertIn("only jobs", peer.await_updates("ended")[0].exit_status.message)
        for path in ("/state", "/metrics"):
            self.assertNotIn("secret", get(self.http, path).text)
        self.assertEqual(os.stat(f"{self.socket}.jobs").st_mode & 0o777, 0o600)
        self.assertEqual(self.jobs_directory.stat().st_mode & 0o777, 0o700)


class HistoryTest(JobTest):
    def test_records_the_tasks_of_any_scheduler(self):
        self.serve("agent add n resources=cpus:4\nframework add f roles=r suppressed=r user==1+1 group=g")
        observer = self.peer()
        self.assertEqual(observer.call(watch_tasks={}), [])
        self.apply("restore f t agent=n resources=cpus:2 elapsed=1h\nask f big cpus:9")
        self.assertEqual([event.task for event in observer.await_updates("task_events", 2)], ["t", "big"])
        wait_until(lambda: self.assertEqual([task["wait_reason"] for task in self.get_history("f")], ["", "too_big"]))
        self.apply("finish f t\nfinish f big")
        wait_until(lambda: self.assertEqual([task["outcome"] for task in self.get_history()], ["killed", "withdrawn"]))

        rows = list(csv.DictReader(self.allot("history", "f", "t", "--csv").stdout.splitlines()))
        self.assertEqual([(row["agent"], row["user"]) for row in rows], [("n", "'=1+1")])
        for flags, name, hours in (([], "r", 2), (["--by", "group", "--since", "30m"], "g", 1)):
            [row] = json.loads(self.allot("usage", "--json", *flags).stdout)["rows"]
            self.assertEqual((row["name"], row["task_count"]), (name, 1))
            self.assertAlmostEqual(row["resource_hours"]["cpus"], hours, delta=0.05)
        self.assertRegex(self.allot("usage").stdout, r"role +tasks +cpus_hours\nr +1 +2\.0")

    def test_past_usage_survives_a_restart(self):
        scenario = ("set usage_half_life=1d\nagent add n resources=cpus:1\n"
                    "framework add a roles=a suppressed=a\nframework add b roles=b suppressed=b\n")
        self.serve(scenario)
        self.apply("restore a t agent=n resources=cpus:1 elapsed=10h\nfinish a t")
        wait_until(lambda: self.assertEqual([task["outcome"] for task in self.get_history()], ["killed"]))
        self.crash(self.master)
        self.serve(scenario)
        self.apply("ask a next cpus:1\nask b next cpus:1")
        wait_until(lambda: self.assertEqual([task["framework"] for task in self.get_history()
                                             if task["outcome"] == "running"], ["b"]))

    def test_wait_outlasts_a_restart(self):
        self.serve_jobs()
        client = self.start(ALLOT, "submit", "--wait", "--", "sh", "-c", f"{BLOCK}; exit 5", stdout=subprocess.PIPE)
        self.assertEqual(client.stdout.readline(), "1\n")
        self.crash(self.master)
        self.serve_jobs()
        self.release_jobs()
        self.assertEqual(client.wait(60), 5)
