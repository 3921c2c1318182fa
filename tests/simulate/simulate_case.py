"""Runs `allot simulate` on files in a temporary directory."""

import csv
import json

from harness import ProcessTest


class SimulateCase(ProcessTest):
    def write_file(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def run_simulation(self, trace, *arguments, config=None):
        """Returns the JSON results, and sets `job_rows` to the rows of --jobs-csv."""
        if config is not None:
            arguments += ("--config", self.write_file("config.scn", config))
        if trace is not None:
            arguments += (self.write_file("trace", trace),)
        results = json.loads(self.allot("simulate", "--json", "--jobs-csv", "jobs.csv", *arguments).stdout)
        with open(self.folder / "jobs.csv", newline="") as file:
            self.job_rows = list(csv.DictReader(file))
        return results

    def get_column(self, name):
        return [row[name] for row in self.job_rows]

    def get_error(self, trace, *arguments):
        return self.allot("simulate", self.write_file("trace", trace), *arguments, status=2).stderr
