// The rules of quota and preemption, worked out the slow way for unreserved cpus and mem. It shares
// no code with the allocator.
#pragma once

#include <map>

#include "tests/allocator/test_allocator.h"

namespace allot::test {

class ReferenceModel {
 public:
  using CpusAndMem = std::array<Amount, 2>;  // cpus and mem

  struct RunningTask {
    std::string id;  // unique in the cluster, as gangs are
    std::string framework;
    std::string role;
    std::string agent;
    std::string gang;
    CpusAndMem size{};
    int priority = 0;
    bool loan = false;
    bool preemptible = false;
    uint32_t min_members = 0;
  };
  using Victims = std::vector<RunningTask>;
  // One ask, or a gang of equals.
  struct Request {
    std::string framework;
    std::string role;
    CpusAndMem each{};
    int count = 1;
    int priority = 0;
  };
  struct Preemption {
    PreemptionPolicy policy = PreemptionPolicy::kGuarantee;
    Victims victims;
  };

  // Reads the cluster as it will be once its victims have ended.
  explicit ReferenceModel(const Allocator& allocator);

  const std::vector<RunningTask>& tasks() const { return tasks_; }
  Victims ListVictims(const std::vector<Eviction>& evictions) const;
  ReferenceModel Without(const Victims& victims) const;

  // Without borrowing.
  bool Fits(const Request& request) const;
  // Whether `victims` contain each gang whole, or only members beyond its minimum.
  bool KeepsGangsWhole(const Victims& victims) const;
  // The preferred victims under the first policy that allows any, from all subsets of the tasks.
  // Tasks must have started in the order of their ids, and a gang must be all loans or none.
  std::optional<Preemption> FindBestPreemption(const Request& request) const;

 private:
  using Names = std::array<bool, 2>;

  Amount GetConsumed(const std::string& role, size_t name) const;
  Amount GetFreeCapacity(const std::string& role, size_t name) const;
  Amount SumChildrenUnmet(const std::string& role, size_t name) const;
  Amount ComputeUncovered(const std::string& role, size_t name) const;
  Amount ComputeUnmetGuarantee(const std::string& role, size_t name) const;
  Amount ComputeEntitlement(const std::string& role, const std::string& ancestor,
                            size_t name) const;
  Amount ComputeQuotaBound(const std::string& role, size_t name) const;
  CpusAndMem GetFree(const std::string& agent) const;
  // The short names of each way to assign the request to agents of `after`.
  std::vector<Names> ListShortNames(const Request& request, const ReferenceModel& after) const;
  ReferenceModel With(const Request& request) const;
  // Of the subtree of `role`, or of the tasks in `role` itself.
  double ComputeShare(const std::string& role, bool includes_subroles) const;
  double ComputeBranchShare(const std::string& role, const std::string& ancestor) const;

  bool CanReclaim(const Request& request, const std::string& ancestor, Names is_short) const;
  bool KeepsGuarantees(const Request& request, const Victims& victims, Names is_short) const;
  bool IsAllowed(const Request& request, const Preemption& preemption) const;
  // The least share / weight that a role has before it loses the last of its victims.
  double ComputeMinShare(const Victims& victims) const;

  struct QuotaSpec {
    CpusAndMem guarantee{};
    CpusAndMem limit{};
    double weight = 1;
  };
  std::map<std::string, QuotaSpec> roles_;
  std::map<std::string, CpusAndMem> agents_;
  std::vector<RunningTask> tasks_;
  std::vector<PreemptionPolicy> policies_;  // sorted
};

Quantities ToQuantities(const ReferenceModel::CpusAndMem& amounts);

}  // namespace allot::test
