"""Fit, conditions, resizing and the commands."""

import json

from control_plane import wait_until
from harness import HOSTNAME, ZONE, ClusterTest, get_condition, make_pod_spec

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


class SchedulingTest(ClusterTest):
    def test_fits_memory_to_the_byte_and_explains_the_shortfall(self):
        self.create_node("n1")
        self.create_pod("other", memory="15Gi", schedulerName="default-scheduler", nodeName="n1")
        self.create_pod("too-large", memory=str(2**30 + 1))
        scheduler = self.start_scheduler()
        message = self.wait_for_reason("too-large", "Unschedulable", "memory:1.")
        self.wait_for_event("FailedScheduling", message)
        output = scheduler.run_command("explain", self.namespace, "too-large").stdout
        self.assertEqual(message.split(), output.split())
        self.delete_pod("other")
        self.assertEqual(self.wait_for_node("too-large"), "n1")
        self.assertEqual(get_condition(self.get_pod("too-large"))["status"], "True")

    def test_serves_status_and_metrics_and_refuses_changes(self):
        self.create_node("n1")
        self.create_pod("pod", cpu="1500m")
        scheduler = self.start_scheduler()
        self.wait_for_node("pod")
        self.assertRegex(scheduler.run_command("status").stdout, rf"{self.namespace} .*cpu:1\.5")
        wait_until(lambda: f'role="{self.namespace}"' in scheduler.fetch("/metrics"), "the role's metrics")
        self.assertEqual(json.loads(scheduler.fetch("/state"))["cluster"]["tasks"], "1")
        result = scheduler.run_command("apply", "-", stdin="weight a 2\n")
        self.assertEqual(result.returncode, 1)
        self.assertIn("ConfigMap", result.stderr)

    def test_schedules_only_ungated_pods_of_its_scheduler_names(self):
        self.create_node("n1")
        self.create_pod("gated", schedulerName="yunikorn", schedulingGates=[{"name": "test/gate"}])
        self.create_pod("foreign")
        self.create_pod("named", schedulerName="second")
        self.start_scheduler("--scheduler-name", "yunikorn", "--scheduler-name", "second")
        self.assertEqual(self.wait_for_bindings(1), {"named": "n1"})
        self.assertEqual(get_condition(self.get_pod("gated"))["reason"], "SchedulingGated")
        self.cluster.patch("Pod", self.namespace, "gated", spec={"schedulingGates": None})
        self.assertEqual(self.wait_for_bindings(2), {"named": "n1", "gated": "n1"})

    def test_reports_unsupported_and_oversized_pods(self):
        self.create_node("n1")
        self.create_pod("dra", resourceClaims=[{"name": "gpu", "resourceClaimName": "gpu"}])
        self.create_pod("huge", memory="1e30")
        self.start_scheduler()
        self.wait_for_reason("dra", "Unsupported", "spec.resourceClaims")
        self.wait_for_reason("huge", "InvalidPod", "memory exceeds the limit of 1P")

    def test_accounts_for_a_resize(self):
        self.create_node("n1")
        self.create_pod("elastic", cpu="3")
        self.start_scheduler()
        self.wait_for_node("elastic")
        self.create_pod("second", cpu="2")
        self.wait_for_reason("second", "Unschedulable", "cpu:1")

        def report_allocation(cpu):
            status = {"name": "main", "resources": {"requests": {"cpu": cpu}}, "allocatedResources": {"cpu": cpu}}
            self.cluster.patch("Pod", self.namespace, "elastic/status", status={"containerStatuses": [status]})

        def resize(cpu):
            patch = {"spec": {"containers": [{"name": "main", "resources": {"requests": {"cpu": cpu}}}]}}
            self.cluster.run_kubectl(
                "patch", "-n", self.namespace, "pod/elastic", "--subresource=resize", "-p", json.dumps(patch)
            )

        report_allocation("3")
        resize("3500m")
        self.wait_for_reason("second", "Unschedulable", "cpu:1.5")
        resize("1")
        self.create_pod("probe", cpu="1100m")
        self.wait_for_reason("probe", "Unschedulable", "cpu:0.1")
        report_allocation("1")
        self.assertEqual(self.wait_for_node("second"), "n1")

    def test_counts_pods_on_a_node_that_is_created_later(self):
        self.kubelet.capacities["late"] = {"cpu": "4", "pods": "110"}
        self.create_pod("early", cpu="3", schedulerName="default-scheduler", nodeName="late")
        self.create_pod("pending", cpu="2")
        self.start_scheduler()
        self.wait_for_reason("pending", "Unschedulable", "no agents")
        for _ in range(2):
            self.create_node("late")
            self.wait_for_reason("pending", "Unschedulable", "late")
            self.cluster.delete("Node", None, "late")
            self.create_pod("probe")
            self.wait_for_reason("probe", "Unschedulable", "no agents")
            self.delete_pod("probe")


class PlacementRuleTest(ClusterTest):
    def test_spreads_a_deployment_across_zones(self):
        for index, zone in enumerate("aabc"):
            self.create_node(f"{zone}{index}", labels={ZONE: zone})
        selector = {"matchLabels": {"app": "web"}}
        constraint = {
            "maxSkew": 1,
            "topologyKey": ZONE,
            "whenUnsatisfiable": "DoNotSchedule",
            "labelSelector": selector,
        }
        template = {
            "metadata": {"labels": {"app": "web"}},
            "spec": make_pod_spec(topologySpreadConstraints=[constraint]),
        }
        self.cluster.create(
            "Deployment", self.namespace, "web", spec={"replicas": 6, "selector": selector, "template": template}
        )
        self.start_scheduler()
        self.assertEqual(sorted(node[0] for node in self.wait_for_bindings(6).values()), list("aabbcc"))

    def test_follows_changes_of_taints_cordons_and_labels(self):
        self.create_node("n1", taints=[{"key": "dedicated", "effect": "NoSchedule"}])
        self.create_pod("guard", metadata={"labels": {"app": "db"}}, nodeName="n1")
        term = {"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {"app": "db"}}}
        self.create_pod("pod", affinity={"podAntiAffinity": {REQUIRED: [term]}})
        self.start_scheduler()
        self.wait_for_reason("pod", "Unschedulable", "Taints")
        self.cluster.patch("Node", None, "n1", spec={"taints": None, "unschedulable": True})
        self.wait_for_reason("pod", "Unschedulable", "cordons")
        self.cluster.patch("Node", None, "n1", spec={"unschedulable": False})
        self.wait_for_reason("pod", "Unschedulable", "anti-affinity")
        self.cluster.patch("Pod", self.namespace, "guard", metadata={"labels": None})
        self.assertEqual(self.wait_for_node("pod"), "n1")

    def test_obeys_preferences(self):
        for index in range(4):
            self.create_node(f"n{index}", labels={"model": f"m{index}"})
        self.start_scheduler()
        for index in (2, 0, 3):
            preference = {"matchExpressions": [{"key": "model", "operator": "In", "values": [f"m{index}"]}]}
            self.create_pod(
                f"pod-{index}", affinity={"nodeAffinity": {PREFERRED: [{"weight": 1, "preference": preference}]}}
            )
            self.assertEqual(self.wait_for_node(f"pod-{index}"), f"n{index}")

    def test_keeps_conflicting_host_ports_apart(self):
        self.create_node("n1")
        self.start_scheduler()

        def create_listener(name, **port):
            container = {"name": "main", "image": "none", "ports": [{"containerPort": 80, "hostPort": 80} | port]}
            self.create_pod(name, containers=[container])

        create_listener("first", hostIP="127.0.0.1")
        create_listener("other-address", hostIP="::1")
        create_listener("other-protocol", protocol="UDP")
        self.wait_for_bindings(3)
        create_listener("wildcard")
        self.wait_for_reason("wildcard", "Unschedulable", "host port")
