// Integrates a simulation's allocations over time.
#pragma once

#include <allot/reports.h>

#include "simulator/results.h"

namespace allot::simulator {

class UsageRecorder {
 public:
  // `roles` is by owner index. `report` describes the configured cluster.
  UsageRecorder(const Trace& trace, const std::vector<std::string>& roles, const Report& report,
                SimulationResult& result);

  // Each adds 1 or -1 to the jobs in that state.
  void AddWaiting(const Job& job, int sign);
  void AddRunning(const Job& job, int sign);
  void AddEviction(const Job& job, Duration lost_runtime);
  void AdvanceTo(Time time);
  // Completes the result.
  void Finish();

 private:
  struct GuaranteedRole {
    Quantities guarantees;
    std::vector<Amount> allocated;  // by index in `guarantees`
    size_t waiting_count = 0;
    std::optional<Time> below_since;
  };

  void UpdateBelowGuarantee(size_t index);
  // Halves the sampling rate whenever there are too many samples, so that their number is bounded.
  void AddSample();

  const Trace& trace_;
  SimulationResult& result_;
  std::vector<Amount> main_amounts_;                 // by shape index
  std::vector<GuaranteedRole> roles_;                // parallel to result_.guaranteed_roles
  std::vector<std::vector<size_t>> roles_by_owner_;  // the owner's guaranteed ancestors
  double capacity_ = 0;
  Amount allocated_ = 0;
  size_t waiting_count_ = 0;
  Time now_{0};
  Duration sample_interval_{std::chrono::seconds(1)};
  double busy_seconds_ = 0;
  double fragmented_seconds_ = 0;
};

}  // namespace allot::simulator
