"""The kubelet's part, for all nodes: starts bound pods, removes terminating ones, and detects overcommitment."""

import collections
import contextlib
import http.client
import json
import threading
import time

from control_plane import ApiError, get_path

SUFFIXES = {"m": 1, "Gi": 1000 << 30, "": 1000}
# With this label, a terminating pod stays until the test deletes it.
SLOW_TERMINATION_LABEL = "test/slow-termination"


def parse_thousandths(quantity):
    digits = quantity.rstrip("mMGi")
    return int(digits) * SUFFIXES[quantity[len(digits) :]]


class FakeKubelet(threading.Thread):
    def __init__(self, cluster):
        super().__init__(daemon=True)
        self.cluster = cluster
        self.capacities = {}  # Node name -> allocatable.
        self.violations = []
        self.is_stopping = False
        self._bound_pods = {}

    def run(self):
        while not self.is_stopping:
            try:
                self._list_and_watch()
            except (OSError, ApiError, http.client.HTTPException, json.JSONDecodeError):
                time.sleep(0.2)

    def _list_and_watch(self):
        page = self.cluster.request("GET", get_path("Pod"))
        self._bound_pods.clear()
        for pod in page["items"]:
            self._handle_event("ADDED", pod)
        with contextlib.closing(self.cluster.connect()) as connection:
            path = f"{get_path('Pod')}?watch=true&resourceVersion={page['metadata']['resourceVersion']}"
            for event in map(json.loads, self.cluster.send(connection, "GET", path)):
                if event.get("type", "ERROR") == "ERROR":
                    return
                self._handle_event(event["type"], event["object"])

    def _handle_event(self, event_type, pod):
        metadata, phase = pod["metadata"], pod["status"]["phase"]
        if event_type == "DELETED" or phase in ("Succeeded", "Failed") or "nodeName" not in pod["spec"]:
            self._bound_pods.pop(metadata["uid"], None)
            return
        is_new = metadata["uid"] not in self._bound_pods
        self._bound_pods[metadata["uid"]] = pod
        if is_new:
            self._check_node(pod["spec"]["nodeName"])
        path = get_path("Pod", metadata["namespace"], metadata["name"])
        with contextlib.suppress(ApiError):
            if "deletionTimestamp" in metadata:
                if SLOW_TERMINATION_LABEL not in metadata.get("labels", {}):
                    # The UID keeps the patch off a newer pod of the same name.
                    patch = {"metadata": {"uid": metadata["uid"]}, "status": {"phase": "Failed"}}
                    self.cluster.request("PATCH", f"{path}/status", patch)
                    options = {"gracePeriodSeconds": 0, "preconditions": {"uid": metadata["uid"]}}
                    self.cluster.request("DELETE", path, options)
            elif phase == "Pending":
                conditions = [*pod["status"].get("conditions", []), {"type": "Ready", "status": "True"}]
                self.cluster.request(
                    "PATCH",
                    f"{path}/status",
                    {
                        "metadata": {"resourceVersion": metadata["resourceVersion"]},
                        "status": {"phase": "Running", "conditions": conditions},
                    },
                )

    def _check_node(self, node_name):
        used = collections.Counter()
        for pod in self._bound_pods.values():
            if pod["spec"]["nodeName"] == node_name:
                used["pods"] += 1000
                for container in pod["spec"]["containers"]:
                    for name, quantity in container["resources"].get("requests", {}).items():
                        used[name] += parse_thousandths(quantity)
        for name, amount in used.items():
            capacity = self.capacities.get(node_name, {}).get(name, "0")
            if amount > parse_thousandths(capacity):
                self.violations.append(f"{node_name}: {name} is {amount / 1000}, above {capacity}")
