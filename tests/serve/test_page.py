"""The status page, in a browser."""
from browser import Browser
from harness import MARKUP, SOURCE, ProcessTest, eventually

NAMES = "#roles td:first-child"


class Page(ProcessTest):
    def test_it_shows_the_cluster_and_keeps_up(self):
        self.serve((SOURCE / "examples/remote/cluster.scn").read_text())
        page = Browser(self, f"http://{self.http}/")
        eventually(lambda: self.assertEqual(page.texts(NAMES), ["analytics", "▾eng", "ml", "web", "ops"]))
        eventually(lambda: self.assertRegex(" ".join(page.texts("#asks tr")), r"worker-7 and 2 alike.*limit"))
        self.assertIn("gpus75.0%6 of 8", page.texts("#utilisation tr"))
        self.assertEqual(page.run("[...document.querySelectorAll('#roles tr:nth-child(3) .usage:nth-child(2) i')]"
                                  ".map((mark) => mark.style.cssText)"),
                         ["width: 75%;", "left: 50%;", "left: 75%;"])
        self.assertRegex(page.run("byId('latency-line').getAttribute('d')"), r"^M[\d.,L]+h0$")

        self.apply(f"agent add {MARKUP} resources={MARKUP}:1\nquota {MARKUP} limits={MARKUP}:0\n"
                   f"framework add {MARKUP} roles={MARKUP} suppressed={MARKUP}\nask {MARKUP} {MARKUP} {MARKUP}:1")
        eventually(lambda: self.assertEqual(page.texts("#asks tr:first-child td")[:4],
                                            [MARKUP, MARKUP, MARKUP, f"{MARKUP} 1"]))
        eventually(lambda: MARKUP in page.texts("#utilisation td"))
        self.assertEqual(page.texts(NAMES)[:2], ['▾<b>"x"<', "b>"])
        self.assertEqual(page.texts("table b"), [])
        self.assertEqual(page.errors(), [])

        self.crash(self.master)
        eventually(lambda: self.assertIn("does not answer", page.texts("#freshness")[0]))

    def test_it_stays_usable_with_3000_roles(self):
        self.serve("".join(f"weight d{i // 99:02}/t{i:04} 2\n" for i in range(2970)))
        page = Browser(self, f"http://{self.http}/")
        eventually(lambda: self.assertEqual(page.texts("#more"), ["Show more (100 of 3,000)"]))
        page.run("document.querySelector('button.fold').click()")
        self.assertEqual(page.texts(NAMES)[:3], ["▸d00", "▾d01", "t0099"])
        page.run("byId('more').click()")
        self.assertEqual(len(page.texts(NAMES)), 200)
        page.run("byId('filter').focus()")
        page.call("Input.insertText", text="t2969")
        self.assertEqual(page.texts(NAMES), ["d29/t2969"])
