#pragma once

#include <cmath>
#include <cstdint>
#include <random>

namespace allot {

// The standard distributions differ between libraries. These give the same values everywhere.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  // Uniform in [0, bound).
  uint32_t DrawBelow(uint32_t bound) {
    return static_cast<uint32_t>((engine_() >> 32) * bound >> 32);
  }
  double DrawExponential() { return -std::log1p(-0x1p-53 * static_cast<double>(engine_() >> 11)); }

 private:
  std::mt19937_64 engine_;
};

}  // namespace allot
