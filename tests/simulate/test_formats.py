import gzip

from simulate_case import SimulateCase

AGENT = "agent add n resources=cpus:4"
CSV = "id,submit,runtime,user,cpus\na,0,100,ana,4\nb,10,50.5,bo,2\n"
SWF = """; MaxProcs: 4
1 5 0 100 4 -1 -1 4 60 -1 1 7 1 -1 -1 -1 -1 -1
2 15 7 50 2 -1 -1 -1 60 -1 1 8 1 -1 -1 -1 -1 -1
3 20 0 50 2 -1 -1 2 -1 -1 1 8 1 -1 -1 -1 -1 -1
4 20 0 50 8 -1 -1 8 60 -1 1 8 1 -1 -1 -1 -1 -1
"""
SACCT = """JobID|User|Account|Submit|Start|End|Elapsed|Timelimit|AllocTRES|State
101|ana|bio|2024-03-01T09:00:00|2024-03-01T09:00:05|2024-03-02T10:00:05|1-01:00:00|2-00:00:00|cpu=4,mem=16G|COMPLETED
101.batch||bio|2024-03-01T09:00:05|2024-03-01T09:00:05|2024-03-02T10:00:05|1-01:00:00||cpu=4,mem=16G|COMPLETED
102|bo|bio|2024-03-01T09:10:00|2024-03-02T10:00:10|2024-03-02T10:10:10|10:00|UNLIMITED|cpu=2,gres/gpu=1|FAILED
103|bo|bio|2024-03-01T09:20:00|Unknown|Unknown|00:00:00|UNLIMITED||PENDING
"""


class FormatTest(SimulateCase):
    def test_csv_variants_give_the_same_result(self):
        expected = self.run_simulation(CSV, config=AGENT)["configs"]
        self.assertEqual(self.get_column("start"), ["0", "100"])
        for variant in [
            "\ufeff" + CSV.replace("\n", "\r\n"),
            "Jobs of March\n\n" + CSV + "\n,,,,\nTotal,10,150.5,,6\n",
            CSV.replace(",", ";").replace(".", ","),
            CSV.replace(",", "\t"),
            'CPUs, User ,"Run time",Submit,ID\n4,ana,1:40,2024-03-01 09:00,a\n2,bo,50.5,2024-03-01T09:00:10,b',
            gzip.compress(CSV.encode()),
        ]:
            with self.subTest(variant):
                self.assertEqual(self.run_simulation(variant, config=AGENT)["configs"], expected)

    def test_swf_records_are_clipped_or_skipped(self):
        results = self.run_simulation(SWF)
        self.assertEqual(results["skipped"], {"no time limit": 1, "larger than MaxProcs": 1})
        self.assertEqual(self.get_column("role"), ["u7", "u8"])
        self.assertEqual(self.get_column("wait"), ["0", "50"])
        self.assertEqual(results["recorded"]["overall"]["max_wait_seconds"], 7)

    def test_sacct_cluster_is_the_peak_usage(self):
        results = self.run_simulation(SACCT, "--role", "{account}/{user}")
        self.assertEqual(results["skipped"], {"a step of a job": 1, "not ended": 1})
        self.assertEqual(self.get_column("role"), ["bio/ana", "bio/bo"])
        self.assertEqual(self.get_column("resources"), ["cpus:4;mem:16384", "cpus:2;gpus:1"])
        self.assertEqual(self.get_column("runtime"), ["90000", "600"])
        self.assertEqual(self.get_column("start"), ["0", "90000"])

    def test_openb_pods_use_shares_of_their_gpu_model(self):
        nodes = "sn,cpu_milli,memory_mib,gpu,model\nn1,8000,1024,1,T4\nn2,8000,1024,1,V100\n"
        pods = "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,creation_time,deletion_time,scheduled_time\n"
        pods += "".join(f"p{index},1000,64,1,500,T4,LS,0,100,0\n" for index in range(3))
        self.run_simulation(pods, self.write_file("nodes.csv", nodes))
        self.assertEqual(self.get_column("start"), ["0", "0", "100"])

    def test_errors_name_the_line_and_the_cause(self):
        for trace, expected in [
            (CSV.replace("10,", "01/03/2024,"), 'trace:3: the column "submit" has "01/03/2024"'),
            (CSV.replace("100", '"1,000"'), 'trace:2: the column "runtime" has "1,000"'),
            (CSV.replace(",", ";").replace("100", "1.000"), "may separate thousands"),
            (SACCT.replace("2024-03-01T09:00:05|2024-03-02T10:00:05", "45352.375|45353.417"), "day number"),
            (CSV.replace("\n", "\r"), "lines end in CR"),
            (CSV.encode("utf-16"), "UTF-8"),
            (CSV.replace("user", "cpus"), 'two columns are named "cpus"'),
            (CSV.replace("ana", '"ana'), "the quote in line 2 is not closed"),
            (SWF.replace("15 7", "15 x"), "trace:3: "),
            (gzip.compress(CSV.encode())[:-12], "unexpected end of file"),
            (CSV, "does not describe its cluster"),
            ("", "found no SWF record"),
        ]:
            with self.subTest(expected):
                self.assertIn(expected, self.get_error(trace))

    def test_names_are_not_spreadsheet_formulas(self):
        self.run_simulation(CSV.replace("a,0", "=1+1,0"), config=AGENT)
        self.assertEqual(self.get_column("id"), ["'=1+1", "b"])
