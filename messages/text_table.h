// Tables for terminals and for spreadsheets.
#pragma once

#include <absl/strings/string_view.h>

#include <string>
#include <vector>

namespace allot {

using TableCells = std::vector<std::vector<std::string>>;

// Pads the cells by their display width, and replaces control characters. The columns from
// `first_right_aligned` on are right-aligned.
std::string FormatAlignedTable(const TableCells& rows, size_t first_right_aligned = SIZE_MAX);

// `text` as a CSV field that a spreadsheet does not evaluate as a formula.
std::string FormatCsvText(absl::string_view text);

}  // namespace allot
