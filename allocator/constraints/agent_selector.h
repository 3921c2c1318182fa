// The agents that a subscription may use. Equal subscriptions share one AgentSelector, so that it
// is evaluated once for each agent class.
#pragma once

#include <array>
#include <list>

#include "allocator/constraints/constraint_expression.h"
#include "allocator/constraints/offer_requirements.h"

namespace allot {

class SelectorTable;

// The first static rule that rejects an agent.
enum class Mismatch : uint8_t { kNone, kRegion, kConstraints, kTaints };

struct AgentSelector : Interned {
  ~AgentSelector();

  ConstraintExpression constraints;
  std::vector<Toleration> tolerations;
  bool accepts_remote_regions = false;
  // Part of the selector's identity, so that one rejection applies to all its subscriptions.
  OfferRequirements offer_requirements;

  SelectorTable* table = nullptr;
  std::list<const AgentSelector*>::iterator list_position;
};

class SelectorTable {
 public:
  SelectorTable(const Options& options, Catalog& catalog) : options_(options), catalog_(catalog) {}

  absl::StatusOr<RefPtr<AgentSelector>> Intern(const Subscription& subscription,
                                               const FrameworkSpec& framework);
  const InternTable<AgentSelector>& all() const { return selectors_; }

  bool MatchesRegion(const AgentSelector& selector, const AgentProperties& agent) const {
    const std::string& region = agent.agent_class->region;
    return selector.accepts_remote_regions || options_.region.empty() || region.empty() ||
           region == options_.region;
  }
  Mismatch FindMismatch(const AgentSelector& selector, const AgentProperties& agent,
                        std::span<const Toleration> more_tolerations = {}) const;
  bool Evaluate(const AgentSelector& selector, const AgentProperties& agent) const {
    return FindMismatch(selector, agent) == Mismatch::kNone;
  }
  // The cached result of Evaluate().
  bool Matches(const AgentSelector& selector, const AgentProperties& agent) const {
    return GetMatches(agent, selector.constraints.tests_hostname()).Has(selector.index());
  }
  // As FindMismatch(), but it evaluates the constraints again only for an agent with taints.
  Mismatch FindCachedMismatch(const AgentSelector& selector, const AgentProperties& agent) const {
    if (Matches(selector, agent)) return Mismatch::kNone;
    return MatchesRegion(selector, agent) && agent.agent_class->taints.empty()
               ? Mismatch::kConstraints
               : FindMismatch(selector, agent);
  }
  // The indexes of the matching selectors, among those that test the hostname or those that do
  // not. It may contain indexes that are no longer in use.
  const BitSet& GetMatches(const AgentProperties& agent, bool by_hostname) const {
    SelectorMatchCache& cache = by_hostname ? agent.match_cache : agent.agent_class->match_cache;
    if (cache.last_serial != selectors_.last_serial()) RefreshMatchCache(agent, by_hostname, cache);
    return cache.matches;
  }
  bool has_hostname_selectors() const { return !newest_first_[1].empty(); }

 private:
  friend struct AgentSelector;

  void RefreshMatchCache(const AgentProperties& agent, bool by_hostname,
                         SelectorMatchCache& cache) const;

  const Options& options_;
  Catalog& catalog_;
  InternTable<AgentSelector> selectors_;
  std::array<std::list<const AgentSelector*>, 2> newest_first_;  // indexed by tests_hostname()
};

}  // namespace allot
