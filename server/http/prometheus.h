// The metrics in Prometheus's text format. docs/operating.md lists them.
#pragma once

#include <allot/metrics.pb.h>

#include <string>

namespace allot {

std::string ToPrometheusText(const v1::Metrics& metrics);

}  // namespace allot
