"""Roles and the policy ConfigMap."""

from harness import ClusterTest

QUEUE = "yunikorn.apache.org/queue"


class PolicyTest(ClusterTest):
    def test_applies_edits_and_keeps_the_last_valid_policy_across_a_restart(self):
        self.create_node("n1")
        self.set_policy(f"quota {self.namespace} limits=memory:2Gi\n")
        self.create_pods("pod", 4, memory="1Gi")
        self.start_scheduler()
        self.wait_for_reason("pod-2", "QuotaExceeded", "2Gi of its limit of 2Gi memory")
        self.set_policy(f"set placement=spread\nquota {self.namespace} limits=memory:3Gi\n")
        self.wait_for_reason("pod-3", "QuotaExceeded", "3Gi of its limit of 3Gi memory")
        self.set_policy(f"\nquota {self.namespace} limits=memory:4GB\n")
        event = self.wait_for_event("InvalidPolicy", 'policy.scn:2: memory: "4GB"', "kube-system")
        self.assertEqual(event["type"], "Warning")
        self.set_policy(f"quota {self.namespace} limits=memory:9Gi\nquota a guarantees=cpu:2 limits=cpu:1\n")
        self.wait_for_event("InvalidPolicy", "guarantee", "kube-system")
        self.restart_scheduler()
        self.create_pod("after-restart", memory="1Gi")
        self.wait_for_reason("after-restart", "QuotaExceeded", "3Gi of its limit of 3Gi memory")
        self.delete_pod("after-restart")
        self.cluster.delete("ConfigMap", "kube-system", "allot")
        self.wait_for_bindings(4)

    def test_divides_the_cluster_by_weight(self):
        other = self.create_namespace()
        self.create_node("n1", cpu="8")
        self.set_policy(f"weight {other} 3\n")
        self.create_pods("pod", 8)
        self.create_pods("pod", 8, other)
        self.start_scheduler()
        self.wait_for_bindings(6, other)
        self.wait_for_bindings(2)

    def test_confines_queue_labels_to_the_role_of_the_namespace(self):
        namespace = self.create_namespace(annotations={"allot/role": "eng/ml"})
        self.create_node("n1")
        self.set_policy("quota eng/ml/batch limits=cpu:1\nquota eng/mlops guarantees=cpu:1\n")
        self.create_pods("batch", 2, namespace, metadata={"labels": {"queue": "root.eng.ml.batch"}})
        self.create_pod("intruder", namespace, metadata={"labels": {QUEUE: "root.eng.mlops"}})
        self.start_scheduler()
        self.wait_for_reason("batch-1", "QuotaExceeded", "eng/ml/batch", namespace)
        self.wait_for_reason("intruder", "InvalidPod", "is not at or below eng/ml,", namespace)
        self.cluster.patch("Namespace", None, namespace, metadata={"annotations": {"allot/role": "eng"}})
        self.wait_for_node("intruder", namespace)

    def test_reports_that_a_limit_binds_on_a_full_cluster(self):
        self.create_node("n1", cpu="1")
        self.set_policy(f"quota {self.namespace} limits=cpu:1\n")
        self.create_pods("pod", 2)
        self.start_scheduler()
        self.wait_for_reason("pod-1", "QuotaExceeded")
