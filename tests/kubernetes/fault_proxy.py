"""An HTTPS proxy in front of the API server, which injects faults."""

import contextlib
import http.client
import http.server
import json
import ssl
import threading

EXPIRED_EVENT = {"type": "ERROR", "object": {"kind": "Status", "code": 410, "reason": "Expired", "message": "too old"}}


class ProxyHandler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(OSError, http.client.HTTPException):
            super().handle()

    def log_message(self, *_):
        pass

    def handle_request(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.intercept(self)

    do_GET = do_POST = do_PUT = do_PATCH = handle_request

    def is_binding(self, pod_name=""):
        return self.path.endswith(f"{pod_name}/binding")

    def respond(self, status, body=b"{}", **headers):
        self.send_response(status)
        for name, value in (headers | {"Content_Length": len(body)}).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def forward(self, drops_response=False):
        with contextlib.closing(self.server.cluster.connect()) as upstream:
            upstream.request(self.command, self.path, self.body, dict(self.headers))
            response = upstream.getresponse()
            if "watch=true" in self.path and response.status == 200:
                self._stream_watch(response)
            elif drops_response:
                self.close_connection = True
            else:
                self.respond(response.status, response.read())

    def _stream_watch(self, response):
        self.close_connection = True
        self.send_response(200)
        self.send_header("Connection", "close")
        self.end_headers()
        for line in response:
            line = self.server.filter_event(self.path, line)
            # In two TLS records, so that the client has to reassemble the line.
            self.wfile.write(line[:10])
            self.wfile.write(line[10:])


class FaultProxy(http.server.ThreadingHTTPServer):
    """Tests replace intercept(request) and filter_event(path, line)."""

    request_queue_size = 128

    def __init__(self, cluster):
        super().__init__(("127.0.0.1", 0), ProxyHandler)
        self.cluster = cluster
        self.intercept = ProxyHandler.forward
        self.filter_event = lambda _path, line: line
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(cluster.certificate_path, cluster.key_path)
        self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()


def format_expired_event():
    return json.dumps(EXPIRED_EVENT).encode() + b"\n"
