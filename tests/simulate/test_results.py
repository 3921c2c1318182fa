from browser import Browser
from harness import SOURCE, eventually as wait_until
from simulate_case import SimulateCase

HEADER = "submit,runtime,user,cpus\n"
AGENT = "agent add n resources=cpus:4\n"


class ResultTest(SimulateCase):
    def test_statistics_of_two_jobs(self):
        [result] = self.run_simulation(HEADER + "0,100,a,3\n20,100,b,2\n", config=AGENT)["configs"]
        self.assertAlmostEqual(result["overall"]["mean_bounded_slowdown"], (1 + 1.8) / 2)
        self.assertEqual(result["overall"]["mean_wait_seconds"], 40)
        self.assertAlmostEqual(result["utilization"], 500 / 800)
        self.assertAlmostEqual(result["fragmentation"], 80 / 800)
        self.assertEqual({role["name"]: role["max_wait_seconds"] for role in result["by_role"]}, {"a": 0, "b": 80})

    def test_load_scales_the_arrivals(self):
        self.run_simulation(HEADER + "0,100,a,4\n120,100,a,4\n", "--load", "2", config=AGENT)
        self.assertEqual(self.get_column("wait"), ["0", "40"])

    def test_large_jobs_are_gangs_or_never_start(self):
        config = AGENT + "agent add m resources=cpus:4"
        results = self.run_simulation(HEADER + "0,100,a,1\n1,100,a,8\n2,100,a,9\n", config=config)
        self.assertEqual(self.get_column("start"), ["0", "100", ""])
        self.assertEqual(results["configs"][0]["never_started"], 1)

    def test_a_victim_runs_again_after_the_grace_period(self):
        config = "set preempt_after=10\n" + AGENT + "quota owner guarantees=cpus:4 lend"
        trace = HEADER + "0,3600,borrower,4\n860,50,owner,4\n"
        [result] = self.run_simulation(trace, "--eviction-grace", "30", config=config)["configs"]
        self.assertEqual(self.get_column("start"), ["950", "900"])
        self.assertEqual((result["evictions"], result["lost_hours"]), (1, 1))
        self.assertEqual(result["guarantees"][0]["seconds_below_guarantee"], 40)

    def test_an_input_is_not_overwritten(self):
        self.assertIn("is also an input", self.get_error(HEADER, "--report", "./trace"))
        self.assertEqual((self.folder / "trace").read_text(), HEADER)

    def test_the_report_shows_charts_and_names_as_text(self):
        example_directory = SOURCE / "examples/simulate"
        name = "<img src=x onerror=alert(1)><!--<script>"
        self.write_file(name, (example_directory / "today.scn").read_text())
        self.allot("simulate", example_directory / "jobs.csv", "--role", "{account}/{user}", "--report", "report.html",
                   "--config", name, "--config", example_directory / "proposal.scn")
        browser = Browser(self, (self.folder / "report.html").as_uri())
        wait_until(lambda: "nlp/nlp1" in browser.texts("#details td"))
        self.assertEqual(browser.texts("#overview td")[0], name)
        self.assertEqual(browser.texts("#charts h2")[-1], "nlp: gpus against its guarantee")
        point_counts = browser.run("Object.values(Chart.instances).map((chart) => chart.data.datasets[0].data.length)")
        self.assertEqual([count > 1 for count in point_counts], [True] * 4)
        self.assertEqual(browser.errors(), [])
