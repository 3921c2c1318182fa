#include "allocator/placement/cutting_stock.h"

#include <optional>

namespace allot {
namespace {

constexpr double kSimplexTolerance = 1e-9;

// The revised simplex method with column generation. A column is a way to cut one device.
class CuttingStockSolver {
 public:
  // The first basis cuts each device into copies of a single share.
  explicit CuttingStockSolver(std::span<const ShareDemand> demands)
      : demands_(demands), inverse_(demands.size(), std::vector<double>(demands.size())) {
    for (size_t i = 0; i < demands.size(); ++i) {
      const Amount copy_count = kUnit / demands[i].share;
      inverse_[i][i] = 1 / static_cast<double>(copy_count);
      device_counts_.push_back(demands[i].count * inverse_[i][i]);
    }
  }

  std::vector<double> Solve() {
    for (size_t pivot_count = 0;; ++pivot_count) {
      SolveKnapsack();
      if (values_[kUnit] <= 1 + kSimplexTolerance || pivot_count == 4 * demands_.size() || !Pivot())
        break;
    }
    const double device_value = std::max(1.0, values_[kUnit]);
    for (double& value : values_) value /= device_value;
    values_[kUnit] = 1;
    return values_;
  }

 private:
  // Fills values_ and last_items_ for the current dual prices.
  void SolveKnapsack() {
    values_.assign(kUnit + 1, 0);
    last_items_.assign(kUnit + 1, demands_.size());
    for (size_t item = 0; item < demands_.size(); ++item) {
      double price = 0;  // every basic column costs one device
      for (const std::vector<double>& row : inverse_) price += row[item];
      const Amount share = demands_[item].share;
      for (Amount capacity = share; price > kSimplexTolerance && capacity <= kUnit; ++capacity) {
        if (values_[capacity - share] + price <= values_[capacity]) continue;
        values_[capacity] = values_[capacity - share] + price;
        last_items_[capacity] = item;
      }
    }
  }

  // Brings the knapsack's solution into the basis. Returns false if no column can leave.
  bool Pivot() {
    const size_t size = demands_.size();
    std::vector<double> direction(size);
    for (Amount capacity = kUnit; last_items_[capacity] < size;
         capacity -= demands_[last_items_[capacity]].share) {
      for (size_t row = 0; row < size; ++row)
        direction[row] += inverse_[row][last_items_[capacity]];
    }
    const auto get_step = [&](size_t row) { return device_counts_[row] / direction[row]; };
    std::optional<size_t> leaving;
    for (size_t row = 0; row < size; ++row) {
      if (direction[row] > kSimplexTolerance && (!leaving || get_step(row) < get_step(*leaving)))
        leaving = row;
    }
    if (!leaving) return false;
    for (double& element : inverse_[*leaving]) element /= direction[*leaving];
    device_counts_[*leaving] = get_step(*leaving);
    for (size_t row = 0; row < size; ++row) {
      if (row == *leaving) continue;
      for (size_t i = 0; i < size; ++i) inverse_[row][i] -= direction[row] * inverse_[*leaving][i];
      device_counts_[row] -= direction[row] * device_counts_[*leaving];
    }
    return true;
  }

  const std::span<const ShareDemand> demands_;
  std::vector<std::vector<double>> inverse_;  // of the basis matrix
  std::vector<double> device_counts_;         // for each basic column
  std::vector<double> values_;                // by capacity
  std::vector<size_t> last_items_;            // by capacity; demands_.size() if none fits
};

}  // namespace

std::vector<double> ComputeRemainderValues(std::span<const ShareDemand> demands) {
  return CuttingStockSolver(demands).Solve();
}

}  // namespace allot
