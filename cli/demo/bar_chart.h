// The demo's view of a cluster, as text.
#pragma once

#include <allot/reports.pb.h>

#include <string>
#include <vector>

namespace allot::cli {

// For a terminal: a bar of each role's cpus against its guarantee and limit, and a legend.
std::vector<std::string> FormatBarChart(const v1::Report& state);
// For a pipe: one plain line.
std::string FormatShares(const v1::Report& state);

}  // namespace allot::cli
