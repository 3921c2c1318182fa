#include "jobs/master/task_tracker.h"

#include <allot/translate.h>

#include <algorithm>

#include "jobs/job_limits.h"
#include "jobs/transport.h"
#include "messages/utf8.h"

namespace allot::jobs {
namespace {

constexpr size_t kAsksPerSample = 16;
constexpr Duration kMinSampleInterval = std::chrono::milliseconds(250);
constexpr Duration kMaxSampleInterval = std::chrono::seconds(30);
// The interval is this many times a sample's duration, which bounds its load on the allocator.
constexpr int kSampleIntervalFactor = 50;
constexpr size_t kMaxMessageBytes = 1024;

const char* GetOutcome(v1::Ended::Reason reason, const v1::ExitStatus& status) {
  switch (reason) {
    case v1::Ended::EXITED:
      if (status.status_case() == v1::ExitStatus::STATUS_NOT_SET) return "finished";
      return status.has_exit_code() && status.exit_code() == 0 ? "succeeded" : "failed";
    case v1::Ended::KILLED:
      return "killed";
    case v1::Ended::WITHDRAWN:
      return "withdrawn";
    case v1::Ended::EVICTED:
      return "evicted";
    case v1::Ended::TIMED_OUT:
      return "timed_out";
    case v1::Ended::REQUEUED:
      return "requeued";
    case v1::Ended::REJECTED:
      return "rejected";
    default:
      return "lost";
  }
}

HistoryEntry ToHistoryEntry(const v1::TaskEvent& event) {
  HistoryEntry entry;
  entry.set_framework(event.framework());
  entry.set_task(event.task());
  entry.set_user(event.user());
  entry.set_group(event.group());
  entry.set_role(event.role());
  entry.set_agent(event.agent());
  entry.set_size(ToText(event.size()));
  if (event.has_time_limit_seconds()) entry.set_time_limit_seconds(event.time_limit_seconds());
  entry.set_submit_time(event.submit_time());
  entry.set_start_time(event.start_time());
  return entry;
}

}  // namespace

void SetOutcome(v1::Ended::Reason reason, const v1::ExitStatus& status, HistoryEntry& entry) {
  entry.set_outcome(GetOutcome(reason, status));
  if (status.has_exit_code()) entry.set_exit_code(status.exit_code());
  if (status.has_signal()) entry.set_signal(status.signal());
  std::string message = status.message().substr(0, kMaxMessageBytes);
  while (!IsUtf8(message)) message.pop_back();
  entry.set_message(std::move(message));
}

void AddFinishedTaskEvent(const HistoryEntry& entry, v1::Request& request) {
  const absl::StatusOr<QuantityMessages> size = QuantitiesFromText(entry.size());
  if (entry.start_time() == 0 || !size.ok()) return;
  v1::RecordFinishedTask& task = *request.add_events()->mutable_record_finished_task();
  task.set_framework(entry.framework());
  task.set_user(entry.user());
  task.set_role(entry.role());
  *task.mutable_size() = *size;
  if (entry.has_time_limit_seconds()) task.set_time_limit_seconds(entry.time_limit_seconds());
  task.set_runtime_seconds(std::max(0.0, entry.end_time() - entry.start_time()));
  task.set_seconds_since_end(std::max(0.0, GetUnixTime() - entry.end_time()));
}

std::string TaskTracker::TrackedTask::GetWaitReason() const {
  const auto most_frequent =
      std::ranges::max_element(sample_counts, {}, [](const auto& count) { return count.second; });
  return most_frequent == sample_counts.end() ? "" : most_frequent->first;
}

std::optional<HistoryEntry> TaskTracker::Apply(const v1::TaskEvent& event) {
  Key key = {event.framework(), event.task()};
  auto node = waiting_.extract(key);
  if (node.empty()) node = running_.extract(key);
  TrackedTask task = node.empty() ? TrackedTask() : std::move(node.mapped());
  HistoryEntry entry = ToHistoryEntry(event);
  if (event.type() == v1::TaskEvent::ENDED) {
    if (event.reason() == v1::Ended::WITHDRAWN) entry.MergeFromString(task.packed_entry);
    // The agent's clock may differ from the master's.
    entry.set_end_time(std::clamp(event.end_time(), entry.start_time(),
                                  std::max(entry.start_time(), GetUnixTime())));
    entry.set_wait_reason(task.GetWaitReason());
    SetOutcome(event.reason(), event.exit_status(), entry);
    return entry;
  }
  if (waiting_.size() + running_.size() >= kMaxTrackedTasks) return std::nullopt;
  const bool is_waiting = event.type() == v1::TaskEvent::SUBMITTED;
  entry.set_outcome(is_waiting ? "waiting" : "running");
  task.packed_entry = entry.SerializeAsString();
  (is_waiting ? waiting_ : running_)[std::move(key)] = std::move(task);
  if (!is_sampling_) ScheduleSample(kMinSampleInterval);
  return std::nullopt;
}

std::string TaskTracker::GetWaitReason(const std::string& framework,
                                       const std::string& task) const {
  for (const auto* tasks : {&waiting_, &running_}) {
    const auto found = tasks->find({framework, task});
    if (found != tasks->end()) return found->second.GetWaitReason();
  }
  return "";
}

std::vector<HistoryEntry> TaskTracker::ListUnfinishedTasks() const {
  std::vector<HistoryEntry> entries;
  for (const auto* tasks : {&running_, &waiting_}) {
    for (const auto& [key, task] : *tasks) {
      entries.emplace_back().ParseFromString(task.packed_entry);
      entries.back().set_wait_reason(task.GetWaitReason());
    }
  }
  return entries;
}

void TaskTracker::ScheduleSample(Duration delay) {
  is_sampling_ = !waiting_.empty();
  if (is_sampling_) host_.PostAfter(delay, [this] { SampleWaitReasons(); });
}

void TaskTracker::SampleWaitReasons() {
  is_sampling_ = !waiting_.empty();
  if (!is_sampling_) return;
  Parcel<v1::Request> request;
  auto next = waiting_.upper_bound(last_sampled_);
  for (size_t i = 0; i < std::min(kAsksPerSample, waiting_.size()); ++i, ++next) {
    if (next == waiting_.end()) next = waiting_.begin();
    last_sampled_ = next->first;
    v1::Explain& explain = *request.edit().add_events()->mutable_explain();
    explain.set_framework(last_sampled_.first);
    explain.set_task(last_sampled_.second);
  }
  host_.CallMaster(request, [this, start = std::chrono::steady_clock::now()](const auto& reply) {
    CountSamples(reply);
    const auto elapsed = std::chrono::steady_clock::now() - start;
    ScheduleSample(std::clamp(std::chrono::ceil<Duration>(elapsed * kSampleIntervalFactor),
                              kMinSampleInterval, kMaxSampleInterval));
  });
}

void TaskTracker::CountSamples(const v1::Reply& reply) {
  for (const v1::Answer& answer : reply.answers()) {
    const v1::Explanation& explanation = answer.explanation();
    const auto task = waiting_.find({explanation.framework(), explanation.task()});
    if (task == waiting_.end() || explanation.reasons().empty()) continue;
    const std::string& code = explanation.reasons(0).code();
    if (code == "clear" || code == "running") continue;
    auto& counts = task->second.sample_counts;
    auto count = std::ranges::find(counts, code, [](const auto& entry) { return entry.first; });
    if (count == counts.end()) count = counts.insert(count, {code, 0});
    ++count->second;
  }
}

}  // namespace allot::jobs
