#include "simulator/output.h"

namespace allot::simulator {

Comparison::Comparison(const Trace& compared_trace, const std::vector<std::string>& owner_roles,
                       std::vector<SimulationResult> simulation_results)
    : trace(compared_trace), roles(owner_roles), results(std::move(simulation_results)) {
  std::vector<std::optional<Duration>> job_waits(trace.jobs.size());
  const auto summarize = [&] {
    return SummarizeWaits(trace, job_waits, roles, results.front().main_resource);
  };
  for (const SimulationResult& result : results) {
    for (size_t index = 0; index < job_waits.size(); ++index) {
      const std::optional<Time>& start_time = result.jobs[index].start_time;
      job_waits[index] =
          start_time ? std::optional(*start_time - trace.jobs[index].submit_time) : std::nullopt;
    }
    waits.push_back(summarize());
  }
  std::ranges::transform(trace.jobs, job_waits.begin(), &Job::recorded_wait);
  if (WaitSummary recorded = summarize(); recorded.overall.job_count > 0)
    recorded_waits = std::move(recorded);
}

}  // namespace allot::simulator
