// The settings of a master.
#pragma once

#include <absl/status/status.h>
#include <allot/allocator_actor_options.h>
#include <allot/limits.h>

#include <functional>
#include <optional>
#include <string_view>

namespace allot {

namespace v1 {
class Event;
}  // namespace v1

// Who sent an event. A field that does not apply is empty, as all are before the sender has joined.
struct EventSender {
  bool is_operator = false;
  std::string_view agent;
  std::string_view framework;
  std::string_view user;
  std::string_view group;
};

// What schedulers can accumulate in a master. docs/limits.md says how it is counted.
struct MasterUsage {
  int64_t frameworks = 0;
  int64_t roles = 0;  // subscriptions
  int64_t asks = 0;   // waiting
  int64_t tasks = 0;  // running or waiting
  int64_t bytes = 0;  // of all the above
};

struct MasterOptions : AllocatorActorOptions {
  // An offer that is not answered within this time is rescinded. std::nullopt disables the timeout.
  std::optional<Duration> offer_timeout = std::chrono::seconds(60);
  // A disconnected agent is removed, with its tasks, unless it registers again within this time.
  Duration agent_reregister_timeout = std::chrono::minutes(10);
  // How long a framework is kept without a scheduler, unless it sets `failover_seconds`.
  Duration failover_timeout = std::chrono::minutes(10);
  // The time from an eviction until the agent is told to kill the victim.
  Duration eviction_grace = std::chrono::seconds(30);
  // An event that would exceed one of these is refused as PAST_LIMIT.
  MasterUsage max_per_user = {limits::kMaxUserFrameworks, limits::kMaxUserRoles,
                              limits::kMaxUserAsks, limits::kMaxUserTasks, limits::kMaxUserBytes};
  MasterUsage max_total = {limits::kMaxTotalFrameworks, limits::kMaxTotalRoles,
                           limits::kMaxTotalAsks, limits::kMaxTotalTasks, limits::kMaxTotalBytes};
  // Called for each event that its sender is permitted to send. An error refuses the event as
  // FORBIDDEN, with that message. It runs in the facade, so it must not block or throw.
  std::function<absl::Status(const EventSender&, const v1::Event&)> admit_event;
  // The Unix time of the master's start, for tests on a virtual clock. The system's, if absent.
  std::optional<Duration> start_unix_time;
};

}  // namespace allot
