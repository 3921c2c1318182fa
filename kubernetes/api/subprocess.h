// Runs a credential plugin.
#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <vector>

namespace allot::kubernetes {

// Runs `arguments`, with no shell and no standard input, and returns its standard output.
// `environment` has NAME=VALUE entries that override the inherited ones. Fails unless the program
// exits with status 0 within 30 s.
absl::StatusOr<std::string> RunSubprocess(std::vector<std::string> arguments,
                                          std::vector<std::string> environment);

}  // namespace allot::kubernetes
