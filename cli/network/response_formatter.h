// Formats a master's answers as human-readable text.
#pragma once

#include <allot/protocol.pb.h>

#include <string>

namespace allot::cli {

// A report is the role tree as a table, and an explanation a sentence on each line.
std::string FormatAnswer(const v1::Answer& answer);

}  // namespace allot::cli
