#include "allocator/placement/gang_packing.h"

#include <absl/container/flat_hash_map.h>

#include <cmath>
#include <numeric>

namespace allot {
namespace {

// With more members than kMaxExactMembers, the exact search allows this many states times members.
constexpr int64_t kMaxExactWork = 16'384;
// The number of configurations that are enumerated: for one class, and about for all of them.
constexpr size_t kMaxClassConfigurations = 4096;
constexpr size_t kMaxConfigurations = 40'000;
constexpr int kMaxRoundingSteps = 64;

int64_t SumCounts(const MemberCounts& counts) {
  return std::reduce(counts.begin(), counts.end(), int64_t{0});
}

size_t FindLargestCount(const MemberCounts& counts) {
  return static_cast<size_t>(std::ranges::max_element(counts) - counts.begin());
}

bool IsSmallDemand(const MemberCounts& demand) {
  int64_t work = SumCounts(demand);
  if (work <= kMaxExactMembers) return true;
  const size_t largest = FindLargestCount(demand);
  for (size_t i = 0; i < demand.size() && work <= kMaxExactWork; ++i) {
    if (i != largest) work *= demand[i] + 1;
  }
  return work <= kMaxExactWork;
}

// Lists the maximal configurations of one bin or, if there are too many, an even sample.
class ConfigurationEnumerator {
 public:
  ConfigurationEnumerator(std::span<const ResourceVector> sizes, const MemberCounts& demand,
                          const PackingBin& bin, size_t max_count)
      : sizes_(sizes), limits_(bin.max_copies), free_(bin.free), max_count_(max_count) {
    for (size_t i = 0; i < limits_.size(); ++i) limits_[i] = std::min(limits_[i], demand[i]);
    counts_.resize(limits_.size());
    last_ = FindLargestCount(limits_);
  }

  std::vector<MemberCounts> Run() && {
    double combination_count = 1;
    double varied_count = 0;
    for (size_t i = 0; i < limits_.size(); ++i) {
      if (i == last_ || limits_[i] == 0) continue;
      combination_count *= limits_[i] + 1;
      ++varied_count;
    }
    if (combination_count > static_cast<double>(max_count_)) {
      step_count_ = std::max(
          static_cast<int32_t>(std::pow(static_cast<double>(max_count_), 1 / varied_count)) - 1, 1);
      for (size_t i = 0; i < limits_.size(); ++i) AppendFilled(i);
      max_count_ += limits_.size();
    }
    Enumerate(0);
    std::ranges::sort(configurations_, std::greater());
    configurations_.erase(std::unique(configurations_.begin(), configurations_.end()),
                          configurations_.end());
    return std::move(configurations_);
  }

 private:
  int32_t CountAdditional(size_t index, const ResourceVector& free, int32_t count) const {
    Amount additional = limits_[index] - count;
    sizes_[index].ForEach([&](NameIndex name, Amount amount) {
      if (additional > 0)
        additional = free[name] < amount ? 0 : std::min(additional, free[name] / amount);
    });
    return static_cast<int32_t>(additional);
  }

  // Appends counts_, with as many further members as fit: first those of size `first_index`.
  void AppendFilled(size_t first_index) {
    MemberCounts& filled = configurations_.emplace_back(counts_);
    ResourceVector free = free_;
    for (size_t offset = 0; offset < filled.size(); ++offset) {
      const size_t index = (first_index + offset) % filled.size();
      const int32_t additional = CountAdditional(index, free, filled[index]);
      filled[index] += additional;
      free.Add(sizes_[index], -additional);
    }
  }

  void Enumerate(size_t index) {
    if (index == limits_.size()) return AppendFilled(last_);
    const int64_t max_copies = index == last_ ? 0 : CountAdditional(index, free_, 0);
    const int64_t step_count = std::min<int64_t>(max_copies, step_count_);
    for (int64_t step = step_count; step >= 0 && configurations_.size() < max_count_; --step) {
      counts_[index] = static_cast<int32_t>(step == 0 ? 0 : max_copies * step / step_count);
      free_.Add(sizes_[index], -counts_[index]);
      Enumerate(index + 1);
      free_.Add(sizes_[index], std::exchange(counts_[index], 0));
    }
  }

  const std::span<const ResourceVector> sizes_;
  MemberCounts limits_;
  ResourceVector free_;
  size_t max_count_;
  size_t last_ = 0;  // the size that fills what the others leave
  int32_t step_count_ = std::numeric_limits<int32_t>::max();
  MemberCounts counts_;
  std::vector<MemberCounts> configurations_;
};

class GangPacker {
 public:
  GangPacker(std::span<const ResourceVector> sizes, MemberCounts demand,
             std::span<const PackingBin> bins)
      : sizes_(sizes), bins_(bins), remaining_(std::move(demand)), result_(bins.size()) {}

  std::optional<std::vector<MemberCounts>> Run() && {
    if (!IsSmallDemand(remaining_)) ClassifyBins();
    for (int step = 0; !IsSmallDemand(remaining_); ++step) {
      const auto solution = SolveConfigurationLp(classes_, remaining_);
      if (solution.empty() || step == kMaxRoundingSteps) return std::nullopt;
      AssignHalf(solution);
    }
    if (!SearchExactly()) return std::nullopt;
    return std::move(result_);
  }

 private:
  // How a state of the exact search was reached from the previous bin's.
  struct Transition {
    int32_t remaining_last = std::numeric_limits<int32_t>::max();  // the maximum if unreachable
    uint32_t previous_state = 0;
    int32_t configuration = -1;  // -1 if the bin is unused
  };
  struct Layer {
    size_t bin = 0;
    std::vector<MemberCounts> configurations;
    std::vector<Transition> transitions;
  };

  void ClassifyBins() {
    ResourceVector requested;
    for (size_t i = 0; i < sizes_.size(); ++i) requested.Add(sizes_[i], remaining_[i]);
    absl::flat_hash_map<absl::InlinedVector<Amount, 8>, size_t> indexes;
    for (size_t bin = bins_.size(); bin-- > 0;) {
      absl::InlinedVector<Amount, 8> key(bins_[bin].max_copies.begin(),
                                         bins_[bin].max_copies.end());
      requested.ForEach([&](NameIndex name, Amount amount) {
        key.push_back(std::min(amount, bins_[bin].free[name]));
      });
      const size_t index = indexes.try_emplace(std::move(key), classes_.size()).first->second;
      if (index == classes_.size()) classes_.emplace_back();
      classes_[index].bins.push_back(bin);
    }
    for (BinClass& bin_class : classes_) {
      const size_t max_count = std::clamp<size_t>(
          kMaxConfigurations * bin_class.bins.size() / bins_.size(), 4, kMaxClassConfigurations);
      bin_class.configurations =
          ConfigurationEnumerator(sizes_, remaining_, bins_[bin_class.bins[0]], max_count).Run();
    }
  }

  // Returns false, and leaves the bin unused, if no member of `configuration` remains.
  bool AssignToBin(size_t bin, MemberCounts configuration) {
    for (size_t i = 0; i < remaining_.size(); ++i) {
      configuration[i] = std::min(configuration[i], remaining_[i]);
      remaining_[i] -= configuration[i];
    }
    if (SumCounts(configuration) == 0) return false;
    result_[bin] = std::move(configuration);
    return true;
  }

  // Rounding down keeps the relaxation feasible. If the classes are too small for that to make
  // progress, the fractions are carried from one class to the next.
  void AssignHalf(const std::vector<WeightedConfigurations>& solution) {
    double exact_count = 0;
    double rounded_count = 0;
    std::vector<double> half_sizes;
    for (const BinClass& bin_class : classes_) {
      half_sizes.push_back(static_cast<double>(bin_class.bins.size()) / 2);
      for (const WeightedConfigurations& column : solution) {
        exact_count += column.weight * half_sizes.back();
        rounded_count += std::floor(column.weight * half_sizes.back());
      }
    }
    const bool carries_fractions = rounded_count < exact_count / 4;
    for (const WeightedConfigurations& column : solution) {
      double count = carries_fractions && &column == solution.data() ? 1 : 0;
      for (size_t i = 0; i < classes_.size(); ++i) {
        std::vector<size_t>& bins = classes_[i].bins;
        count = (carries_fractions ? count : 0) + column.weight * half_sizes[i];
        while (count >= 1 && !bins.empty() &&
               AssignToBin(bins.back(), classes_[i].configurations[column.indexes[i]])) {
          bins.pop_back();
          --count;
        }
      }
    }
    std::erase_if(classes_, [](const BinClass& bin_class) { return bin_class.bins.empty(); });
  }

  // A member that fits as many bins as there are members can always have one to itself.
  std::vector<size_t> ListUsefulBins() const {
    const int64_t member_count = SumCounts(remaining_);
    MemberCounts bin_counts(remaining_.size());
    std::vector<size_t> useful;
    for (size_t bin = 0; bin < bins_.size(); ++bin) {
      bool is_useful = false;
      for (size_t i = 0; i < remaining_.size() && result_[bin].empty(); ++i) {
        if (remaining_[i] > 0 && bins_[bin].max_copies[i] > 0 && bin_counts[i] < member_count) {
          ++bin_counts[i];
          is_useful = true;
        }
      }
      if (is_useful) useful.push_back(bin);
    }
    return useful;
  }

  // Dynamic programming over the bins. A state is the remaining counts of all sizes but the most
  // numerous, in mixed radix, and its value is the least remaining count of that one.
  bool SearchExactly() {
    const size_t last = FindLargestCount(remaining_);
    MemberCounts radixes = remaining_;
    radixes[last] = 0;
    size_t state_count = 1;
    for (int32_t& radix : radixes) state_count *= static_cast<size_t>(++radix);
    std::vector<Layer> layers(1);
    layers[0].transitions.resize(state_count);
    layers[0].transitions.back().remaining_last = remaining_[last];
    const auto is_complete = [&] { return layers.back().transitions[0].remaining_last == 0; };
    for (const size_t bin : ListUsefulBins()) {
      if (is_complete()) break;
      layers.push_back(AddBin(layers.back(), bin, radixes, last));
    }
    if (!is_complete()) return false;
    uint32_t state = 0;
    for (; layers.size() > 1; layers.pop_back()) {
      const Layer& layer = layers.back();
      const Transition& transition = layer.transitions[state];
      if (transition.configuration >= 0) {
        AssignToBin(layer.bin, layer.configurations[transition.configuration]);
      }
      state = transition.previous_state;
    }
    return true;
  }

  Layer AddBin(const Layer& previous, size_t bin, const MemberCounts& radixes, size_t last) const {
    Layer layer{
        bin, ConfigurationEnumerator(sizes_, remaining_, bins_[bin], kMaxClassConfigurations).Run(),
        previous.transitions};
    for (uint32_t state = 0; state < layer.transitions.size(); ++state) {
      layer.transitions[state] = {previous.transitions[state].remaining_last, state};
    }
    MemberCounts digits(radixes.size());
    for (uint32_t state = 0; state < layer.transitions.size(); ++state) {
      const int32_t remaining_last = previous.transitions[state].remaining_last;
      if (remaining_last == Transition().remaining_last) continue;
      auto quotient = static_cast<int32_t>(state);
      for (size_t i = radixes.size(); i-- > 0; quotient /= radixes[i])
        digits[i] = quotient % radixes[i];
      for (int32_t index = 0; index < std::ssize(layer.configurations); ++index) {
        const int32_t* counts = layer.configurations[index].data();
        int32_t next_state = 0;
        for (size_t i = 0; i < radixes.size(); ++i) {
          next_state = next_state * radixes[i] + std::max(digits[i] - counts[i], 0);
        }
        const int32_t next_remaining = std::max(remaining_last - counts[last], 0);
        Transition& transition = layer.transitions[next_state];
        if (next_remaining < transition.remaining_last) transition = {next_remaining, state, index};
      }
    }
    return layer;
  }

  const std::span<const ResourceVector> sizes_;
  const std::span<const PackingBin> bins_;
  MemberCounts remaining_;
  std::vector<BinClass> classes_;
  std::vector<MemberCounts> result_;  // by bin; empty for an unused one
};

}  // namespace

std::optional<std::vector<MemberCounts>> PackGang(std::span<const ResourceVector> sizes,
                                                  const MemberCounts& demand,
                                                  std::span<const PackingBin> bins) {
  return GangPacker(sizes, demand, bins).Run();
}

}  // namespace allot
