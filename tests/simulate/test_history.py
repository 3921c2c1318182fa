from harness import eventually as wait_until
from job_harness import JobTest
from simulate_case import SimulateCase


class HistoryTest(JobTest, SimulateCase):
    def test_finished_tasks_keep_their_roles(self):
        self.serve("agent add n resources=cpus:4\nframework add f roles=eng/web suppressed=eng/web user=ana")
        self.apply("restore f a agent=n resources=cpus:2 elapsed=2h\nrestore f b agent=n resources=cpus:2 elapsed=1h")
        self.apply("ask f large cpus:9")
        self.apply("finish f a\nfinish f b\nfinish f large")
        wait_until(lambda: self.assertEqual([task["outcome"] for task in self.get_history()].count("killed"), 2))
        config = "agent add n resources=cpus:4\nquota eng limits=cpus:2"
        results = self.run_simulation(None, "--history", "state/allot", config=config)
        self.assertEqual(self.get_column("role"), ["eng/web", "eng/web"])
        self.assertEqual(results["recorded"]["overall"]["max_wait_seconds"], 0)
        self.assertAlmostEqual(float(self.get_column("wait")[1]), 3600, delta=60)

    def test_a_missing_database_is_an_error(self):
        self.assertIn("cannot read ./jobs/allot.db", self.allot("simulate", "--history", ".", status=2).stderr)
