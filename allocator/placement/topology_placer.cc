#include "allocator/placement/topology_placer.h"

#include "allocator/placement/domain_rules.h"

namespace allot {
namespace {

// Capacities are estimates if members differ or have domain rules. This many subdomains that seem
// to hold the remaining members are tried, before the largest is filled.
constexpr int kMaxSubdomainTrials = 4;
// Up to this many remaining members may fit a subdomain with a lower capacity, if they are smaller.
constexpr size_t kMaxMixedRemainder = 16;
// The number of domains in which the general search runs, for one level.
constexpr int kMaxSearchedDomains = 32;

// The number of leading members that have the class of the first.
int64_t CountLargestMembers(TopologyPlacer::Members members) {
  const auto differs = [&](const Task* member) {
    return member->ask_class != members.front()->ask_class;
  };
  return std::ranges::find_if(members, differs) - members.begin();
}

bool HasTotalCapacity(const Domain& domain, const ResourceVector& requested) {
  ResourceVector free;
  for (const Agent* agent : domain.agents) free.Add(SumScalars(agent->free()));
  bool has_capacity = true;
  requested.ForEach(
      [&](NameIndex name, Amount amount) { has_capacity = has_capacity && free[name] >= amount; });
  return has_capacity;
}

}  // namespace

// Assigns members in order to the subdomains of one domain. The agents are the finest level.
class TopologyPlacer::DomainFiller {
 public:
  DomainFiller(const TopologyPlacer& owner, Members members, bool may_borrow)
      : owner_(owner),
        members_(members),
        largest_count_(CountLargestMembers(members)),
        may_borrow_(may_borrow),
        transaction_(owner.usage_) {}

  const PlacementPlan& plan() const { return plan_; }
  bool IsComplete() const { return plan_.size() == members_.size(); }

  // Assigns as many members as it can to `agents`, which it divides by `level`.
  void Fill(std::span<Agent* const> agents, size_t level) {
    if (agents.size() == 1) return FillAgent(*agents.front());
    std::vector<Subdomain> subdomains = Divide(agents, level);
    while (!subdomains.empty() && !IsComplete() && !TryTightest(subdomains, level)) {
      const auto largest = std::ranges::lower_bound(subdomains, subdomains.back().capacity, {},
                                                    &Subdomain::capacity);
      Fill({largest->agents.data(), largest->agents.size()}, level + 1);
      subdomains.erase(largest);
    }
  }

 private:
  struct Subdomain {
    int64_t capacity = 0;
    const std::string* name = nullptr;
    absl::InlinedVector<Agent*, 1> agents;
  };

  // Sorted by capacity, and then by name. An agent without a value at `level` is alone in one.
  std::vector<Subdomain> Divide(std::span<Agent* const> agents, size_t level) const {
    const RuleTable& rules = owner_.state_.rules;
    std::vector<Subdomain> subdomains;
    absl::flat_hash_map<const Domain*, size_t> positions;
    for (Agent* agent : agents) {
      const int32_t copies = owner_.copies_[agent->slot];
      if (copies == 0 && largest_count_ == std::ssize(members_)) continue;
      const Domain* domain =
          level < rules.level_count() ? rules.GetLevel(level).Find(agent->slot) : nullptr;
      const size_t position = domain != nullptr
                                  ? positions.try_emplace(domain, subdomains.size()).first->second
                                  : subdomains.size();
      if (position == subdomains.size())
        subdomains.push_back({.name = domain != nullptr ? &domain->name : &agent->id});
      subdomains[position].capacity += copies;
      subdomains[position].agents.push_back(agent);
    }
    std::ranges::sort(subdomains, {},
                      [](const Subdomain& item) { return std::tie(item.capacity, *item.name); });
    return subdomains;
  }

  // Assigns all remaining members to the tightest subdomain that holds them, if one does.
  bool TryTightest(const std::vector<Subdomain>& subdomains, size_t level) {
    const auto try_from = [&](int64_t min_capacity) {
      auto subdomain = std::ranges::lower_bound(subdomains, min_capacity, {}, &Subdomain::capacity);
      for (int trial = 0; trial < kMaxSubdomainTrials && subdomain != subdomains.end();
           ++trial, ++subdomain) {
        const size_t assigned_count = plan_.size();
        Fill({subdomain->agents.data(), subdomain->agents.size()}, level + 1);
        if (IsComplete()) return true;
        transaction_.RollbackTo(assigned_count);
        plan_.resize(assigned_count);
      }
      return false;
    };
    const size_t remaining_count = members_.size() - plan_.size();
    const bool is_mixed = largest_count_ < std::ssize(members_);
    return (is_mixed && remaining_count <= kMaxMixedRemainder &&
            try_from(largest_count_ - std::ssize(plan_))) ||
           try_from(static_cast<int64_t>(remaining_count));
  }

  void FillAgent(Agent& agent) {
    while (!IsComplete()) {
      Task& ask = *members_[plan_.size()];
      std::optional<Assignment> assignment = owner_.placer_.AssignToAgent(ask, agent, {});
      if (!assignment && may_borrow_)
        assignment = owner_.placer_.AssignToAgent(ask, agent, {.is_borrowing = true});
      if (!assignment) return;
      transaction_.Assume(plan_.emplace_back(*std::move(assignment)));
    }
  }

  const TopologyPlacer& owner_;
  const Members members_;
  const int64_t largest_count_;
  const bool may_borrow_;
  PlacementPlan plan_;
  Transaction transaction_;  // has one entry for each assignment of `plan_`
};

PlacementPlan TopologyPlacer::FillDomain(Members members, bool may_borrow,
                                         std::span<Agent* const> agents, size_t level) const {
  DomainFiller filler(*this, members, may_borrow);
  filler.Fill(agents, level);
  return filler.plan();
}

void TopologyPlacer::ComputeCapacities(const Task& ask) {
  const FitQuery query{*ask.ask_class, ask.membership->role->path.get()};
  if (cached_class_serial_ != ask.ask_class->serial() ||
      cached_role_serial_ != query.role->serial()) {
    cached_class_serial_ = ask.ask_class->serial();
    cached_role_serial_ = query.role->serial();
    cached_copies_.clear();
  }
  const bool is_new_class = cached_copies_.empty();
  cached_copies_.resize(state_.agents.slot_count());
  copies_.assign(state_.agents.slot_count(), 0);
  slots_.clear();
  const bool has_domain_rules = HasTaskDependentRules(state_, ask);
  const std::vector<const AgentIndex::Entry*> entries = placer_.index().ListCandidates(query);
  for (size_t i = 0; i < entries.size(); ++i) {
    if (is_new_class) {
      PrefetchPipeline(
          i, entries.size(), [&](size_t at) { PrefetchBytes(entries[at]->agent, sizeof(Agent)); },
          [&](size_t at) {
            entries[at]->agent->free().Prefetch();
            PrefetchLine(entries[at]->agent->devices().pools().data());
          });
    }
    const AgentIndex::Entry* entry = entries[i];
    CachedCopies& cached = cached_copies_[entry->slot];
    if (cached.agent_version != entry->version) {
      cached = {entry->version,
                Fits(state_, query, *entry->agent) ? ComputeCopyCount(query, *entry->agent) : 0};
    }
    copies_[entry->slot] = cached.count;
    if (has_domain_rules && cached.count > 0) {
      if (ExcludesOwnCopies(ask, *entry->agent)) copies_[entry->slot] = 1;
      // A skew can fall as other members are assigned.
      const Fit fit = CheckDomainRules(state_, ask, *entry->agent, CapacityView::kFree);
      if (fit != Fit::kFits && fit != Fit::kSpread) copies_[entry->slot] = 0;
    }
    if (copies_[entry->slot] > 0) slots_.push_back(entry->slot);
  }
}

std::vector<TopologyPlacer::DomainCapacity> TopologyPlacer::ListDomains(const Gang& gang,
                                                                        size_t level) const {
  const DomainMap& map = state_.rules.GetLevel(level);
  std::vector<DomainCapacity> domains(map.domains().index_end());
  for (const uint32_t slot : slots_) {
    if (const Domain* domain = map.Find(slot)) {
      domains[domain->index()] = {domain, domains[domain->index()].capacity + copies_[slot]};
    }
  }
  std::erase_if(domains, [](const DomainCapacity& item) { return item.domain == nullptr; });
  for (const Task* member : gang.running) {
    if (member->is_victim || member->is_excluded) continue;
    std::erase_if(domains, [&](const DomainCapacity& item) {
      return item.domain != map.Find(member->agent->slot);
    });
  }
  std::ranges::sort(domains, {}, [](const DomainCapacity& item) {
    return std::tie(item.capacity, item.domain->name);
  });
  return domains;
}

PlacementPlan TopologyPlacer::PlanOnLevel(Members members, bool may_borrow, size_t level,
                                          absl::FunctionRef<PlacementPlan()> search) {
  Gang& gang = *members.front()->gang;
  const int64_t largest_count = CountLargestMembers(members);
  const bool is_uniform = largest_count == std::ssize(members);
  const bool needs_search = !is_uniform || HasTaskDependentRules(state_, *members.front());
  ResourceVector requested;
  for (const Task* member : members) requested.Add(member->request().vector);
  int searched_count = 0;
  for (const auto& [domain, capacity] : ListDomains(gang, level)) {
    if (capacity < largest_count || (!is_uniform && !HasTotalCapacity(*domain, requested)))
      continue;
    const ScopedDomainPin pin(gang, state_.rules.GetLevel(level), *domain);
    PlacementPlan plan = FillDomain(members, may_borrow, domain->agents, level + 1);
    if (plan.size() == members.size()) return plan;
    if (!needs_search || searched_count++ >= kMaxSearchedDomains) continue;
    plan = search();
    if (!plan.empty()) return plan;
  }
  return {};
}

PlacementPlan TopologyPlacer::Plan(Members members, bool may_borrow,
                                   absl::FunctionRef<PlacementPlan()> search) {
  const GangTopology& topology = *members.front()->gang->topology;
  ComputeCapacities(*members.front());
  if (slots_.empty()) return {};
  const size_t coarsest = topology.required_level.value_or(0);
  for (size_t level = std::max(coarsest, topology.preferred_level.value_or(0)) + 1;
       level-- > coarsest;) {
    if (PlacementPlan plan = PlanOnLevel(members, may_borrow, level, search); !plan.empty())
      return plan;
  }
  if (topology.required_level) return {};
  std::vector<Agent*> agents;
  agents.reserve(slots_.size());
  for (const uint32_t slot : slots_) agents.push_back(state_.agents.At(slot));
  PlacementPlan plan = FillDomain(members, may_borrow, agents, 0);
  return plan.size() == members.size() ? plan : search();
}

TopologyPlacer::DomainCapacity TopologyPlacer::FindLargestDomain(Members members, bool may_borrow) {
  Gang& gang = *members.front()->gang;
  const size_t level = gang.topology->required_level.value_or(0);
  ComputeCapacities(*members.front());
  const std::vector<DomainCapacity> domains = ListDomains(gang, level);
  if (domains.empty()) return {};
  const Domain& largest = *std::ranges::max_element(domains, {}, &DomainCapacity::capacity)->domain;
  const ScopedDomainPin pin(gang, state_.rules.GetLevel(level), largest);
  return {&largest, std::ssize(FillDomain(members, may_borrow, largest.agents, level + 1))};
}

}  // namespace allot
