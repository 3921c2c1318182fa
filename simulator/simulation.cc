#include "simulator/simulation.h"

#include <absl/container/btree_set.h>

#include <algorithm>

#include "base/status.h"
#include "simulator/usage_recorder.h"

namespace allot::simulator {
namespace {

// With nothing running and no job left to submit, the waiting jobs get this long to start.
constexpr Duration kMaxIdleTime = std::chrono::hours(30 * 24);

// With only agents and default options, no timer evicts a job or ends a maintenance window. Timers
// then only revise holds, and the simulation processes them with the next job event.
bool CanDeferTimers(const Config& config) {
  return !config.scenario.options &&
         std::ranges::all_of(config.scenario.request->events(), &v1::Event::has_add_agent);
}

class Simulation {
 public:
  Simulation(const Trace& trace, const Config& config, const SimulationOptions& options,
             Allocator& allocator, SimulationResult& result)
      : trace_(trace),
        options_(options),
        defers_timers_(CanDeferTimers(config)),
        allocator_(allocator),
        result_(result),
        frameworks_(MapOwnersToFrameworks(trace, options.roles)),
        templates_(MakeAskTemplates(trace, allocator)),
        recorder_(trace, options.roles, allocator.Describe(), result) {
    result.jobs.resize(trace.jobs.size());
  }

  absl::Status Run(std::atomic<size_t>& submitted_count) {
    size_t next_index = 0;
    Time last_event_time(0);
    for (;;) {
      const Time event_time =
          std::min(next_index < trace_.jobs.size() ? trace_.jobs[next_index].submit_time : kNever,
                   end_events_.empty() ? kNever : end_events_.begin()->first);
      const Time now = defers_timers_ && event_time != kNever
                           ? event_time
                           : std::min(event_time, GetNextTimer());
      if (event_time == kNever && now - last_event_time > kMaxIdleTime) break;
      if (now > limits::kMaxTime) return OutOfRangeError("the simulation exceeds 1,000 years");
      allocator_.AdvanceTo(now);
      if (event_time != kNever) recorder_.AdvanceTo(last_event_time = now);
      while (!end_events_.empty() && end_events_.begin()->first == now) {
        ALLOT_RETURN_IF_ERROR(EndJob(end_events_.extract(end_events_.begin()).value().second));
      }
      for (; next_index < trace_.jobs.size() && trace_.jobs[next_index].submit_time == now;
           ++next_index) {
        ALLOT_RETURN_IF_ERROR(SubmitJob(next_index));
        submitted_count.fetch_add(1, std::memory_order_relaxed);
      }
      allocator_.Run();
      HandleEffects(allocator_.TakeEffects());
    }
    recorder_.Finish();
    return absl::OkStatus();
  }

 private:
  Time GetNextTimer() const {
    return std::max(allocator_.NextDeadline().value_or(kNever), allocator_.now() + Duration(1));
  }
  // A task's id is its job's index, followed by its member number in a gang.
  static size_t GetJobIndex(const std::string& task_id) {
    return std::strtoull(task_id.c_str(), nullptr, 10);
  }

  absl::Status SubmitJob(size_t index) {
    const Job& job = trace_.jobs[index];
    const AskTemplate& members = templates_[job.shape_index];
    if (members.member_count == 0) return absl::OkStatus();
    AskSpec ask{.framework = frameworks_[job.owner_index],
                .task = absl::StrCat(index),
                .size = members.member_size,
                .priority = job.priority};
    if (members.member_count > 1) {
      ask.count = members.member_count;
      ask.gang = ask.task;
    }
    ask.time_limit = job.time_limit;
    ask.waited = allocator_.now() - job.submit_time;
    ask.rules = members.rules;
    recorder_.AddWaiting(job, 1);
    return allocator_.Ask(ask);
  }

  // A job that ends before its run time is over was evicted, and is submitted again.
  absl::Status EndJob(size_t index) {
    const Job& job = trace_.jobs[index];
    const std::string& framework = frameworks_[job.owner_index];
    const uint32_t member_count = templates_[job.shape_index].member_count;
    for (uint32_t member = 1; member <= member_count; ++member) {
      ALLOT_RETURN_IF_ERROR(allocator_.Finish(
          framework, member_count > 1 ? absl::StrCat(index, "-", member) : absl::StrCat(index)));
    }
    recorder_.AddRunning(job, -1);
    JobResult& job_result = result_.jobs[index];
    const Duration elapsed = allocator_.now() - *job_result.start_time;
    if (elapsed == job.runtime) return absl::OkStatus();
    recorder_.AddEviction(job, elapsed);
    job_result = {.eviction_count = job_result.eviction_count + 1};
    return SubmitJob(index);
  }

  void HandleEffects(const Effects& effects) {
    const Time now = allocator_.now();
    for (const PlacedTask& task : effects.placements) {
      const size_t index = GetJobIndex(task.task);
      if (std::exchange(result_.jobs[index].start_time, now)) continue;
      recorder_.AdvanceTo(now);
      recorder_.AddWaiting(trace_.jobs[index], -1);
      recorder_.AddRunning(trace_.jobs[index], 1);
      end_events_.emplace(now + trace_.jobs[index].runtime, index);
    }
    for (const Eviction& eviction : effects.evictions) {
      const size_t index = GetJobIndex(eviction.task);
      const Time end_time = *result_.jobs[index].start_time + trace_.jobs[index].runtime;
      const Time kill_time = now + options_.eviction_grace;
      if (kill_time < end_time && end_events_.erase({end_time, index}) > 0)
        end_events_.emplace(kill_time, index);
    }
  }

  const Trace& trace_;
  const SimulationOptions& options_;
  const bool defers_timers_;
  Allocator& allocator_;
  SimulationResult& result_;
  const std::vector<std::string> frameworks_;  // by owner index
  const std::vector<AskTemplate> templates_;
  UsageRecorder recorder_;
  absl::btree_set<std::pair<Time, size_t>> end_events_;  // with the job's index
};

}  // namespace

absl::StatusOr<SimulationResult> Simulate(const Trace& trace, const Config& config,
                                          const SimulationOptions& options,
                                          std::atomic<size_t>& submitted_count) {
  ALLOT_ASSIGN_OR_RETURN(allocator, CreateAllocator(trace, options.roles, config));
  SimulationResult result{.name = config.name};
  ALLOT_RETURN_IF_ERROR(Simulation(trace, config, options, allocator, result).Run(submitted_count));
  return result;
}

}  // namespace allot::simulator
