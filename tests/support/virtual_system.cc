#include "tests/support/virtual_system.h"

#include <caf/send.hpp>

namespace allot::test {

VirtualSystem::Config::Config() {
  set("scheduler.policy", caf::atom("testing"));
  set("logger.inline-output", true);
}

VirtualSystem::VirtualSystem()
    : system_(config_),
      coordinator_(dynamic_cast<caf::scheduler::test_coordinator&>(system_.scheduler())) {
  // CAF takes the epoch to mean "no time".
  coordinator_.clock().current_time += std::chrono::hours(1);
  RunUntilIdle();
}

void VirtualSystem::Shutdown() {
  for (const caf::actor& actor : owned_) caf::anon_send_exit(actor, caf::exit_reason::kill);
  owned_.clear();
  RunUntilIdle();
  coordinator_.clock().cancel_all();
  RunUntilIdle();
}

void VirtualSystem::RunUntilIdle() {
  do {
    coordinator_.run();
  } while (coordinator_.advance_time(caf::timespan::zero()) > 0);
}

void VirtualSystem::Advance(caf::timespan time) {
  const auto end = now() + time;
  const auto& schedule = coordinator_.clock().schedule();
  RunUntilIdle();
  while (!schedule.empty() && schedule.begin()->first <= end) {
    coordinator_.advance_time(schedule.begin()->first - now());
    RunUntilIdle();
  }
  coordinator_.advance_time(end - now());
}

caf::actor VirtualSystem::RegisterForCleanup(caf::actor actor) {
  owned_.push_back(actor);
  return actor;
}

}  // namespace allot::test
