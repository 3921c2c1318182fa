"""The example of docs/kubernetes.md."""

import re

from control_plane import SOURCE
from harness import ClusterTest


class ManualTest(ClusterTest):
    def test_two_teams_share_gpus(self):
        page = (SOURCE / "docs/kubernetes.md").read_text()
        teams, sweep, train = re.findall(r"^```yaml\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
        self.namespaces += ["vision", "speech"]
        for name in ("n1", "n2"):
            self.create_node(name, gpus=4)
        self.start_scheduler()
        self.cluster.run_kubectl("apply", "-f", "-", stdin=teams)
        self.cluster.run_kubectl("apply", "-f", "-", stdin=sweep)
        self.wait_for_bindings(8, "vision")
        self.cluster.run_kubectl("apply", "-f", "-", stdin=train)
        self.wait_for_bindings(4, "speech")
        self.assertEqual(len(self.get_bindings("vision")), 4)
