"""A restart of the API server."""

from harness import ClusterTest


class ServerRestartTest(ClusterTest):
    def test_binds_every_pod_once_the_server_is_back(self):
        for index in range(4):
            self.create_node(f"n{index}", cpu="5")
        self.create_pods("before", 80, cpu="200m")
        scheduler = self.start_scheduler()
        self.wait_for_node("before-0")
        self.cluster.kill_process("kube-apiserver")
        self.cluster.start_api_server()
        self.create_pods("after", 21, cpu="200m")
        self.wait_for_bindings(100, timeout=60)
        self.assertIsNone(scheduler.process.poll())
        (pending,) = (pod for pod in self.cluster.list("Pod", self.namespace) if "nodeName" not in pod["spec"])
        self.wait_for_reason(pending["metadata"]["name"], "Unschedulable")
