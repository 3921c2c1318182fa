#include "actors/run_schedule.h"

#include <glog/logging.h>

#include <algorithm>

#include "base/status.h"

namespace allot {

void RunSchedule::Resume() {
  is_paused_ = awaits_unknown_agents_ = false;
  missing_agent_count_ = 0;
  recovery_.reset();
}

absl::Status RunSchedule::Recover(uint64_t expected_agents) {
  if (had_agent_)
    return FailedPreconditionError("a recovery must start before the first agent is added");
  recovery_.reset();
  if (expected_agents > 0 && recovery_factor_ > 0) {
    recovery_ = {expected_agents, allocator_.now() + recovery_timeout_};
  }
  return absl::OkStatus();
}

absl::Status RunSchedule::AwaitAgents(const v1::AwaitAgents& progress) {
  if (!progress.agents().empty())
    return InvalidArgumentError("only a master can await agents by id");
  missing_agent_count_ = progress.missing_count();
  awaits_unknown_agents_ = progress.includes_unknown();
  return absl::OkStatus();
}

void RunSchedule::OnAgentAdded() {
  had_agent_ = true;
  if (!recovery_) return;
  // One division, so that 28 of 35 equals 0.8.
  const double fraction = static_cast<double>(allocator_.agent_count()) /
                          static_cast<double>(recovery_->expected_agents);
  if (fraction < recovery_factor_) return;
  VLOG(1) << "Recovered, with " << allocator_.agent_count() << " agents back";
  recovery_.reset();
}

void RunSchedule::OnRunFinished() {
  LOG_IF(WARNING, recovery_) << "The recovery timed out with " << allocator_.agent_count() << " of "
                             << recovery_->expected_agents << " agents back";
  recovery_.reset();
  last_run_ = allocator_.now();
}

std::optional<v1::Explanation::Reason> RunSchedule::ExplainPause() const {
  const bool is_recovering = recovery_ && allocator_.now() < recovery_->deadline;
  if (!is_paused_ && !is_recovering && !IsAwaitingAgents()) return std::nullopt;
  v1::Explanation::Reason reason;
  if (is_paused_) {
    reason.set_code("paused");
    reason.set_sentence("An operator has paused the allocator.");
    return reason;
  }
  const uint64_t missing_count =
      std::max<uint64_t>(missing_agent_count_,
                         is_recovering ? recovery_->expected_agents - allocator_.agent_count() : 0);
  reason.set_code("recovering");
  if (missing_count > 0) {
    v1::Attribute& detail = *reason.add_details();
    detail.set_name("agents");
    detail.set_value(absl::StrCat(missing_count));
  }
  reason.set_sentence(absl::StrCat("The master has restarted, and waits for ",
                                   missing_count == 0 ? "its" : absl::StrCat(missing_count),
                                   missing_count == 1 ? " agent" : " agents",
                                   " to register again."));
  return reason;
}

absl::Status RunSchedule::CheckMayRun() const {
  const std::optional<v1::Explanation::Reason> pause = ExplainPause();
  return pause ? FailedPreconditionError("no run may start: ", pause->sentence())
               : absl::OkStatus();
}

std::optional<Time> RunSchedule::GetNextRunTime() const {
  if (is_paused_ || IsAwaitingAgents()) return std::nullopt;
  if (recovery_) return recovery_->deadline;
  if (allocator_.WantsRun()) return allocator_.now();
  const Time periodic = last_run_ + allocator_.options().interval;
  // Without an event, two runs are at least 1 ms apart.
  return std::max(last_run_ + Duration(1),
                  std::min(periodic, allocator_.NextDeadline().value_or(periodic)));
}

}  // namespace allot
