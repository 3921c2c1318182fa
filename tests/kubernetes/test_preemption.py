"""Preemption through the Eviction API."""

from control_plane import wait_until
from fake_kubelet import SLOW_TERMINATION_LABEL
from harness import GPU, ClusterTest, get_condition, make_gang_metadata

PREEMPTIBLE = {"allot/preemptible": "true"}


class PreemptionTest(ClusterTest):
    def create_budget(self, namespace, labels, pod_count):
        self.cluster.create(
            "PodDisruptionBudget",
            namespace,
            "budget",
            spec={"minAvailable": pod_count, "selector": {"matchLabels": labels}},
        )
        wait_until(
            lambda: (
                self.cluster.get("PodDisruptionBudget", namespace, "budget")["status"]["currentHealthy"] == pod_count
            ),
            "the budget's status",
        )

    def create_priority_class(self, name, **fields):
        self.cluster.create("PriorityClass", None, name, value=100, **fields)
        self.addCleanup(self.cluster.delete, "PriorityClass", None, name)

    def test_reclaims_a_loan_after_a_restart(self):
        borrower = self.create_namespace(labels=PREEMPTIBLE)
        self.create_node("n1", gpus=1)
        self.set_policy(f"set preempt_after=0\nquota {self.namespace} guarantees={GPU}:1 lend\n")
        self.create_pod("loan", borrower, {"labels": {SLOW_TERMINATION_LABEL: ""}}, gpus=1)
        self.start_scheduler()
        self.wait_for_node("loan", borrower)
        self.assertEqual(self.get_pod("loan", borrower)["metadata"]["annotations"], {"allot/loan": "true"})
        self.cluster.patch("Namespace", None, borrower, metadata={"labels": {"allot/preemptible": None}})
        self.restart_scheduler()
        self.create_pod("owner", gpus=1)
        wait_until(lambda: self.get_pod("owner")["status"].get("nominatedNodeName") == "n1", "nominatedNodeName")
        self.wait_for_event("Preempted", f"{self.namespace}/owner", borrower)
        self.assertEqual(
            get_condition(self.get_pod("loan", borrower), "DisruptionTarget")["reason"], "EvictionByEvictionAPI"
        )
        self.assertEqual(self.get_bindings(), {})
        self.delete_pod("loan", borrower)
        self.assertEqual(self.wait_for_node("owner"), "n1")

    def test_chooses_another_victim_if_a_disruption_budget_blocks_the_first(self):
        borrower = self.create_namespace(annotations=PREEMPTIBLE)
        self.create_node("n1", gpus=2)
        self.set_policy(f"set preempt_after=0\nquota {self.namespace} guarantees={GPU}:2 lend\n")
        scheduler = self.start_scheduler()
        # The later pod is the preferred victim.
        for name in ("unprotected", "protected"):
            self.create_pod(name, borrower, {"labels": {"app": name}}, gpus=1)
            self.wait_for_node(name, borrower)
        self.create_budget(borrower, {"app": "protected"}, 1)
        self.create_pod("first", gpus=1)
        self.wait_for_node("first")
        scheduler.wait_for_log(f"Cannot evict {borrower}/protected")
        self.create_pod("second", gpus=1)
        self.wait_for_reason("second", "Unschedulable")
        self.assertEqual(self.get_bindings(borrower), {"protected": "n1"})
        self.assertNotIn("nominatedNodeName", self.get_pod("second")["status"])

    def test_evicts_no_member_of_a_gang_if_a_budget_protects_one(self):
        borrower = self.create_namespace(annotations=PREEMPTIBLE)
        self.create_node("n1", gpus=2)
        self.set_policy(f"set preempt_after=0\nquota {self.namespace} guarantees={GPU}:2 lend\n")
        for name in ("leader", "worker"):
            metadata = make_gang_metadata("train", 2)
            metadata["labels"]["app"] = name
            self.create_pod(name, borrower, metadata, gpus=1)
        scheduler = self.start_scheduler()
        self.create_budget(borrower, {"app": "leader"}, 1)
        self.create_pod("owner", gpus=1)
        scheduler.wait_for_log(f"Cannot evict {borrower}/leader")
        self.create_pod("probe", gpus=1)
        self.wait_for_reason("probe", "Unschedulable")
        self.assertEqual(self.get_bindings(borrower), {"leader": "n1", "worker": "n1"})

    def test_preempts_by_priority_only_within_the_role(self):
        self.create_priority_class("urgent")
        self.create_priority_class("never-preempts", preemptionPolicy="Never")
        other = self.create_namespace()
        self.create_node("n1", cpu="3")
        self.set_policy("set preempt_after=0\n")
        self.create_pod("other-role", other)
        self.create_pod("other-scheduler", schedulerName="default-scheduler", nodeName="n1")
        self.create_pod("low")
        self.start_scheduler()
        self.wait_for_node("low")
        self.wait_for_node("other-role", other)
        self.create_pod("never", priorityClassName="never-preempts")
        self.wait_for_reason("never", "Unschedulable")
        self.delete_pod("never")
        self.assertNotIn("deletionTimestamp", self.get_pod("low")["metadata"])
        self.create_pods("urgent", 2, priorityClassName="urgent")
        self.wait_for_node("urgent-0")
        self.wait_for_reason("urgent-1", "Unschedulable")
        self.assertEqual(set(self.get_bindings()), {"other-scheduler", "urgent-0"})
        self.assertEqual(set(self.get_bindings(other)), {"other-role"})
