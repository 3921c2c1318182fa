"""PodGroups and YuniKorn's task groups."""

import json

from control_plane import ApiError, wait_until
from harness import ZONE, ClusterTest, make_gang_metadata, make_pod_spec

POD_GROUP_DEFINITION = {
    "group": "scheduling.x-k8s.io",
    "scope": "Namespaced",
    "names": {"kind": "PodGroup", "plural": "podgroups"},
    "versions": [
        {
            "name": "v1alpha1",
            "served": True,
            "storage": True,
            "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}},
        }
    ],
}


def make_spark_metadata(group, executor_count=None, **annotations):
    annotations["yunikorn.apache.org/task-group-name"] = group
    if executor_count is not None:
        annotations["yunikorn.apache.org/task-groups"] = json.dumps(
            [
                {"name": "driver", "minMember": 1, "minResource": {"cpu": "1"}},
                {"name": "executor", "minMember": executor_count, "minResource": {"cpu": 2}},
            ]
        )
    return {"labels": {"spark-app-selector": "spark-1"}, "annotations": annotations}


class GangTest(ClusterTest):
    def test_starts_a_job_only_when_all_its_pods_fit(self):
        self.create_node("n1", gpus=2)
        template = {"metadata": make_gang_metadata("train", 3), "spec": make_pod_spec(gpus=1, restartPolicy="Never")}
        self.cluster.create(
            "Job", self.namespace, "train", spec={"parallelism": 3, "completions": 3, "template": template}
        )
        self.start_scheduler()
        wait_until(lambda: len(self.cluster.list("Pod", self.namespace)) == 3, "the Job's pods")
        for pod in self.cluster.list("Pod", self.namespace):
            self.wait_for_reason(pod["metadata"]["name"], "Unschedulable")
        self.create_node("n2", gpus=1)
        for name in self.wait_for_bindings(3):
            wait_until(lambda name=name: self.get_pod(name)["status"]["phase"] == "Running", f"{name} to run")
            self.cluster.patch("Pod", self.namespace, f"{name}/status", status={"phase": "Succeeded"})
        self.create_pod("next", gpus=2)
        self.assertEqual(self.wait_for_node("next"), "n1")

    def test_reads_the_size_from_a_pod_group_that_is_installed_later(self):
        self.create_node("n1")
        metadata = {"labels": {"scheduling.x-k8s.io/pod-group": "late"}}
        self.create_pods("member", 2, metadata=metadata)
        self.start_scheduler()
        self.wait_for_reason("member-0", "WaitingForGang", "does not exist")
        self.cluster.create(
            "CustomResourceDefinition",
            None,
            "podgroups.scheduling.x-k8s.io",
            {"annotations": {"api-approved.kubernetes.io": "unapproved"}},
            spec=POD_GROUP_DEFINITION,
        )

        def try_create_pod_group():
            try:
                return self.cluster.create(
                    "PodGroup",
                    self.namespace,
                    "late",
                    apiVersion="scheduling.x-k8s.io/v1alpha1",
                    kind="PodGroup",
                    spec={"minMember": 3},
                )
            except ApiError:
                return None

        wait_until(try_create_pod_group, "the PodGroup resource")
        self.wait_for_reason("member-1", "WaitingForGang", "has 2 of the 3 members")
        self.create_pods("more", 3, metadata=metadata)
        self.wait_for_bindings(4)

    def test_keeps_a_gang_in_one_zone(self):
        for name in ("a1", "b1", "b2", "c1"):
            self.create_node(name, cpu="2" if name[0] == "b" else "3", labels={ZONE: name[0]})
        self.create_pods("member", 4, metadata=make_gang_metadata("zonal", 4, **{"allot/required-topology": ZONE}))
        self.create_pod("typo", metadata=make_gang_metadata("typo", 1, **{"allot/required-topology": "rack"}))
        self.start_scheduler()
        self.wait_for_reason("typo", "InvalidPod", "rack")
        self.assertEqual(set(self.wait_for_bindings(4).values()), {"b1", "b2"})

    def test_reserves_capacity_for_the_executors_of_a_spark_driver(self):
        self.create_node("n1")
        self.create_pod("driver", metadata=make_spark_metadata("driver", executor_count=2))
        self.start_scheduler()
        self.wait_for_reason("driver", "Unschedulable")
        self.create_node("n2", cpu="1")
        self.assertEqual(self.wait_for_node("driver"), "n2")
        self.restart_scheduler()
        other = self.create_namespace()
        self.create_pod("competitor", other)
        self.wait_for_reason("competitor", "Unschedulable", namespace=other)
        for index in range(2):
            self.create_pod(f"executor-{index}", cpu="2", metadata=make_spark_metadata("executor"))
            self.assertEqual(self.wait_for_node(f"executor-{index}"), "n1")
        self.delete_pod("executor-0")
        self.wait_for_node("competitor", other)

    def test_releases_placeholders_after_their_timeout(self):
        self.create_node("n1", cpu="3")
        parameters = {"yunikorn.apache.org/schedulingPolicyParameters": "placeholderTimeoutInSeconds=1"}
        self.create_pod("driver", metadata=make_spark_metadata("driver", executor_count=1, **parameters))
        self.start_scheduler()
        self.wait_for_node("driver")
        self.create_pod("next", cpu="2")
        self.wait_for_node("next")

    def test_reports_invalid_gang_annotations(self):
        self.create_node("n1")
        self.create_pod("size", metadata=make_gang_metadata("size", "two"))
        self.create_pod("groups", metadata=make_spark_metadata("driver", executor_count=10**9))
        self.start_scheduler()
        self.wait_for_reason("size", "InvalidPod", 'allot/min-members is "two"')
        self.wait_for_reason("groups", "InvalidPod", "at most 10000")

    def test_backfills_by_deadline_ahead_of_a_gang_with_mixed_deadlines(self):
        self.create_node("n1")
        self.set_policy("set hold_after=0\n")
        self.create_pod("running", cpu="2", activeDeadlineSeconds=3600)
        self.start_scheduler()
        self.wait_for_node("running")
        for index in range(2):
            metadata = make_gang_metadata("wide", 2)
            self.create_pod(f"wide-{index}", cpu="2", metadata=metadata, activeDeadlineSeconds=100 + index)
        self.wait_for_reason("wide-1", "Unschedulable")
        self.restart_scheduler()
        self.create_pod("long", activeDeadlineSeconds=7200)
        self.wait_for_reason("long", "Unschedulable")
        self.create_pod("short", activeDeadlineSeconds=600)
        self.wait_for_node("short")
        for name in ("long", "short", "running"):
            self.delete_pod(name)
        self.assertEqual(set(self.wait_for_bindings(2)), {"wide-0", "wide-1"})
