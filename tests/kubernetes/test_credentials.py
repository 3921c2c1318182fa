"""The ways to authenticate, and to verify the server."""

import base64
import json
import sys

from harness import ClusterTest

PLUGIN = """
import json, os, sys
assert json.loads(os.environ["KUBERNETES_EXEC_INFO"])["kind"] == "ExecCredential"
print(json.dumps({"kind": "ExecCredential", "status": {"token": open(os.environ["TOKEN_PATH"]).read()}}))
"""


class CredentialTest(ClusterTest):
    def start_with_user(self, user, **cluster_fields):
        self.create_node("n1")
        self.create_pod("pod")
        return self.start_scheduler(kubeconfig=self.cluster.write_kubeconfig("custom", user, **cluster_fields))

    def check_token_rotation(self, make_user):
        token_path = self.cluster.directory / "token"
        token_path.write_text("expired\n")
        self.start_with_user(make_user(str(token_path))).wait_for_log("HTTP 401")
        token_path.write_text(self.cluster.scheduler_token + "\n")
        self.wait_for_node("pod")

    def test_reads_a_token_file_again_after_a_401(self):
        self.check_token_rotation(lambda path: {"tokenFile": path})

    def test_runs_an_exec_plugin_again_after_a_401(self):
        self.check_token_rotation(
            lambda path: {
                "exec": {
                    "apiVersion": "client.authentication.k8s.io/v1",
                    "command": sys.executable,
                    "args": ["-c", PLUGIN],
                    "env": [{"name": "TOKEN_PATH", "value": path}],
                }
            }
        )

    def test_uses_a_client_certificate_and_a_server_name(self):
        self.cluster.run_openssl(
            "req -x509 -newkey rsa:2048 -nodes -keyout client.key -out client.crt -CA ca.crt"
            " -CAkey ca.key -subj /CN=system:serviceaccount:kube-system:allot"
        )
        key = base64.b64encode((self.cluster.directory / "client.key").read_bytes()).decode()
        self.start_with_user(
            {"client-certificate": "client.crt", "client-key-data": key}, **{"tls-server-name": "api.test"}
        )
        self.wait_for_node("pod")

    def test_rejects_a_server_with_another_name(self):
        scheduler = self.start_with_user({"token": self.cluster.scheduler_token}, **{"tls-server-name": "other.test"})
        scheduler.wait_for_log("other.test")
        self.assertEqual(json.loads(scheduler.fetch("/state"))["cluster"].get("agents", "0"), "0")
        self.assertEqual(self.get_bindings(), {})
