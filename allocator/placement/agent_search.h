// One search for an agent that fits an ask.
#pragma once

#include "allocator/placement/device_chooser.h"
#include "allocator/placement/domain_rules.h"

namespace allot {

class AgentSearch {
 public:
  // `cursor` is for the ask's class and role, and ignores domain rules. `accept` is a further
  // condition, whose results are not cached; it must leave the agents unchanged.
  AgentSearch(const ClusterState& state, AgentIndex& index, DeviceChooser& devices, const Task& ask,
              SearchCursor& cursor, AgentIndex::Predicate accept)
      : state_(state),
        index_(index),
        devices_(devices),
        ask_(ask),
        query_(FitQuery::ForAsk(ask)),
        class_cursor_(cursor),
        accept_(accept) {}

  // Both return null only if no agent fits. Call one of them, once.
  Agent* FindAny();
  // The agent that meets the ask's preferences best, and then the policy's choice. It compares a
  // bounded number of agents.
  Agent* FindBest();

 private:
  struct Candidate {
    bool IsBetterThan(const Candidate& other) const;

    Agent* agent = nullptr;
    bool has_untolerated_taint = false;
    double preference_score = 0;
    FragmentationCost cost;
    AgentScore score;
  };
  // The agents that fit, and possibly meet all preferences, from the first in the index's order.
  struct Matches {
    Preferences preferences = Preferences::kIgnore;
    TagQuery tags;
    const SearchCursor* cursor = nullptr;
    Agent* first = nullptr;
  };

  Agent* Search();
  bool IsMatch(Agent& agent, Preferences preferences) const;
  Agent* FindFirstIgnoringDomainRules();
  Matches FindMatches(Preferences preferences, Agent& first_with_capacity);
  void CompareInPolicyOrder(const Matches& matches);
  void CompareByPreference(const Matches& matches);
  void Compare(const AgentIndex::Entry& entry);

  const ClusterState& state_;
  AgentIndex& index_;
  DeviceChooser& devices_;
  const Task& ask_;
  const FitQuery query_;
  SearchCursor& class_cursor_;
  const AgentIndex::Predicate accept_;
  std::optional<DomainRuleCursor> own_cursor_;  // for an ask without TaskRules
  bool needs_best_ = false;
  Candidate best_;
};

}  // namespace allot
