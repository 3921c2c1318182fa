"""Headless Chromium, driven through its DevTools pipe."""
import json
import os
import subprocess


class Browser:
    def __init__(self, test, url):
        # Chromium wants the pipe on descriptors 3 and 4, and looks up no name.
        self.process = test.start(
            "sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh",
            "chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
            "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--remote-debugging-pipe",
            f"--user-data-dir={test.folder}/chromium", "about:blank",
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        test.addCleanup(self.close)
        self.received = b""
        self.session = {}
        self.events = []
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        self.call("Log.enable")
        self.call("Runtime.enable")
        self.call("Page.navigate", url=url)

    def send(self, method, **params):
        self.process.stdin.write(json.dumps({"id": 1, "method": method, "params": params, **self.session}) + "\0")
        self.process.stdin.flush()

    def call(self, method, **params):
        self.send(method, **params)
        while True:
            while b"\0" not in self.received:
                chunk = os.read(self.process.stdout.fileno(), 1 << 16)
                if not chunk:
                    raise EOFError("Chromium has ended")
                self.received += chunk
            text, self.received = self.received.split(b"\0", 1)
            message = json.loads(text)
            if "id" in message:
                assert "result" in message, message
                return message["result"]
            self.events.append(message)

    def run(self, script):
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        return self.run(f"[...document.querySelectorAll({selector!r})].map((e) => e.textContent)")

    def errors(self):
        return [e for e in self.events if e["method"] in ("Runtime.exceptionThrown", "Log.entryAdded")]

    def close(self):
        self.session = {}
        self.send("Browser.close")
        self.process.communicate(timeout=60)  # until its children too have let go of the pipe
