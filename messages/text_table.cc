#include "messages/text_table.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <utf8proc.h>

#include <algorithm>

namespace allot {
namespace {

size_t ComputeDisplayWidth(absl::string_view text) {
  size_t width = 0;
  while (!text.empty()) {
    utf8proc_int32_t code_point = 0;
    const utf8proc_ssize_t size = utf8proc_iterate(
        reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code_point);
    width += size > 0 ? utf8proc_charwidth(code_point) : 1;
    text.remove_prefix(std::max<utf8proc_ssize_t>(size, 1));
  }
  return width;
}

}  // namespace

std::string FormatAlignedTable(const TableCells& rows, size_t first_right_aligned) {
  TableCells cells = rows;
  std::vector<size_t> widths;
  for (auto& row : cells) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t column = 0; column < row.size(); ++column) {
      std::ranges::replace_if(row[column], absl::ascii_iscntrl, '?');
      widths[column] = std::max(widths[column], ComputeDisplayWidth(row[column]));
    }
  }
  std::string text;
  for (const auto& row : cells) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - ComputeDisplayWidth(row[column]), ' ');
      absl::StrAppend(&line,
                      column >= first_right_aligned ? padding + row[column] : row[column] + padding,
                      "  ");
    }
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return text;
}

std::string FormatCsvText(absl::string_view text) {
  const bool is_formula = text.find_first_of("=+-@\t\r") == 0;
  if (!is_formula && text.find_first_of(",;\"\t\r\n") == absl::string_view::npos)
    return std::string(text);
  return absl::StrCat("\"", is_formula ? "'" : "", absl::StrReplaceAll(text, {{"\"", "\"\""}}),
                      "\"");
}

}  // namespace allot
