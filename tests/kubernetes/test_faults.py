"""Failures of the network, the API server and the leader."""

import collections
import threading
import time

from control_plane import wait_until
from fault_proxy import format_expired_event
from harness import ClusterTest, make_gang_metadata


class FaultTest(ClusterTest):
    def test_lists_again_after_a_watch_expires(self):
        self.create_node("n1")
        self.create_pod("deleted", cpu="2")
        self.create_pod("replaced", cpu="2")
        proxy = self.start_proxy()
        self.start_scheduler(proxy=proxy)
        self.wait_for_bindings(2)

        def drop_events(path, line):
            if not path.startswith("/api/v1/pods"):
                return line
            if b'"last"' not in line:
                return b""
            proxy.filter_event = lambda _path, line: line
            return format_expired_event()

        proxy.filter_event = drop_events
        self.delete_pod("deleted")
        self.delete_pod("replaced")
        self.create_pod("replaced")
        self.create_pod("last", cpu="3")
        self.assertEqual(set(self.wait_for_bindings(2)), {"replaced", "last"})

    def test_obeys_retry_after(self):
        self.create_node("n1", cpu="10")
        self.create_pods("pod", 12)
        request_times = collections.defaultdict(list)

        def throttle_first_attempts(request):
            times = request_times[request.command, request.path]
            times.append(time.monotonic())
            if len(times) == 1 and "watch=" not in request.path:
                return request.respond(429, b"Too many requests", Retry_After=1)
            return request.forward()

        proxy = self.start_proxy()
        proxy.intercept = throttle_first_attempts
        self.start_scheduler(proxy=proxy)
        self.wait_for_bindings(10)
        self.wait_for_reason("pod-9", "Unschedulable")
        delays = [times[1] - times[0] for (_, path), times in request_times.items() if path.endswith("/binding")]
        self.assertEqual(len(delays), 10)
        self.assertGreater(min(delays), 0.99)

    def test_keeps_the_capacity_of_a_binding_whose_response_is_lost(self):
        self.create_node("n1")
        self.create_pod("lost", cpu="3")
        watch_may_continue, attempts = threading.Event(), []

        def drop_first_response(request):
            if request.is_binding():
                attempts.append(request.path)
            request.forward(drops_response=request.is_binding() and len(attempts) == 1)

        proxy = self.start_proxy()
        proxy.intercept = drop_first_response
        proxy.filter_event = lambda _path, line: watch_may_continue.wait() and line
        self.addCleanup(watch_may_continue.set)
        self.create_pod("next", cpu="3")
        scheduler = self.start_scheduler(proxy=proxy)
        scheduler.wait_for_log("HTTP 409")
        wait_until(lambda: len(attempts) >= 3, "another retry")
        watch_may_continue.set()
        self.wait_for_reason("next", "Unschedulable")
        self.assertEqual(self.get_bindings(), {"lost": "n1"})
        self.delete_pod("lost")
        self.wait_for_node("next")

    def test_completes_a_gang_after_a_transient_error_and_releases_one_after_a_permanent_error(self):
        other = self.create_namespace()
        self.create_node("n1", cpu="6")
        self.create_pods("transient", 3, other, metadata=make_gang_metadata("transient", 3))
        self.create_pods("permanent", 3, metadata=make_gang_metadata("permanent", 3))
        transient_statuses = [500, 503]

        def fail_bindings(request):
            if request.is_binding("permanent-1"):
                return request.respond(403, b'{"message": "denied by a webhook"}')
            if request.is_binding("transient-1") and transient_statuses:
                return request.respond(transient_statuses.pop())
            return request.forward()

        proxy = self.start_proxy()
        proxy.intercept = fail_bindings
        self.start_scheduler(proxy=proxy)
        self.wait_for_bindings(3, other)
        self.wait_for_reason("permanent-1", "BindingFailed", "denied by a webhook")
        self.wait_for_bindings(2)
        self.wait_for_bindings(0, timeout=60)
        self.wait_for_event("GangReleased")
        self.assertEqual(len(self.get_bindings(other)), 3)

    def test_completes_a_gang_after_the_leader_is_killed(self):
        other = self.create_namespace()
        for name in ("n1", "n2"):
            self.create_node(name, cpu="3")
        self.create_pods("member", 6, metadata=make_gang_metadata("train", 6))
        leader_is_dead = threading.Event()

        def forward_two_bindings(request):
            if request.is_binding() and not (request.is_binding("member-0") or request.is_binding("member-1")):
                return leader_is_dead.wait()
            return request.forward()

        proxy = self.start_proxy()
        proxy.intercept = forward_two_bindings
        self.addCleanup(leader_is_dead.set)
        leader = self.start_scheduler(proxy=proxy)
        self.wait_for_bindings(2)
        standby = self.start_scheduler()
        standby.wait_for_log("On standby")
        self.assertEqual(standby.fetch("/healthz"), "ok\n")
        self.create_pods("competitor", 2, other)
        self.assertEqual(len(self.get_bindings()), 2)
        leader.process.kill()
        leader.process.wait()
        self.wait_for_bindings(6, timeout=60)
        self.wait_for_reason("competitor-0", "Unschedulable", namespace=other)

    def test_stops_writing_when_another_replica_has_the_lease(self):
        self.create_node("n1")
        scheduler = self.start_scheduler()
        scheduler.wait_for_log("Acquired the Lease")
        self.cluster.patch(
            "Lease", "kube-system", "allot", spec={"holderIdentity": "other", "leaseDurationSeconds": 600}
        )
        scheduler.wait_for_log("On standby: the leader is other")
        self.create_pod("pod")
        self.assertEqual(scheduler.run_command("explain", self.namespace, "pod").returncode, 1)
        self.assertEqual(self.get_bindings(), {})
        self.cluster.patch("Lease", "kube-system", "allot", spec={"holderIdentity": ""})
        self.wait_for_node("pod")
