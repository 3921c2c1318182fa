#include "cli/demo/bar_chart.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <allot/translate.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

namespace allot::cli {
namespace {

constexpr Amount kCells = 48;  // one for each cpu
constexpr std::array kColors = {34, 32, 35, 36};

std::optional<Amount> FindCpus(const QuantityMessages& quantities) {
  const auto cpus = std::ranges::find(quantities, "cpus", &v1::Quantity::name);
  return cpus == quantities.end() ? std::nullopt : std::optional(cpus->thousandths());
}

std::string FormatTotals(const v1::ClusterReport& cluster) {
  return absl::StrFormat("%s of %s cpus in use on %d agents",
                         FormatAmount(FindCpus(cluster.held()).value_or(0)),
                         FormatAmount(FindCpus(cluster.total()).value_or(0)), cluster.agents());
}

std::string FormatBar(const v1::RoleReport& role, Amount total) {
  const Amount held = FindCpus(role.held()).value_or(0);
  const Amount guarantee = FindCpus(role.guarantees()).value_or(0);
  const Amount limit = FindCpus(role.limits()).value_or(total);
  // By name, so that a role keeps its color when others come.
  const int color = kColors[role.role().front() % kColors.size()];
  std::string bar = absl::StrFormat("  %-10s \033[%dm", role.role(), color);
  for (Amount cell = 0; cell < kCells * kUnit; cell += kUnit) {
    if (cell < held) {
      bar += "█";
    } else if (cell < guarantee) {
      bar += "░";
    } else if (cell < std::min(limit, total)) {
      bar += "·";
    } else {
      bar += cell == limit && limit < total ? "|" : " ";
    }
  }
  absl::StrAppendFormat(&bar, "\033[0m %4s %3.0f%%", FormatAmount(held), role.share() * 100);
  if (const auto pending = FindCpus(role.pending()))
    bar += " +" + FormatAmount(*pending) + " asked";
  return bar;
}

}  // namespace

std::vector<std::string> FormatBarChart(const v1::Report& state) {
  std::vector<std::string> lines = {""};
  const Amount total = FindCpus(state.cluster().total()).value_or(0);
  for (const v1::RoleReport& role : state.roles()) lines.push_back(FormatBar(role, total));
  lines.push_back(absl::StrCat("  \033[2m█ held  ░ guaranteed  | limit    ",
                               FormatTotals(state.cluster()), "\033[0m"));
  return lines;
}

std::string FormatShares(const v1::Report& state) {
  std::string line = FormatTotals(state.cluster());
  const char* separator = ": ";
  for (const v1::RoleReport& role : state.roles()) {
    absl::StrAppend(&line, std::exchange(separator, ", "), role.role(), " ",
                    FormatAmount(FindCpus(role.held()).value_or(0)));
  }
  return line;
}

}  // namespace allot::cli
