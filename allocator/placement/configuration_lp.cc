#include "allocator/placement/configuration_lp.h"

#include <algorithm>
#include <numeric>

namespace allot {
namespace {

constexpr double kLpTolerance = 1e-9;

using Row = std::vector<double>;

struct LpSolution {
  Row prices;   // the variables
  Row weights;  // the dual values of the rows
};

void Pivot(std::vector<Row>& tableau, size_t pivot_row, size_t pivot_column) {
  Row& source = tableau[pivot_row];
  const double divisor = source[pivot_column];
  for (double& value : source) value /= divisor;
  for (Row& row : tableau) {
    const double factor = row[pivot_column];
    if (&row == &source || factor == 0) continue;
    for (size_t i = 0; i < row.size(); ++i) row[i] -= factor * source[i];
  }
}

// Maximizes the sum of the prices for which `is_demanded` is 1, such that no row is worth more
// than 1. Each such price must have a positive coefficient in some row.
LpSolution MaximizePrices(const std::vector<Row>& rows, const Row& is_demanded) {
  const size_t price_count = is_demanded.size();
  const size_t column_count = price_count + rows.size();
  std::vector<Row> tableau = rows;
  std::vector<size_t> basis(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    basis[i] = price_count + i;
    tableau[i].resize(column_count + 1);
    tableau[i][basis[i]] = tableau[i].back() = 1;
  }
  Row& objective = tableau.emplace_back(column_count + 1);
  std::ranges::transform(is_demanded, objective.begin(), std::negate());
  for (size_t remaining_pivots = 8 * column_count; remaining_pivots > 0; --remaining_pivots) {
    const auto entering = std::min_element(objective.begin(), objective.end() - 1);
    if (*entering >= -kLpTolerance) break;
    const auto column = static_cast<size_t>(entering - objective.begin());
    const auto get_ratio = [&](size_t i) { return tableau[i].back() / tableau[i][column]; };
    size_t leaving = rows.size();
    for (size_t i = 0; i < rows.size(); ++i) {
      if (tableau[i][column] <= kLpTolerance) continue;
      if (leaving == rows.size() || get_ratio(i) < get_ratio(leaving)) leaving = i;
    }
    if (leaving == rows.size()) break;
    Pivot(tableau, leaving, column);
    basis[leaving] = column;
  }
  LpSolution solution{Row(price_count),
                      Row(objective.begin() + std::ssize(is_demanded), objective.end() - 1)};
  for (size_t i = 0; i < rows.size(); ++i) {
    if (basis[i] < price_count) solution.prices[basis[i]] = tableau[i].back();
  }
  return solution;
}

// Chooses each class's most valuable configuration, where `prices` are for the whole demand of each
// size. Returns the fraction of each demand that all bins then cover.
Row ChooseConfigurations(std::span<const BinClass> classes, const MemberCounts& demand, Row prices,
                         std::vector<uint32_t>& indexes) {
  for (size_t i = 0; i < demand.size(); ++i) prices[i] /= std::max(demand[i], 1);
  Row coverage(demand.size());
  indexes.assign(classes.size(), 0);
  for (size_t class_index = 0; class_index < classes.size(); ++class_index) {
    const BinClass& bin_class = classes[class_index];
    double best_value = -1;
    for (uint32_t index = 0; index < bin_class.configurations.size(); ++index) {
      const int32_t* counts = bin_class.configurations[index].data();
      double value = 0;
      for (size_t i = 0; i < prices.size(); ++i)
        value += prices[i] * std::min(counts[i], demand[i]);
      if (value <= best_value) continue;
      best_value = value;
      indexes[class_index] = index;
    }
    const MemberCounts& best = bin_class.configurations[indexes[class_index]];
    for (size_t i = 0; i < demand.size(); ++i) {
      coverage[i] += static_cast<double>(bin_class.bins.size()) * std::min(best[i], demand[i]);
    }
  }
  for (size_t i = 0; i < demand.size(); ++i) coverage[i] /= std::max(demand[i], 1);
  return coverage;
}

}  // namespace

std::vector<WeightedConfigurations> SolveConfigurationLp(std::span<const BinClass> classes,
                                                         const MemberCounts& demand) {
  std::vector<WeightedConfigurations> columns;
  std::vector<Row> coverages;
  const auto add_column = [&](const Row& prices) -> const Row& {
    return coverages.emplace_back(
        ChooseConfigurations(classes, demand, prices, columns.emplace_back().indexes));
  };
  Row is_demanded(demand.size());
  for (size_t i = 0; i < demand.size(); ++i) {
    if (demand[i] == 0) continue;
    is_demanded[i] = 1;
    Row prices(demand.size());
    prices[i] = 1;
    if (add_column(prices)[i] < 1 - kLpTolerance) return {};
  }
  LpSolution solution;
  for (size_t remaining_columns = 32 + 2 * demand.size(); remaining_columns > 0;
       --remaining_columns) {
    solution = MaximizePrices(coverages, is_demanded);
    const Row& coverage = add_column(solution.prices);
    if (std::inner_product(coverage.begin(), coverage.end(), solution.prices.begin(), 0.0) <=
        1 + kLpTolerance) {
      break;
    }
  }
  if (std::reduce(solution.weights.begin(), solution.weights.end()) > 1 + 1000 * kLpTolerance) {
    return {};
  }
  for (size_t i = 0; i < solution.weights.size(); ++i) columns[i].weight = solution.weights[i];
  std::erase_if(columns, [](const auto& column) { return column.weight <= kLpTolerance; });
  std::ranges::stable_sort(columns, std::greater(), &WeightedConfigurations::weight);
  return columns;
}

}  // namespace allot
