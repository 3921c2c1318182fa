"""allot as other people get it: installed, fetched from git, or as a Debian package."""
import os
import pathlib
import shutil
import subprocess
import tempfile
import unittest

from manual import BUILD, SOURCE, blocks

# What the manual's fragments of C++ take for granted.
FRAGMENT = """
#include <allot/grpc_server.h>
#include <allot/http_server.h>
#include <allot/master.h>
#include <allot/metrics.pb.h>
#include <caf/all.hpp>
#include <iostream>
[[maybe_unused]] static void Fragment(caf::event_based_actor* self, allot::Master master) {%s}
"""


class PackageTest(unittest.TestCase):
    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))

    def call(self, *command, **options):
        done = subprocess.run(command, cwd=self.folder, text=True, capture_output=True, **options)
        self.assertEqual(done.returncode, 0, f"{command}: {done.stdout}{done.stderr}")
        return done.stdout

    def try_outside_project(self, option, fragments=()):
        project = shutil.copytree(SOURCE / "tests/project/outside", self.folder / "outside")
        programs = [text for _, text in blocks("cpp") if "int main" in text]
        for library, header in {"allocator": "<allot/allocator.h>", "actors": "<allot/master.h>"}.items():
            (project / f"with_{library}.cc").write_text(next(p for p in programs if header in p))
        (project / "fragments").mkdir()
        for number, text in enumerate(fragments):
            (project / f"fragments/{number}.cc").write_text(text)
        self.call("cmake", "-S", project, "-B", "build", "-G", "Ninja", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", option)
        self.call("cmake", "--build", "build", "-j", str(os.cpu_count()))
        self.assertEqual(self.call("build/with_allocator"), "spark is offered cpus:4;mem:8192\n")
        self.assertEqual(self.call("build/with_actors"), "offered cpus:4;mem:4096\ngreet runs on node1\n")
        self.assertEqual(self.call("build/with_server"), "OK OK\n")

    def test_installed_with_each_header_alone_and_the_manuals_code(self):
        self.call("cmake", "--install", BUILD, "--prefix", "prefix")
        installed = self.folder / "prefix/include/allot"
        self.assertTrue((installed / "service.proto").is_file())
        fragments = [f"#include <allot/{header.name}>\n" for header in installed.glob("*.h")]
        fragments += [FRAGMENT % text for _, text in blocks("cpp") if "int main" not in text]
        self.try_outside_project(f"-DCMAKE_PREFIX_PATH={self.folder}/prefix", fragments)

    def test_fetched_it_builds_only_libraries_and_forces_no_flags(self):
        repository = shutil.copytree(SOURCE, self.folder / "allot", ignore=shutil.ignore_patterns(".git", "build*"))
        for command in ["init -b main", "add .", "-c user.name=test -c user.email=test@example.com commit -m all"]:
            self.call("git", "-C", repository, *command.split())
        self.try_outside_project(f"-DALLOT_URL={repository.as_uri()}")
        self.assertNotRegex((self.folder / "build/compile_commands.json").read_text(),
                            r" -Wall| -O\d|allot-src/(tests|examples|benchmarks|cli)/")

    def test_the_debian_package_runs_away_from_the_checkout(self):
        self.call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", "package")
        [package] = self.folder.glob("package/*.deb")
        depends = self.call("dpkg-deb", "--field", package, "Depends")
        for needed in ["libcaf-core", "libgrpc++1", "libcaf-dev"]:
            self.assertIn(needed, depends)
        self.call("dpkg-deb", "--extract", package, "root")
        for library in ["libprotobuf-dev", "libre2-dev", "libgoogle-glog-dev", "libgflags-dev", "libcli11-dev"]:
            notice = (self.folder / "root/usr/share/doc/allot/licenses" / library).read_text()
            self.assertIn("Redistribution and use", notice)
        allot = "root/usr/bin/allot"
        self.assertIn("as expected", self.call(allot, "replay", "--check",
                                               "root/usr/share/doc/allot/examples/scenarios/quota.scn"))
        self.assertTrue(self.call(allot, "demo", timeout=60))
        status = subprocess.run([allot, "status", "--socket", "none"], cwd=self.folder, capture_output=True)
        self.assertEqual(status.returncode, 3)

        environment = os.environ | {"XDG_RUNTIME_DIR": str(self.folder), "XDG_STATE_HOME": str(self.folder)}
        master = self.enterContext(subprocess.Popen([allot, "serve", "--local-agent", "--http", "127.0.0.1:0"],
                                                    cwd=self.folder, env=environment, stdout=subprocess.PIPE))
        self.addCleanup(master.terminate)
        self.assertRegex(master.stdout.readline(), b"^listening")
        self.call(allot, "submit", "--wait", "--", "touch", "output", env=environment, timeout=60)
        self.assertTrue((self.folder / "output").exists())
