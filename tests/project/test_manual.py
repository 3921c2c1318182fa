"""The manual's scenarios and shell sessions run, and its links lead somewhere."""
import contextlib
import os
import pathlib
import re
import socket
import subprocess
import tempfile
import time
import unittest

from manual import BUILD, PAGES, SOURCE, blocks


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


class ManualTest(unittest.TestCase):
    def test_scenarios_print_what_they_say(self):
        for page, text in blocks("scenario"):
            done = subprocess.run([BUILD / "allot", "replay", "--check", "-"], input=text, text=True,
                                  capture_output=True)
            self.assertEqual(done.returncode, 0, f"{page.name}: {done.stdout}{done.stderr}")

    def test_the_readme_shows_the_embedding_master(self):
        self.assertIn((SOURCE / "README.md", (SOURCE / "examples/embedding_master.cc").read_text()),
                      blocks("cpp"))

    def test_links_lead_somewhere(self):
        for page in PAGES:
            prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.S)
            for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page.name}: {path}")
                self.assertTrue(not anchor or anchor in anchors(target), f"{page.name}: #{anchor}")

    def test_the_readme_lists_every_page(self):
        for page in PAGES[1:]:
            self.assertIn(f"(docs/{page.name})", PAGES[0].read_text())

    def test_shell_sessions_run(self):
        certificates = next(text for _, text in blocks("sh") if "openssl" in text)
        for page, text in blocks("console"):
            with self.subTest(page=page.name, text=text), tempfile.TemporaryDirectory() as folder:
                for name, target in {"build": BUILD, "examples": SOURCE / "examples",
                                     "messages": SOURCE / "messages"}.items():
                    pathlib.Path(folder, name).symlink_to(target)
                subprocess.run(["sh", "-ec", certificates], cwd=folder, check=True, capture_output=True)
                self.play(text.replace("\\\n", "").replace("7071", free_port()), folder)

    def play(self, session, folder):
        """A command that ends in & must still run at the end. The others must succeed."""
        place = {"cwd": folder, "text": True, "env": os.environ | {
            "PATH": f"{BUILD}:/usr/bin:{os.environ['PATH']}", "XDG_RUNTIME_DIR": folder,
            "XDG_STATE_HOME": folder}}
        with contextlib.ExitStack() as stack:
            background = []
            for command, in_background, output in re.findall(r"^\$ (.*?)( &)?\n((?:[^$].*\n)*)", session, re.M):
                if not in_background:
                    done = subprocess.run(command, shell=True, capture_output=True, timeout=60, **place)
                    self.assertEqual(done.returncode, 0, f"{command}: {done.stderr}")
                    if output and re.search("allot (submit|logs)", command):
                        self.assertEqual(done.stdout, output)
                    continue
                is_master = "allot serve" in command
                command = f"exec env {command}" + " --http 127.0.0.1:0" * is_master
                process = stack.enter_context(
                    subprocess.Popen(command, shell=True, stdout=subprocess.PIPE, **place))
                stack.callback(process.terminate)
                background.append(process)
                if is_master:
                    self.assertRegex(process.stdout.readline(), "^listening")
            time.sleep(1 if len(background) > 1 else 0)  # for a peer to fail, if it is going to
            self.assertEqual([process.poll() for process in background], [None] * len(background))
