#include "cli/network/response_formatter.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>
#include <allot/translate.h>

#include <algorithm>
#include <array>
#include <map>
#include <vector>

namespace allot::cli {
namespace {

using Row = std::array<std::string, 7>;

size_t CountCodePoints(const std::string& utf8) {
  return std::ranges::count_if(utf8, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

std::string FormatTable(const std::vector<Row>& rows) {
  std::array<size_t, Row().size()> widths{};
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], CountCodePoints(row[i]));
  }
  std::string table;
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      table.append(row[i]).append(widths[i] - CountCodePoints(row[i]) + 2, ' ');
    }
    absl::StripTrailingAsciiWhitespace(&table);
    table += '\n';
  }
  return table;
}

std::string FormatQuantities(const QuantityMessages& quantities, bool keep_zeros = false) {
  const std::string text = ToText(quantities, keep_zeros);
  return text.empty() ? "-" : text;
}

std::string FormatReport(const v1::Report& report) {
  // Sorted by path segments, because byte order would put a-b between a and a/b.
  std::map<std::vector<absl::string_view>, const v1::RoleReport*> tree;
  for (const v1::RoleReport& role : report.roles()) {
    const std::vector<absl::string_view> path = absl::StrSplit(role.role(), '/');
    tree.emplace(path, &role);
  }
  std::vector<Row> rows = {{"ROLE", "WEIGHT", "SHARE", "HELD", "PENDING", "GUARANTEE", "LIMIT"}};
  for (const auto& [path, role] : tree) {
    rows.push_back({std::string(2 * (path.size() - 1), ' ') + role->role(),
                    absl::StrFormat("%.10g", role->weight()),
                    absl::StrFormat("%.1f%%", 100 * role->share()), FormatQuantities(role->held()),
                    FormatQuantities(role->pending()), FormatQuantities(role->guarantees()),
                    FormatQuantities(role->limits(), /*keep_zeros=*/true)});
  }
  const v1::ClusterReport& cluster = report.cluster();
  return absl::StrFormat(
      "agents %d, frameworks %d, tasks %d, offers %d, asks %d\n"
      "total %s\nheld  %s\n\n%s",
      cluster.agents(), cluster.frameworks(), cluster.tasks(), cluster.offers(), cluster.asks(),
      FormatQuantities(cluster.total()), FormatQuantities(cluster.held()), FormatTable(rows));
}

}  // namespace

std::string FormatAnswer(const v1::Answer& answer) {
  if (answer.has_report()) return FormatReport(answer.report());
  std::string text;
  for (const auto& reason : answer.explanation().reasons()) text += reason.sentence() + "\n";
  return text;
}

}  // namespace allot::cli
