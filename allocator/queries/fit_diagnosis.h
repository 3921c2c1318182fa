// Why an ask fits no agent, quota aside: CheckFit() on every agent, counted by result.
#pragma once

#include "allocator/queries/reasons.h"

namespace allot {

class FitDiagnosis {
 public:
  FitDiagnosis(const ClusterState& state, UsageTracker& usage, const Task& ask);

  // Whether the ask would fit some agent if that were empty.
  bool FitsEmptyAgent() const { return nearest_.agent != nullptr; }
  // The causes that remain when tasks end.
  void AddPermanentReasons(Reasons& reasons) const;
  // The other causes.
  void AddTransientReasons(Reasons& reasons) const;

 private:
  // The agent with the smallest shortfall, and then the lowest id.
  struct NearestAgent {
    void Update(const Agent& candidate, double candidate_shortfall);

    const Agent* agent = nullptr;
    double shortfall = 0;
  };

  void CountAgent(const Agent& agent);
  bool FitsWithoutOffers(const Agent& agent) const;
  Reason MakeShortfallReason(const char* code, absl::string_view summary, const Agent& agent,
                             const Resources& pool) const;
  Reason MakeTooBigReason() const;

  const ClusterState& state_;
  UsageTracker& usage_;
  const Task& ask_;
  RejectionCounts rejections_;
  NearestAgent largest_;  // by its total
  NearestAgent nearest_;  // by its free resources, among those whose total is sufficient
  bool fits_now_ = false;
  std::vector<std::string> unusable_agent_ids_;  // that it would fit otherwise
  std::vector<const Agent*> nominated_agents_;
  size_t offered_agent_count_ = 0;
  std::vector<const OutstandingOffer*> offers_;
  size_t reserved_agent_count_ = 0;
  absl::flat_hash_set<std::string> reservation_roles_;
};

}  // namespace allot
