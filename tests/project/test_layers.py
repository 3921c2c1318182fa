"""Includes point one way, and the allocator has no threads, I/O or clock."""
import re
import unittest

from manual import SOURCE

LAYERS = ["base", "allocator", "messages", "actors", "server", "jobs", "kubernetes", "simulator", "examples", "cli"]
# The lowest layer that may include each.
LIBRARIES = {r"google/protobuf/|allot/.*\.pb\.h|iostream|fstream|unistd\.h": "messages",
             r"caf/|thread|mutex|atomic": "actors",
             r"grpc|boost/|prometheus/|openssl/": "server"}


def layer_of(header):
    for layer in LAYERS:
        if header.startswith(f"{layer}/") or (SOURCE / layer / "include" / header).is_file():
            return layer
    return next((layer for pattern, layer in LIBRARIES.items() if re.match(pattern, header)), LAYERS[0])


def sources(layer):
    return [file for file in (SOURCE / layer).rglob("*") if file.suffix in (".h", ".cc")]


class LayersTest(unittest.TestCase):
    def test_includes_point_one_way(self):
        for index, layer in enumerate(LAYERS):
            self.assertTrue(sources(layer))
            for file in sources(layer):
                for header in re.findall(r'^#include [<"](.*)[>"]', file.read_text(), re.M):
                    self.assertIn(layer_of(header), LAYERS[:index + 1], f"{file} includes {header}")

    def test_the_allocator_reads_no_clock(self):
        for file in sources("allocator"):
            self.assertNotRegex(file.read_text(), r"_clock\b|absl::Now|random_device", file)
