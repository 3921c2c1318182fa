"""The HTTP endpoints, and Prometheus's own tools on them."""
import json
import re
import socket
import subprocess
from urllib.parse import urlencode

from harness import MARKUP, PATIENCE, SOURCE, ProcessTest, eventually, get

ODD = MARKUP + "\\n"
CLUSTER = f"""
agent add a1 resources=cpus:8;cpus(db):1;mem:64
agent add {ODD} resources=cpus:1
quota {ODD} guarantees=cpus:1 limits=cpus:2.5
framework add {ODD} roles={ODD} suppressed={ODD} user={ODD} group={ODD}
framework add f&+%é roles=eng suppressed=eng user=ann
ask {ODD} {ODD} cpus:1 count=3
ask f&+%é t cpus:100 count=2
"""


class Http(ProcessTest):
    def setUp(self):
        super().setUp()
        self.serve(CLUSTER)
        eventually(lambda: self.json("/state?list=")["cluster"]["tasks"] == "2")

    def test_promtool_accepts_the_metrics_and_the_manual_lists_them(self):
        text = get(self.http, "/metrics").text
        checked = subprocess.run(["promtool", "check", "metrics"], input=text, text=True, capture_output=True)
        self.assertEqual((checked.returncode, checked.stderr), (0, ""))
        self.assertIn('allot_cluster_held{resource="mem"} 0\n', text)
        tables = (SOURCE / "docs/operating.md").read_text().split("| Names |")[1].split("\n\n")[0]
        listed = {name for row in tables.splitlines()[2:] for name in re.findall(r"`(\w+)`", row.split("|")[1])}
        self.assertEqual(set(re.findall(r"^# TYPE allot_(\w+)", text, re.M)), listed)

    def test_prometheus_scrapes_it(self):
        (self.folder / "prometheus.yml").write_text(json.dumps({"scrape_configs": [
            {"job_name": "allot", "scrape_interval": "1s", "static_configs": [{"targets": [self.http]}]}]}))
        prometheus = self.start("prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=tsdb",
                                "--web.listen-address=127.0.0.1:0", stderr=subprocess.PIPE)
        address = next(found[1] for line in prometheus.stderr
                       if (found := re.search(r'"Listening on" address=(\S+)', line)))

        def limits():
            response = get(address, "/api/v1/query?query=allot_role_limit")
            return response.status == 200 and json.loads(response.text)["data"]["result"]

        [series] = eventually(limits)
        self.assertEqual((series["metric"]["role"], series["value"][1]), (ODD, "2.5"))

    def test_what_is_gone_leaves_no_series(self):
        self.assertIn('user="ann"', get(self.http, "/metrics").text)
        self.apply("framework remove f&+%é")
        eventually(lambda: self.assertNotRegex(get(self.http, "/metrics").text, 'é|"ann"|"eng"'))

    def test_pages_add_up_to_each_list(self):
        whole = self.json("/state")
        self.assertEqual(whole["next"], {})
        self.assertEqual([agent["agent"]["agent"] for agent in whole["agents"]], [ODD, "a1"])
        self.assertEqual((len(whole["tasks"]), len(whole["asks"])), (5, 3))
        first = self.json("/state?limit=1")
        for name in ("roles", "tenants", "frameworks", "agents", "tasks", "asks"):
            pages = [first]
            while name in pages[-1]["next"]:
                pages.append(self.json(pages[-1]["next"][name]))
            for entry in whole["tasks"] + whole["asks"] + [entry for page in pages for entry in page.get(name, [])]:
                for field in ("elapsed_seconds", "waited_seconds"):  # they advance between two requests
                    entry.get("task", {}).pop(field, None)
            self.assertEqual([page[name] for page in pages], [[item] for item in whole[name]])

    def test_explain(self):
        answer = self.json("/explain?" + urlencode({"framework": ODD, "task": f"{ODD}-3"}))
        self.assertEqual(answer["framework"], ODD)
        self.assertIn("limit", answer["reasons"][0]["code"])
        unknown = get(self.http, "/explain?" + urlencode({"framework": MARKUP}))
        self.assertEqual(unknown.status, 404)
        self.assertRegex(unknown.headers["Content-Type"], "^text/plain")
        self.assertEqual(unknown.headers["X-Content-Type-Options"], "nosniff")

    def test_bad_requests(self):
        for status, path, arguments in (
                (200, "/state?limit=5000", {}),
                (400, "/state?limit=5001", {}),
                (400, "/state?list=secrets", {}),
                (400, "/state?after=a", {}),
                (400, "/explain", {}),
                (404, "/nothing", {}),
                (200, "/", {"method": "HEAD"}),
                (405, "/state", {"method": "POST", "body": "x"}),
                (413, "/state", {"body": "x"}),
                (413, "/state", {"body": iter([b"chunked"])}),
                (403, "/state", {"headers": {"Host": "attacker.example"}}),
                (403, "/metrics", {"headers": {"Host": "localhost.attacker.example"}}),
                (200, "/state", {"headers": {"Host": "localhost:1234"}}),
                (200, "/healthz", {"headers": {"Range": "bytes=" + ",".join(["0-"] * 2700)}})):
            response = get(self.http, path, **arguments)
            self.assertEqual(response.status, status, (path, arguments))
        self.assertEqual(response.text, "ok\n")

    def test_bytes_that_are_not_utf8(self):
        for path in ("/explain?framework=%FF", "/explain?framework=f&task=%FF%00"):
            self.assertIn(self.raw(f"GET {path} HTTP/1.0\r\n\r\n".encode()), (400, 404))

    def raw(self, request):
        with socket.create_connection(self.http.split(":"), PATIENCE) as connection:
            connection.sendall(request)
            return int(connection.recv(12).split()[1])

    def test_the_limits_on_a_request(self):
        head = b"GET /healthz HTTP/1.0\r\n" + (b"A: " + b"x" * 995 + b"\r\n") * 16 + b"B: "
        self.assertEqual(self.raw(head.ljust(16384 - 4, b"x") + b"\r\n\r\n"), 200)
        self.assertEqual(self.raw(head.ljust(16385 - 4, b"x") + b"\r\n\r\n"), 400)
        self.assertEqual(self.raw(head), 400)  # once its time is up
