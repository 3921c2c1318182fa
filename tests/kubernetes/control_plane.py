"""etcd, kube-apiserver and kube-controller-manager on loopback, with the manifests of deploy/ applied."""

import http.client
import json
import pathlib
import secrets
import socket
import ssl
import subprocess
import tempfile
import threading
import time

SOURCE = pathlib.Path(__file__).resolve().parents[2]
API_PREFIXES = {
    "Deployment": "/apis/apps/v1",
    "ReplicaSet": "/apis/apps/v1",
    "Job": "/apis/batch/v1",
    "Lease": "/apis/coordination.k8s.io/v1",
    "PodDisruptionBudget": "/apis/policy/v1",
    "PodGroup": "/apis/scheduling.x-k8s.io/v1alpha1",
    "PriorityClass": "/apis/scheduling.k8s.io/v1",
    "StorageClass": "/apis/storage.k8s.io/v1",
    "CSINode": "/apis/storage.k8s.io/v1",
    "CustomResourceDefinition": "/apis/apiextensions.k8s.io/v1",
}
CONTROLLERS = "job,deployment,replicaset,disruption,persistentvolume-binder"


class ApiError(Exception):
    def __init__(self, status, message):
        super().__init__(f"HTTP {status}: {message}")
        self.status = status


def wait_until(predicate, description, timeout=30):
    """Returns the first true result of predicate()."""
    deadline = time.monotonic() + timeout
    while True:
        if result := predicate():
            return result
        if time.monotonic() > deadline:
            raise AssertionError(f"timeout of {timeout} s waiting for {description}")
        time.sleep(0.05)


def allocate_ports(count):
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


def get_path(kind, namespace=None, name=None):
    plural = kind.lower() + ("es" if kind.endswith("s") else "s")
    parts = [API_PREFIXES.get(kind, "/api/v1"), namespace and f"namespaces/{namespace}", plural, name]
    return "/".join(filter(None, parts))


class ControlPlane:
    def __init__(self):
        self._temporary_directory = tempfile.TemporaryDirectory(prefix="allot-test-")
        self.directory = pathlib.Path(self._temporary_directory.name)
        self.port, self._etcd_port, self._etcd_peer_port = allocate_ports(3)
        self.admin_token = secrets.token_hex(16)
        # Self-signed: the server's certificate, and the authority for servers and clients.
        self.certificate_path, self.key_path = self.directory / "ca.crt", self.directory / "ca.key"
        self._processes = {}
        self._connections = threading.local()

    def start(self):
        self.run_openssl(
            "req -x509 -newkey rsa:2048 -nodes -keyout ca.key -out ca.crt -subj /CN=test"
            " -addext subjectAltName=IP:127.0.0.1,DNS:api.test"
        )
        self.ssl_context = ssl.create_default_context(cafile=self.certificate_path)
        (self.directory / "tokens.csv").write_text(f"{self.admin_token},admin,admin,system:masters\n")
        etcd_url = f"http://127.0.0.1:{self._etcd_port}"
        self._start_process(
            "etcd",
            "--unsafe-no-fsync",
            f"--listen-client-urls={etcd_url}",
            f"--advertise-client-urls={etcd_url}",
            f"--listen-peer-urls=http://127.0.0.1:{self._etcd_peer_port}",
        )
        self.start_api_server()
        self.admin_kubeconfig = self.write_kubeconfig("admin", {"token": self.admin_token})
        self.run_kubectl("apply", "-f", SOURCE / "deploy/kubernetes/allot.yaml")
        # Its pods could never run: there is no kubelet.
        self.delete("Deployment", "kube-system", "allot")
        self._start_process(
            "kube-controller-manager",
            f"--kubeconfig={self.admin_kubeconfig}",
            "--secure-port=0",
            "--leader-elect=false",
            f"--controllers={CONTROLLERS}",
            "--pvclaimbinder-sync-period=1s",
        )
        token_path = get_path("ServiceAccount", "kube-system", "allot/token")
        self.scheduler_token = self.request("POST", token_path, {"spec": {}})["status"]["token"]

    def stop(self):
        for name in list(self._processes):
            self.kill_process(name)
        self._temporary_directory.cleanup()

    def _start_process(self, *arguments):
        with (self.directory / f"{arguments[0]}.log").open("ab") as log:
            self._processes[arguments[0]] = subprocess.Popen(arguments, cwd=self.directory, stdout=log, stderr=log)

    def kill_process(self, name):
        process = self._processes.pop(name)
        process.kill()
        process.wait()

    def start_api_server(self):
        self._start_process(
            "kube-apiserver",
            f"--etcd-servers=http://127.0.0.1:{self._etcd_port}",
            f"--secure-port={self.port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--tls-cert-file=ca.crt",
            "--tls-private-key-file=ca.key",
            "--client-ca-file=ca.crt",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--service-account-key-file=ca.key",
            "--service-account-signing-key-file=ca.key",
            "--service-account-issuer=allot-test",
            "--service-cluster-ip-range=10.0.0.0/24",
            # These need controllers that do not run here.
            "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection",
        )
        wait_until(self._is_ready, "kube-apiserver", timeout=120)

    def _is_ready(self):
        if self._processes["kube-apiserver"].poll() is not None:
            raise AssertionError((self.directory / "kube-apiserver.log").read_text()[-2000:])
        try:
            return self.request("GET", "/readyz") and self.get("Namespace", None, "kube-system")
        except (OSError, ApiError, http.client.HTTPException):
            time.sleep(0.2)
            return False

    def run_openssl(self, arguments):
        subprocess.run(["openssl", *arguments.split()], cwd=self.directory, check=True, capture_output=True)

    def run_kubectl(self, *arguments, stdin=None):
        command = ["kubectl", f"--kubeconfig={self.admin_kubeconfig}", f"--cache-dir={self.directory}/cache"]
        return subprocess.run([*command, *arguments], input=stdin, text=True, check=True, stdout=subprocess.PIPE).stdout

    def write_kubeconfig(self, name, user, port=None, **cluster_fields):
        cluster = {"server": f"https://127.0.0.1:{port or self.port}", "certificate-authority": "ca.crt"}
        path = self.directory / f"{name}.kubeconfig"
        path.write_text(
            json.dumps(
                {
                    "current-context": name,
                    "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
                    "clusters": [{"name": name, "cluster": cluster | cluster_fields}],
                    "users": [{"name": name, "user": user}],
                }
            )
        )
        return path

    def connect(self):
        return http.client.HTTPSConnection("127.0.0.1", self.port, context=self.ssl_context, timeout=120)

    def send(self, connection, method, path, body=None):
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self.admin_token}", "Content-Type": content_type}
        connection.request(method, path, None if body is None else json.dumps(body), headers)
        return connection.getresponse()

    def request(self, method, path, body=None):
        """Sends a request as the administrator. A PATCH is a JSON merge patch."""
        if not hasattr(self._connections, "current"):
            self._connections.current = self.connect()
        try:
            response = self.send(self._connections.current, method, path, body)
            content = response.read()
        except (OSError, http.client.HTTPException):
            self._connections.current.close()  # The next request opens it again.
            raise
        if response.status >= 300:
            raise ApiError(response.status, f"{method} {path}: {content.decode()}")
        return json.loads(content) if content.startswith(b"{") else content

    def create(self, kind, namespace, name, /, metadata=None, **fields):
        manifest = {"metadata": {"name": name} | (metadata or {})} | fields
        return self.request("POST", get_path(kind, namespace), manifest)

    def get(self, kind, namespace, name):
        return self.request("GET", get_path(kind, namespace, name))

    def list(self, kind, namespace=None):
        return self.request("GET", get_path(kind, namespace))["items"]

    def patch(self, kind, namespace, name, **fields):
        return self.request("PATCH", get_path(kind, namespace, name), fields)

    def delete(self, kind, namespace=None, name=None):
        """Deletes at once. Without a name, deletes the collection. An absent object is no error."""
        try:
            self.request(
                "DELETE", get_path(kind, namespace, name) + "?gracePeriodSeconds=0&propagationPolicy=Background"
            )
        except ApiError as error:
            if error.status != 404:
                raise
