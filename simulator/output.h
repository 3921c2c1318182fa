// Formats the results of simulations of one trace.
#pragma once

#include <ostream>

#include "simulator/results.h"

namespace allot::simulator {

struct Comparison {
  // `results` is not empty. `roles` is by owner index.
  Comparison(const Trace& compared_trace, const std::vector<std::string>& owner_roles,
             std::vector<SimulationResult> simulation_results);

  const Trace& trace;
  const std::vector<std::string>& roles;
  const std::vector<SimulationResult> results;
  std::vector<WaitSummary> waits;  // parallel to `results`
  std::optional<WaitSummary> recorded_waits;
};

std::string FormatTable(const Comparison& comparison);
// `with_samples` adds the time series.
std::string FormatJson(const Comparison& comparison, bool with_samples);
// One HTML page that needs no network.
std::string FormatReport(const Comparison& comparison);
void WriteJobsCsv(const Comparison& comparison, std::ostream& stream);

}  // namespace allot::simulator
