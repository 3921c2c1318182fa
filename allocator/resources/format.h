#pragma once

#include <allot/resource_spec.h>

#include <string>

namespace allot {

// Appends what FormatKind() returns.
void AppendKind(const KindSpec& kind, std::string& text);

}  // namespace allot
