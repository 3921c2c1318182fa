"""The base class of the integration tests. They share one control plane, and each has its own scheduler."""

import atexit
import functools
import itertools
import os
import pathlib
import subprocess
import sys
import unittest
import urllib.request

from control_plane import SOURCE, ApiError, ControlPlane, wait_until
from fake_kubelet import FakeKubelet
from fault_proxy import FaultProxy

ALLOT = pathlib.Path(os.environ.get("ALLOT_BUILD", SOURCE / "build")).resolve() / "allot"
GPU = "nvidia.com/gpu"
HOSTNAME, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
sequence_numbers = itertools.count(1)


@functools.cache
def get_shared_cluster():
    cluster = ControlPlane()
    atexit.register(cluster.stop)
    cluster.start()
    kubelet = FakeKubelet(cluster)
    atexit.register(setattr, kubelet, "is_stopping", True)
    kubelet.start()
    return cluster, kubelet


def make_pod_spec(cpu="1", gpus=0, memory=None, **fields):
    resources = {"requests": {"cpu": cpu} | ({"memory": memory} if memory else {})}
    if gpus:
        resources["limits"] = {GPU: str(gpus)}
    return {
        "schedulerName": "allot",
        "containers": [{"name": "main", "image": "none", "resources": resources}],
    } | fields


def make_gang_metadata(name, min_members, **annotations):
    return {
        "labels": {"scheduling.x-k8s.io/pod-group": name},
        "annotations": {"allot/min-members": str(min_members)} | annotations,
    }


def get_condition(pod, condition_type="PodScheduled"):
    return next((item for item in pod["status"].get("conditions", []) if item["type"] == condition_type), {})


class SchedulerProcess:
    def __init__(self, cluster, kubeconfig, arguments):
        name = f"allot-{next(sequence_numbers)}"
        self.log_path, self.socket_path = cluster.directory / f"{name}.log", cluster.directory / f"{name}.sock"
        command = [
            ALLOT,
            "kubernetes",
            "--kubeconfig",
            kubeconfig,
            "--http",
            "127.0.0.1:0",
            "--socket",
            self.socket_path,
        ]
        with self.log_path.open("wb") as log:
            self.process = subprocess.Popen([*command, *arguments], stdout=subprocess.PIPE, stderr=log, text=True)
        with self.process.stdout as output:
            self.http_address = output.readline().rpartition("http=")[2].strip()

    def wait_for_log(self, text, timeout=30):
        wait_until(lambda: text in self.log_path.read_text(), f"{text!r} in the log", timeout)

    def fetch(self, path):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://{self.http_address}{path}") as response:
            return response.read().decode()

    def run_command(self, *arguments, stdin=None):
        command = [ALLOT, *arguments, "--socket", self.socket_path]
        return subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)

    def stop(self):
        self.process.terminate()
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()


class ClusterTest(unittest.TestCase):
    """Fails if a node was ever overcommitted, or if the allocator refused an event unexpectedly."""

    def setUp(self):
        self.cluster, self.kubelet = get_shared_cluster()
        self.kubelet.violations.clear()
        self.namespaces, self.schedulers = [], []
        self.namespace = self.create_namespace()

    def tearDown(self):
        statuses = [scheduler.stop() for scheduler in self.schedulers if scheduler.process.returncode is None]
        log = "".join(scheduler.log_path.read_text() for scheduler in self.schedulers)
        if os.environ.get("ALLOT_TEST_LOG"):
            print(log, file=sys.stderr)
        for namespace in self.namespaces:
            for kind in ("Job", "Deployment", "ReplicaSet", "Pod"):
                self.cluster.delete(kind, namespace)
        for kind in ("ConfigMap", "Lease"):
            self.cluster.delete(kind, "kube-system", "allot")
        self.cluster.delete("Node")
        self.assertEqual(self.kubelet.violations, [])
        self.assertNotRegex(log, r"(?m)^[EF]\d{8} ")
        self.assertEqual(set(statuses) - {0}, set(), log)

    def start_scheduler(self, *arguments, proxy=None, kubeconfig=None):
        """Runs it as the manifests' ServiceAccount, unless `kubeconfig` is given."""
        user = {"token": self.cluster.scheduler_token}
        kubeconfig = kubeconfig or self.cluster.write_kubeconfig("allot", user, proxy and proxy.server_port)
        self.schedulers.append(SchedulerProcess(self.cluster, kubeconfig, arguments))
        return self.schedulers[-1]

    def restart_scheduler(self):
        self.assertEqual(self.schedulers[-1].stop(), 0)
        return self.start_scheduler()

    def start_proxy(self):
        proxy = FaultProxy(self.cluster)
        self.addCleanup(proxy.stop)
        return proxy

    def create_namespace(self, **metadata):
        self.namespaces.append(f"team-{next(sequence_numbers)}")
        self.cluster.create("Namespace", None, self.namespaces[-1], metadata)
        return self.namespaces[-1]

    def create_node(self, name, cpu="4", gpus=0, labels=None, **spec):
        allocatable = {"cpu": cpu, "memory": "16Gi", "pods": "110", GPU: str(gpus)}
        self.kubelet.capacities[name] = allocatable
        self.cluster.create(
            "Node",
            None,
            name,
            {"labels": {HOSTNAME: name} | (labels or {})},
            spec=spec,
            status={"capacity": allocatable},
        )

    def create_pod(self, name, namespace=None, metadata=None, **spec):
        self.cluster.create("Pod", namespace or self.namespace, name, metadata, spec=make_pod_spec(**spec))

    def create_pods(self, prefix, count, namespace=None, **fields):
        for index in range(count):
            self.create_pod(f"{prefix}-{index}", namespace, **fields)

    def get_pod(self, name, namespace=None):
        return self.cluster.get("Pod", namespace or self.namespace, name)

    def delete_pod(self, name, namespace=None):
        self.cluster.delete("Pod", namespace or self.namespace, name)

    def set_policy(self, text):
        try:
            self.cluster.create("ConfigMap", "kube-system", "allot", data={"policy.scn": text})
        except ApiError:
            self.cluster.patch("ConfigMap", "kube-system", "allot", data={"policy.scn": text})

    def get_bindings(self, namespace=None):
        """Returns the node of each bound pod that has not finished."""
        return {
            pod["metadata"]["name"]: pod["spec"]["nodeName"]
            for pod in self.cluster.list("Pod", namespace or self.namespace)
            if "nodeName" in pod["spec"] and pod["status"]["phase"] not in ("Succeeded", "Failed")
        }

    def wait_for_bindings(self, count, namespace=None, timeout=30):
        wait_until(lambda: len(self.get_bindings(namespace)) == count, f"{count} bound pods", timeout)
        return self.get_bindings(namespace)

    def wait_for_node(self, name, namespace=None, timeout=30):
        return wait_until(lambda: self.get_pod(name, namespace)["spec"].get("nodeName"), f"{name}'s binding", timeout)

    def wait_for_reason(self, name, reason, text="", namespace=None):
        """Waits for PodScheduled=False with `reason`, and `text` in its message. Returns the message."""
        condition = {}

        def has_reason():
            condition.update(get_condition(self.get_pod(name, namespace)))
            self.assertNotEqual(condition.get("status"), "True", f"{name} was bound")
            return condition.get("reason") == reason and text in condition["message"]

        try:
            wait_until(has_reason, f"the reason {reason} and {text!r} on {name}")
        except AssertionError as error:
            raise AssertionError(f"{error}; the condition is {condition}") from None
        return condition["message"]

    def wait_for_event(self, reason, text="", namespace=None):
        def find_event():
            events = self.cluster.list("Event", namespace or self.namespace)
            return next((item for item in events if item["reason"] == reason and text in item["message"]), None)

        return wait_until(find_event, f"an Event with the reason {reason} and {text!r}")
