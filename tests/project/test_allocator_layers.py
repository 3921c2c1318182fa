"""Inside allocator/, a directory includes only directories on lower rows."""

import re
import unittest

from manual import SOURCE

ROWS = [
    ["resources"],
    ["fair_share", "constraints"],
    ["model"],
    ["accounting"],
    ["store"],
    ["placement"],
    ["offers", "preemption", "holds"],
    ["cycle"],
    ["events", "queries"],
]
ROW_INDEXES = {directory: index for index, row in enumerate(ROWS) for directory in row}


class AllocatorLayersTest(unittest.TestCase):
    def test_every_directory_has_a_row(self):
        directories = {path.name for path in (SOURCE / "allocator").iterdir() if path.is_dir()}
        self.assertEqual(directories - {"include"}, set(ROW_INDEXES))

    def test_includes_point_to_lower_rows(self):
        for directory, row_index in ROW_INDEXES.items():
            for path in (SOURCE / "allocator" / directory).iterdir():
                included = set(re.findall(r'^#include "allocator/(\w+)/', path.read_text(), re.MULTILINE))
                for other in included - {directory}:
                    self.assertLess(ROW_INDEXES[other], row_index, f"{path} includes {other}/")
