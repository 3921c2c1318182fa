"""Claims, with the real PersistentVolume controller. The tests act as the provisioner."""

from control_plane import wait_until
from harness import HOSTNAME, ZONE, ClusterTest

DRIVER = "disk.test"
SELECTED_NODE = "volume.kubernetes.io/selected-node"


class VolumeTest(ClusterTest):
    def setUp(self):
        super().setUp()
        for kind in ("PersistentVolume", "StorageClass", "CSINode"):
            self.addCleanup(self.cluster.delete, kind)
        self.addCleanup(self.cluster.delete, "PersistentVolumeClaim", self.namespace)

    def create_class(self, provisioner, **fields):
        self.cluster.create(
            "StorageClass", None, "late", provisioner=provisioner, volumeBindingMode="WaitForFirstConsumer", **fields
        )

    def create_claim(self, name, storage_class="late", mode="ReadWriteOnce"):
        spec = {"storageClassName": storage_class, "accessModes": [mode], "resources": {"requests": {"storage": "2Gi"}}}
        self.cluster.create("PersistentVolumeClaim", self.namespace, name, spec=spec)

    def create_volume(self, name, node, storage_class="late", size="2Gi", claim=None):
        term = {"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": [node]}]}
        self.cluster.create(
            "PersistentVolume",
            None,
            name,
            spec={
                "storageClassName": storage_class,
                "capacity": {"storage": size},
                "accessModes": ["ReadWriteOncePod" if name == "exclusive" else "ReadWriteOnce"],
                "csi": {"driver": DRIVER, "volumeHandle": name},
                "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}},
                "claimRef": claim and {"namespace": self.namespace, "name": claim},
            },
        )

    def create_consumer(self, name, *claims):
        self.create_pod(
            name, volumes=[{"name": claim, "persistentVolumeClaim": {"claimName": claim}} for claim in claims]
        )

    def get_claim(self, name):
        return self.cluster.get("PersistentVolumeClaim", self.namespace, name)

    def wait_for_selected_node(self, claim):
        return wait_until(
            lambda: self.get_claim(claim)["metadata"].get("annotations", {}).get(SELECTED_NODE),
            f"the selected node of {claim}",
        )

    def test_follows_the_node_affinity_of_a_bound_volume(self):
        for name in ("n1", "n2", "n3"):
            self.create_node(name)
        self.create_consumer("pod", "data")
        self.start_scheduler()
        self.wait_for_reason("pod", "WaitingForVolume", "does not exist")
        self.create_claim("data", storage_class="", mode="ReadWriteOncePod")
        self.wait_for_reason("pod", "WaitingForVolume", "is not bound")
        self.create_volume("exclusive", "n2", storage_class="")
        self.assertEqual(self.wait_for_node("pod"), "n2")
        self.create_consumer("second", "data")
        self.wait_for_reason("second", "Unschedulable", "ReadWriteOncePod")

    def test_selects_another_node_if_provisioning_fails(self):
        for name in ("a1", "b1", "b2"):
            self.create_node(name, labels={ZONE: name[0]})
        self.create_class(DRIVER, allowedTopologies=[{"matchLabelExpressions": [{"key": ZONE, "values": ["b"]}]}])
        self.create_claim("data")
        self.create_consumer("pod", "data")
        self.start_scheduler()
        first_node = self.wait_for_selected_node("data")
        self.wait_for_reason("pod", "WaitingForVolume", first_node)
        self.cluster.patch(
            "PersistentVolumeClaim", self.namespace, "data", metadata={"annotations": {SELECTED_NODE: None}}
        )
        second_node = self.wait_for_selected_node("data")
        self.assertEqual({first_node, second_node}, {"b1", "b2"})
        self.restart_scheduler()
        self.create_volume("provisioned", second_node, claim="data")
        self.assertEqual(self.wait_for_node("pod"), second_node)

    def test_binds_local_volumes(self):
        self.create_class("kubernetes.io/no-provisioner")
        for name in ("n1", "n2"):
            self.create_node(name)
        for name, node, size in [
            ("small", "n1", "1Gi"),
            ("single", "n1", "2Gi"),
            ("pair-1", "n2", "2Gi"),
            ("pair-2", "n2", "3Gi"),
            ("large", "n2", "9Gi"),
        ]:
            self.create_volume(name, node, size=size)
        for name in ("first", "second"):
            self.create_claim(name)
        wait_until(
            lambda: {volume["status"]["phase"] for volume in self.cluster.list("PersistentVolume")} == {"Available"},
            "available volumes",
        )
        self.create_consumer("pod", "first", "second")
        self.start_scheduler()
        self.assertEqual(self.wait_for_node("pod"), "n2")
        self.assertEqual(
            {self.get_claim(name)["spec"]["volumeName"] for name in ("first", "second")}, {"pair-1", "pair-2"}
        )

    def test_counts_distinct_volumes_against_the_attach_limit(self):
        self.create_node("n1")
        self.start_scheduler()
        self.cluster.create(
            "CSINode", None, "n1", spec={"drivers": [{"name": DRIVER, "nodeID": "n1", "allocatable": {"count": 2}}]}
        )
        for name in ("shared", "second", "third"):
            self.create_volume(name, "n1", storage_class="", claim=name)
            self.create_claim(name, storage_class="")
        for pod, claim in [("reader-1", "shared"), ("reader-2", "shared"), ("second", "second")]:
            self.create_consumer(pod, claim)
            self.wait_for_node(pod)
        self.create_consumer("third", "third")
        self.wait_for_reason("third", "Unschedulable", f"attachable-volumes/{DRIVER}:1")
        self.delete_pod("second")
        self.wait_for_node("third")
