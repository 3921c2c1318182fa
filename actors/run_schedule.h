#pragma once

#include <allot/allocator.h>
#include <allot/allocator_actor_options.h>
#include <allot/protocol.pb.h>

#include <optional>

namespace allot {

// Decides when an allocator runs next: the interval, its deadlines, pauses and recovery.
class RunSchedule {
 public:
  RunSchedule(const Allocator& allocator, const AllocatorActorOptions& options)
      : allocator_(allocator),
        recovery_factor_(options.recovery_factor),
        recovery_timeout_(options.recovery_timeout) {}

  void Pause() { is_paused_ = true; }
  void Resume();
  absl::Status Recover(uint64_t expected_agents);
  // The facade reports its wait for the agents of an earlier master, and times it out itself.
  absl::Status AwaitAgents(const v1::AwaitAgents& progress);

  void OnAgentAdded();
  void OnRunFinished();

  // Returns the reason why no run may start now, if there is one.
  std::optional<v1::Explanation::Reason> ExplainPause() const;
  // The same as a kFailedPrecondition.
  absl::Status CheckMayRun() const;
  // The result may be in the past. It is empty while only an event can end the pause.
  std::optional<Time> GetNextRunTime() const;

 private:
  struct Recovery {
    uint64_t expected_agents;
    Time deadline;
  };

  bool IsAwaitingAgents() const { return missing_agent_count_ > 0 || awaits_unknown_agents_; }

  const Allocator& allocator_;
  const double recovery_factor_;
  const Duration recovery_timeout_;
  bool is_paused_ = false;
  bool had_agent_ = false;
  uint64_t missing_agent_count_ = 0;
  bool awaits_unknown_agents_ = false;
  std::optional<Recovery> recovery_;
  Time last_run_{0};
};

}  // namespace allot
