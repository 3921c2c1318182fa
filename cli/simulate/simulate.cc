// `allot simulate`: reads the inputs, runs one simulation for each config, and writes the results.
#include <absl/strings/str_format.h>
#include <unistd.h>

#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <future>
#include <iostream>

#include "base/status.h"
#include "cli/commands.h"
#include "simulator/output.h"
#include "simulator/simulation.h"

namespace allot::cli {
namespace {

using simulator::Config;
using simulator::SimulationResult;
using simulator::Trace;

absl::StatusOr<Trace> ReadTrace(const SimulateFlags& flags) {
  if (!(flags.load >= 0.001 && flags.load <= 1000))
    return InvalidArgumentError("--load must be from 0.001 to 1000");
  if (flags.traces.empty() && flags.history.empty())
    return InvalidArgumentError("give a TRACE file or --history");
  simulator::TraceBuilder builder;
  if (!flags.history.empty()) ALLOT_RETURN_IF_ERROR(simulator::ReadHistory(flags.history, builder));
  for (const std::string& path : flags.traces)
    ALLOT_RETURN_IF_ERROR(simulator::ReadTraceFile(path, builder));
  ALLOT_ASSIGN_OR_RETURN(trace, std::move(builder).Build());
  if (flags.load == 1) return std::move(trace);
  for (simulator::Job& job : trace.jobs) {
    job.submit_time = Time(std::llround(static_cast<double>(job.submit_time.count()) / flags.load));
    job.recorded_wait.reset();
  }
  return std::move(trace);
}

absl::StatusOr<std::vector<Config>> ReadConfigs(const SimulateFlags& flags) {
  std::vector<Config> configs;
  for (const std::string& path : flags.configs) {
    ALLOT_ASSIGN_OR_RETURN(scenario, ReadScenario(path));
    configs.push_back({path, std::move(scenario)});
  }
  if (configs.empty()) configs.push_back({"default"});
  return configs;
}

absl::StatusOr<std::vector<SimulationResult>> SimulateAll(
    const Trace& trace, const std::vector<Config>& configs,
    const simulator::SimulationOptions& options) {
  constexpr size_t kBarWidth = 40;
  std::atomic<size_t> submitted_count = 0;
  std::vector<std::future<absl::StatusOr<SimulationResult>>> futures;
  futures.reserve(configs.size());
  for (const Config& config : configs) {
    futures.push_back(std::async(std::launch::async, [&] {
      return simulator::Simulate(trace, config, options, submitted_count);
    }));
  }
  const size_t total_count = trace.jobs.size() * configs.size();
  const bool shows_progress = isatty(STDERR_FILENO) != 0;
  for (const auto& future : futures) {
    while (shows_progress &&
           future.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
      const size_t count = submitted_count;
      std::cerr << absl::StrFormat("\r[%-*s] %d%%", static_cast<int>(kBarWidth),
                                   std::string(kBarWidth * count / total_count, '#'),
                                   100 * count / total_count);
    }
  }
  if (shows_progress) std::cerr << "\r\033[K";
  std::vector<SimulationResult> results;
  for (auto& future : futures) {
    ALLOT_ASSIGN_OR_RETURN(result, future.get());
    results.push_back(std::move(result));
  }
  return results;
}

// Refuses to overwrite an input.
absl::Status CheckOutputPath(const std::string& path, const SimulateFlags& flags) {
  for (const auto* inputs : {&flags.traces, &flags.configs}) {
    for (const std::string& input : *inputs) {
      if (std::error_code error; std::filesystem::equivalent(path, input, error)) {
        return InvalidArgumentError("the output ", path, " is also an input");
      }
    }
  }
  return absl::OkStatus();
}

absl::Status WriteOutput(const std::string& path, absl::FunctionRef<void(std::ostream&)> write) {
  if (path.empty()) return absl::OkStatus();
  std::ofstream stream(path);
  write(stream);
  stream.close();
  return stream ? absl::OkStatus()
                : InvalidArgumentError("cannot write ", path, ": ", std::strerror(errno));
}

absl::Status RunSimulations(const SimulateFlags& flags) {
  ALLOT_RETURN_IF_ERROR(CheckOutputPath(flags.report, flags));
  ALLOT_RETURN_IF_ERROR(CheckOutputPath(flags.jobs_csv, flags));
  const absl::StatusOr<int64_t> grace = ParseMilliseconds(flags.eviction_grace);
  if (!grace.ok()) return InvalidArgumentError("--eviction-grace: ", grace.status().message());
  ALLOT_ASSIGN_OR_RETURN(configs, ReadConfigs(flags));
  ALLOT_ASSIGN_OR_RETURN(trace, ReadTrace(flags));
  const char* const default_role = flags.history.empty() ? "{user}" : "{account}";
  ALLOT_ASSIGN_OR_RETURN(
      roles, simulator::MapOwnersToRoles(trace, flags.role.empty() ? default_role : flags.role));
  ALLOT_ASSIGN_OR_RETURN(results, SimulateAll(trace, configs, {roles, Duration(*grace)}));

  const simulator::Comparison comparison(trace, roles, std::move(results));
  ALLOT_RETURN_IF_ERROR(
      WriteOutput(flags.report, [&](std::ostream& stream) { stream << FormatReport(comparison); }));
  ALLOT_RETURN_IF_ERROR(
      WriteOutput(flags.jobs_csv, [&](std::ostream& stream) { WriteJobsCsv(comparison, stream); }));
  std::cout << (flags.json ? FormatJson(comparison, false) + "\n" : FormatTable(comparison));
  return absl::OkStatus();
}

}  // namespace

int Run(const SimulateFlags& flags) {
  const absl::Status status = RunSimulations(flags);
  if (status.ok()) return 0;
  std::cerr << "allot: " << status.message() << '\n';
  return kBadInput;
}

}  // namespace allot::cli
