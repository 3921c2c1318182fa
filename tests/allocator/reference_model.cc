#include "tests/allocator/reference_model.h"

#include <absl/strings/match.h>

namespace allot::test {
namespace {

constexpr std::array<size_t, 2> kBothNames = {0, 1};
constexpr Amount kNoLimit = limits::kMaxSum;

Amount Minus(Amount left, Amount right) { return std::max<Amount>(left - right, 0); }

// The root is "".
std::string ParentOf(const std::string& role) {
  const size_t slash = role.rfind('/');
  return slash == std::string::npos ? "" : role.substr(0, slash);
}

bool IsWithin(const std::string& role, const std::string& ancestor) {
  return ancestor.empty() || role == ancestor || absl::StartsWith(role, ancestor + "/");
}

std::string FindCommonAncestor(std::string role, const std::string& other) {
  while (!IsWithin(other, role)) role = ParentOf(role);
  return role;
}

ReferenceModel::CpusAndMem ToCpusAndMem(const Quantities& quantities, Amount absent = 0) {
  ReferenceModel::CpusAndMem amounts = {absent, absent};
  for (const Quantity& item : quantities) amounts[item.name == "cpus" ? 0 : 1] = item.amount;
  return amounts;
}

bool IsAmong(const ReferenceModel::RunningTask& task, const ReferenceModel::Victims& victims) {
  return std::ranges::count(victims, task.id, &ReferenceModel::RunningTask::id) > 0;
}

int64_t CountMembers(const ReferenceModel::Victims& tasks, const std::string& gang) {
  return std::ranges::count(tasks, gang, &ReferenceModel::RunningTask::gang);
}

// Lower priorities, then fewer tasks, then later starts.
auto ComputeTaskCost(const ReferenceModel::Victims& victims) {
  std::vector<int> priorities;
  std::vector<int> ages;
  for (const ReferenceModel::RunningTask& victim : victims) {
    priorities.push_back(victim.priority);
    ages.push_back('9' - victim.id.back());
  }
  std::ranges::sort(priorities, std::greater());
  std::ranges::sort(ages, std::greater());
  return std::pair(priorities, ages);
}

}  // namespace

Quantities ToQuantities(const ReferenceModel::CpusAndMem& amounts) {
  Quantities quantities = {{"cpus", amounts[0]}, {"mem", amounts[1]}};
  std::erase_if(quantities, [](const Quantity& item) { return item.amount == 0; });
  return quantities;
}

ReferenceModel::ReferenceModel(const Allocator& allocator)
    : policies_(allocator.options().preemption) {
  std::ranges::sort(policies_);
  for (const RoleReport& role : allocator.Describe().roles) {
    roles_[role.role] = {ToCpusAndMem(role.quota.guarantees),
                         ToCpusAndMem(role.quota.limits, kNoLimit), role.weight};
  }
  for (const AgentReport& report : allocator.ListAgents()) {
    agents_[report.agent.id] = ToCpusAndMem(ParseTestQuantities(report.agent.resources.ToString()));
  }
  for (const TaskReport& report : allocator.ListTasks()) {
    const PlacedTask& task = report.task;
    if (task.agent.empty() || report.victim) continue;
    tasks_.push_back({task.task, task.framework, task.role, task.agent, task.gang,
                      ToCpusAndMem(report.size), task.priority, task.loan, task.preemptible,
                      task.min_members});
  }
}

ReferenceModel::Victims ReferenceModel::ListVictims(const std::vector<Eviction>& evictions) const {
  Victims victims;
  for (const Eviction& eviction : evictions) {
    const auto task = std::ranges::find(tasks_, eviction.task, &RunningTask::id);
    if (task == tasks_.end() || IsAmong(*task, victims)) {
      ADD_FAILURE() << eviction.task << " was granted in this run, or is picked twice";
    } else {
      victims.push_back(*task);
    }
  }
  return victims;
}

ReferenceModel ReferenceModel::Without(const Victims& victims) const {
  ReferenceModel after = *this;
  std::erase_if(after.tasks_, [&](const RunningTask& task) { return IsAmong(task, victims); });
  return after;
}

Amount ReferenceModel::GetConsumed(const std::string& role, size_t name) const {
  Amount sum = 0;
  for (const RunningTask& task : tasks_) sum += IsWithin(task.role, role) ? task.size[name] : 0;
  return sum;
}

Amount ReferenceModel::GetFreeCapacity(const std::string& role, size_t name) const {
  if (!role.empty()) return 0;
  Amount total = 0;
  for (const auto& [id, size] : agents_) total += size[name];
  return total - GetConsumed(role, name);
}

Amount ReferenceModel::SumChildrenUnmet(const std::string& role, size_t name) const {
  Amount sum = 0;
  for (const auto& [child, promise] : roles_)
    sum += ParentOf(child) == role ? ComputeUnmetGuarantee(child, name) : 0;
  return sum;
}

Amount ReferenceModel::ComputeUncovered(const std::string& role, size_t name) const {
  return Minus(SumChildrenUnmet(role, name), GetFreeCapacity(role, name));
}

Amount ReferenceModel::ComputeUnmetGuarantee(const std::string& role, size_t name) const {
  const QuotaSpec& promise = roles_.at(role);
  const Amount consumed = GetConsumed(role, name);
  return std::min(std::max(Minus(promise.guarantee[name], consumed), ComputeUncovered(role, name)),
                  Minus(promise.limit[name], consumed));
}

Amount ReferenceModel::ComputeEntitlement(const std::string& role, const std::string& ancestor,
                                          size_t name) const {
  Amount entitled = 0;
  for (std::string x = role; x != ancestor; x = ParentOf(x)) {
    const Amount need = ComputeUnmetGuarantee(x, name);
    const Amount uncovered = ComputeUncovered(x, name);
    entitled = std::min(need, std::min(entitled, uncovered) + Minus(need, uncovered));
  }
  return entitled;
}

Amount ReferenceModel::ComputeQuotaBound(const std::string& role, size_t name) const {
  Amount bound = kNoLimit;
  if (const Amount unmet = SumChildrenUnmet("", name); unmet > 0) {
    bound = Minus(GetFreeCapacity("", name), unmet) + ComputeEntitlement(role, "", name);
  }
  for (std::string r = role; !r.empty(); r = ParentOf(r)) {
    const Amount remaining = Minus(roles_.at(r).limit[name], GetConsumed(r, name));
    const Amount uncovered = ComputeUncovered(r, name);
    const Amount entitled = ComputeEntitlement(role, r, name);
    bound =
        std::min({bound, remaining, Minus(remaining, uncovered) + std::min(entitled, uncovered)});
  }
  return bound;
}

ReferenceModel::CpusAndMem ReferenceModel::GetFree(const std::string& agent) const {
  CpusAndMem free = agents_.at(agent);
  for (const RunningTask& task : tasks_) {
    for (const size_t name : kBothNames) free[name] -= task.agent == agent ? task.size[name] : 0;
  }
  return free;
}

std::vector<ReferenceModel::Names> ReferenceModel::ListShortNames(
    const Request& request, const ReferenceModel& after) const {
  std::vector<std::map<std::string, int>> assignments(1);
  for (int i = 0; i < request.count; ++i) {
    for (const auto& partial : std::exchange(assignments, {})) {
      for (const auto& [agent, total] : agents_) ++assignments.emplace_back(partial)[agent];
    }
  }
  std::vector<Names> result;
  for (const auto& assignment : assignments) {
    Names is_short{};
    bool fits = true;
    for (const size_t name : kBothNames) {
      for (const auto& [agent, count] : assignment) {
        fits = fits && request.each[name] * count <= after.GetFree(agent)[name];
        is_short[name] |= request.each[name] * count > GetFree(agent)[name];
      }
      const Amount total = request.each[name] * request.count;
      fits = fits && total <= after.ComputeQuotaBound(request.role, name);
      is_short[name] |= fits && total > ComputeQuotaBound(request.role, name);
    }
    if (fits) result.push_back(is_short);
  }
  return result;
}

bool ReferenceModel::Fits(const Request& request) const {
  return !ListShortNames(request, *this).empty();
}

ReferenceModel ReferenceModel::With(const Request& request) const {
  ReferenceModel after = *this;
  after.tasks_.insert(after.tasks_.end(), request.count,
                      {.role = request.role, .size = request.each});
  return after;
}

double ReferenceModel::ComputeShare(const std::string& role, bool includes_subroles) const {
  double share = 0;
  for (const size_t name : kBothNames) {
    Amount total = 0;
    Amount allocated = 0;
    for (const auto& [agent, size] : agents_) total += size[name];
    for (const RunningTask& task : tasks_) {
      if (includes_subroles ? IsWithin(task.role, role) : task.role == role)
        allocated += task.size[name];
    }
    share = std::max(share, static_cast<double>(allocated) / static_cast<double>(total));
  }
  return share;
}

double ReferenceModel::ComputeBranchShare(const std::string& role,
                                          const std::string& ancestor) const {
  if (role == ancestor) return ComputeShare(role, false);
  std::string branch = role;
  while (ParentOf(branch) != ancestor) branch = ParentOf(branch);
  return ComputeShare(branch, true) / roles_.at(branch).weight;
}

bool ReferenceModel::KeepsGangsWhole(const Victims& victims) const {
  return std::ranges::all_of(victims, [&](const RunningTask& victim) {
    const int64_t remaining =
        CountMembers(tasks_, victim.gang) - CountMembers(victims, victim.gang);
    return victim.gang.empty() || remaining == 0 ||
           (victim.min_members > 0 && remaining >= victim.min_members);
  });
}

bool ReferenceModel::CanReclaim(const Request& request, const std::string& ancestor,
                                Names is_short) const {
  bool is_entitled = false;
  for (std::string role = request.role; role != ancestor; role = ParentOf(role)) {
    for (const size_t name : kBothNames) {
      if (roles_.at(role).guarantee[name] == 0 || request.each[name] == 0) continue;
      if (request.each[name] * request.count <= ComputeEntitlement(request.role, ancestor, name)) {
        is_entitled = true;
      } else if (is_short[name]) {
        return false;
      }
    }
  }
  return is_entitled;
}

bool ReferenceModel::KeepsGuarantees(const Request& request, const Victims& victims,
                                     Names is_short) const {
  const ReferenceModel after = Without(victims);
  for (const RunningTask& victim : victims) {
    for (std::string role = victim.role; !victim.loan && !IsWithin(request.role, role);
         role = ParentOf(role)) {
      bool keeps_short_name = false;
      bool keeps_all = true;
      for (const size_t name : kBothNames) {
        const Amount guarantee = roles_.at(role).guarantee[name];
        const bool is_met = after.GetConsumed(role, name) >= guarantee;
        if (is_short[name] && GetConsumed(role, name) >= guarantee && !is_met) return false;
        if (guarantee == 0 || victim.size[name] == 0) continue;
        keeps_short_name |= is_short[name] && is_met;
        keeps_all &= is_met;
      }
      if (!keeps_short_name && !keeps_all) return false;
    }
  }
  return true;
}

bool ReferenceModel::IsAllowed(const Request& request, const Preemption& preemption) const {
  const Victims& victims = preemption.victims;
  if (!KeepsGangsWhole(victims)) return false;
  const ReferenceModel after = Without(victims);
  const ReferenceModel placed = after.With(request);
  return std::ranges::any_of(ListShortNames(request, after), [&](Names is_short) {
    if (preemption.policy == PreemptionPolicy::kPriority) {
      if (policies_.back() != PreemptionPolicy::kFairShare) return true;
      for (std::string role = request.role; !role.empty(); role = ParentOf(role)) {
        for (const size_t name : kBothNames) {
          if (placed.ComputeUnmetGuarantee(role, name) > ComputeUnmetGuarantee(role, name))
            return false;
        }
      }
      return true;
    }
    return KeepsGuarantees(request, victims, is_short) &&
           std::ranges::all_of(victims, [&](const RunningTask& victim) {
             const std::string common = FindCommonAncestor(victim.role, request.role);
             if (preemption.policy == PreemptionPolicy::kGuarantee)
               return CanReclaim(request, common, is_short);
             const double share = With(request).ComputeBranchShare(request.role, common);
             return share <= after.ComputeBranchShare(victim.role, common) &&
                    share < ComputeBranchShare(victim.role, common);
           });
  });
}

double ReferenceModel::ComputeMinShare(const Victims& victims) const {
  std::map<std::string, RunningTask> last_by_role;
  for (const RunningTask& victim : victims) {
    RunningTask& last = last_by_role.try_emplace(victim.role, victim).first->second;
    if (ComputeTaskCost({last}) < ComputeTaskCost({victim})) last = victim;
  }
  double share = std::numeric_limits<double>::infinity();
  for (const auto& entry : last_by_role) {
    const RunningTask& last = entry.second;
    const bool is_whole_gang =
        !last.gang.empty() && CountMembers(victims, last.gang) == CountMembers(tasks_, last.gang);
    Victims earlier = victims;
    std::erase_if(earlier, [&](const RunningTask& task) {
      return is_whole_gang ? task.gang == last.gang : task.id == last.id;
    });
    share = std::min(share,
                     Without(earlier).ComputeShare(last.role, false) / roles_.at(last.role).weight);
  }
  return share;
}

std::optional<ReferenceModel::Preemption> ReferenceModel::FindBestPreemption(
    const Request& request) const {
  for (const PreemptionPolicy policy : policies_) {
    Victims candidates = tasks_;
    std::erase_if(candidates, [&](const RunningTask& task) {
      return policy == PreemptionPolicy::kPriority
                 ? task.framework != request.framework || task.priority >= request.priority
                 : !task.preemptible || task.role == request.role;
    });
    if (!Without(candidates).Fits(request)) continue;
    std::vector<Victims> allowed;
    for (uint32_t subset = 1; subset < 1U << candidates.size(); ++subset) {
      Preemption preemption{policy};
      for (size_t i = 0; i < candidates.size(); ++i) {
        if ((subset >> i & 1) != 0) preemption.victims.push_back(candidates[i]);
      }
      if (IsAllowed(request, preemption)) allowed.push_back(std::move(preemption.victims));
    }
    if (allowed.empty()) continue;
    const Victims best = std::ranges::min(allowed, {}, [&](const Victims& victims) {
      return std::pair(-ComputeMinShare(victims), ComputeTaskCost(victims));
    });
    const auto has_other_role = [&](const Victims& victims) {
      return std::ranges::count(victims, best[0].role, &RunningTask::role) != std::ssize(victims);
    };
    if (has_other_role(best)) return Preemption{policy, best};
    std::erase_if(allowed, has_other_role);
    return Preemption{policy, std::ranges::min(allowed, {}, ComputeTaskCost)};
  }
  return std::nullopt;
}

}  // namespace allot::test
