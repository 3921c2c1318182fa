"""Jobs through crashes, a full disk and upgrades."""
import collections
import contextlib
import random
import resource
import shutil
import sqlite3
import subprocess
import threading
import time

from harness import ALLOT, SOURCE, eventually as wait_until
from job_harness import BLOCK, JobTest

CRASH_COUNT = 100


class DurabilityTest(JobTest):
    def test_each_acknowledged_job_runs_exactly_once(self):
        acknowledged = []
        is_done = threading.Event()
        command = [ALLOT, "submit", "--count", "2", "--", "sh", "-c",
                   "echo $ALLOT_JOB_ID >> runs; sleep 0.0$((ALLOT_JOB_ID % 3)); exit $((ALLOT_JOB_ID % 5))"]

        def submit_jobs():
            while not is_done.wait(0.02):
                done = subprocess.run(command, env=self.environment, cwd=self.folder, capture_output=True, text=True)
                acknowledged.extend(done.stdout.split())

        submitter = threading.Thread(target=submit_jobs)
        submitter.start()
        generator = random.Random(1)
        try:
            for _ in range(CRASH_COUNT):
                self.serve_jobs(resources="cpus:4", stderr=subprocess.DEVNULL)
                time.sleep(generator.uniform(0, 0.2))
                self.assertIsNone(self.master.poll())
                self.crash(self.master)
        finally:
            is_done.set()
            submitter.join()

        self.serve_jobs(resources="cpus:4")
        runs_directory = self.jobs_directory / "runs"
        wait_until(lambda: all(task["end_time"] for task in self.get_history()) and not any(runs_directory.iterdir()))
        run_counts = collections.Counter((self.folder / "runs").read_text().split())
        self.assertGreater(len(acknowledged), 20)
        self.assertEqual(set(run_counts.values()), {1})
        self.assertLessEqual(set(acknowledged), set(run_counts))
        self.assertCountEqual([(task["task"], task["exit_code"]) for task in self.get_history("--limit", "100000")],
                              [(job, int(job) % 5) for job in run_counts])
        self.crash(self.master)
        wait_until(lambda: self.assertEqual(self.list_processes(), []))

    def test_running_job_stays_charged_and_can_be_cancelled_after_a_restart(self):
        self.serve_jobs(resources="cpus:1")
        running = self.submit(f"echo ready; {BLOCK}")
        waiting = self.submit("true")
        self.wait_for_log(running, "ready")
        self.master.terminate()
        self.assertEqual(self.master.wait(60), 0)
        self.serve_jobs(resources="cpus:1")
        wait_until(lambda: self.assertEqual([task["outcome"] for task in self.get_history()], ["running", "waiting"]))
        self.allot("cancel", running)
        self.wait_for_job(waiting)
        self.assertEqual((self.get_outcomes(running), self.read_log(running)), (["killed"], "ready\n"))

    def test_full_disk_refuses_new_jobs_and_loses_none(self):
        self.serve_jobs(resources="cpus:1")
        running = self.submit(f"echo ready; {BLOCK}; exit 4")
        waiting = self.submit("echo ran")
        self.wait_for_log(running, "ready")
        limits = resource.prlimit(self.master.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(self.master.pid, resource.RLIMIT_FSIZE, (0, limits[1]))
        self.assertIn("cannot write the database", self.allot("submit", "--", "true", status=1).stderr)
        self.release_jobs()
        self.wait_for_job(running)
        resource.prlimit(self.master.pid, resource.RLIMIT_FSIZE, limits)
        self.assertEqual(self.wait_for_job(waiting), "ran\n")
        self.assertEqual([(task["task"], task["exit_code"]) for task in self.get_history()],
                         [(running, 4), (waiting, 0)])

    def test_schema_version_1_opens(self):
        # Job 1 has failed, job 2 has ended without a master, and job 3 waits.
        fixture = SOURCE / "tests/serve/fixtures/jobs-schema-1"
        shutil.copytree(fixture / "runs", self.jobs_directory / "runs")
        with contextlib.closing(sqlite3.connect(self.jobs_directory / "allot.db")) as database:
            database.executescript((fixture / "allot.sql").read_text())
        self.serve_jobs()
        self.assertEqual(self.wait_for_job("3"), "from the fixture\n")
        self.assertEqual([(task["task"], task["user"], task["exit_code"]) for task in self.get_history()],
                         [("1", "ann", 1), ("2", "ann", 2), ("3", "ann", 0)])
        self.wait_for_job("1")
        self.assertEqual(self.submit("true", "--wait"), "4")

    def test_newer_schema_is_refused(self):
        self.jobs_directory.mkdir(parents=True)
        with contextlib.closing(sqlite3.connect(self.jobs_directory / "allot.db")) as database:
            database.execute("PRAGMA user_version = 1000")
        done = self.allot("serve", "--local-agent", "--http", "127.0.0.1:0", status=2)
        self.assertIn("schema version 1000", done.stderr)
