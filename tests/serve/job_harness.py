"""Runs a master with a local agent."""
import json
import os
import pathlib
import signal

from harness import ProcessTest, eventually as wait_until

# Runs until the file `release` exists.
BLOCK = "while [ ! -e release ]; do sleep 0.05; done"


class JobTest(ProcessTest):
    def setUp(self):
        super().setUp()
        self.environment.pop("CUDA_VISIBLE_DEVICES", None)
        self.jobs_directory = self.folder / "state/allot/jobs"
        self.addCleanup(self.kill_remaining_processes)

    def list_processes(self):
        """The pids of the processes that inherit this test's environment."""
        marker = f"XDG_RUNTIME_DIR={self.folder}\0".encode()
        pids = []
        for path in pathlib.Path("/proc").glob("[0-9]*/environ"):
            try:
                if marker in path.read_bytes():
                    pids.append(int(path.parent.name))
            except OSError:
                pass
        return pids

    def kill_remaining_processes(self):
        for pid in self.list_processes():
            try:
                os.kill(pid, signal.SIGKILL)
            except ProcessLookupError:
                pass

    def serve_jobs(self, scenario="", *flags, resources="cpus:2", **arguments):
        self.serve(scenario, "--local-agent", "--resources", resources, *flags, **arguments)

    def submit(self, script, *flags, status=0):
        return self.allot("submit", *flags, "--", "sh", "-c", script, status=status).stdout.strip()

    def read_log(self, job):
        return self.allot("logs", job).stdout

    def wait_for_log(self, job, text):
        wait_until(lambda: self.assertIn(text, self.read_log(job)))

    def wait_for_job(self, job):
        return self.allot("logs", "--follow", job).stdout

    def get_history(self, *arguments):
        return json.loads(self.allot("history", "--json", *arguments).stdout).get("tasks", [])

    def get_outcomes(self, job):
        return [task["outcome"] for task in self.get_history("jobs", job)]

    def release_jobs(self):
        (self.folder / "release").touch()
