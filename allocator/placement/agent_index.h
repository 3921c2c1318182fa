// The agents that have free resources, ordered by score and indexed by free capacity and tags.
#pragma once

#include <absl/functional/function_ref.h>

#include <array>
#include <deque>

#include "allocator/placement/agent_tags.h"
#include "allocator/placement/fit.h"
#include "base/prefix_key.h"
#include "base/treap.h"

namespace allot {

// It is refreshed when it is searched, so a cluster without asks does not pay for it.
class AgentIndex {
 public:
  using Predicate = absl::FunctionRef<bool(Agent&)>;
  struct Entry {
    Agent* agent = nullptr;  // null unless the agent is indexed
    uint32_t slot = 0;
    AgentScore score;
    uint64_t filter_bits = 0;
    uint64_t version = 0;  // the index's version when the agent last changed
  };
  // Returns true to stop. It may set its second argument, to skip all agents up to that score.
  using Visitor = absl::FunctionRef<bool(const Entry&, std::optional<AgentScore>&)>;

  explicit AgentIndex(ClusterState& state) : state_(state) {}

  // The first agent that may have capacity for `query`, has `tags` and satisfies `accept`, or null.
  // A cursor must always be used with equivalent arguments, and an agent that `accept` has rejected
  // must stay rejected until it changes.
  Agent* FindFirst(const FitQuery& query, const TagQuery& tags, SearchCursor& cursor,
                   Predicate accept);
  // Visits in order the agents that may have capacity for `query` and have `tags`, except for those
  // that `cursor` has rejected. `visit` must leave the agents unchanged.
  void VisitCandidates(const FitQuery& query, const TagQuery& tags, const SearchCursor& cursor,
                       Visitor visit);
  // The same agents as with no tags and a new cursor, in any order.
  std::vector<const Entry*> ListCandidates(const FitQuery& query);
  const Entry& GetEntry(const Agent& agent);
  // An agent that changes from now on gets a higher version.
  uint64_t GetVersion() {
    RefreshIndex();
    return version_;
  }

  const AgentTags& tags() const { return tags_; }
  // Adapts the tags and the capacity bounds to the asks that the cluster gets.
  void UpdateFilterTags();
  void UpdateLayout();

 private:
  // Upper bounds on free amounts. Names share all entries but the last: see RatioBound.
  using CapacityBounds = std::array<float, 8>;

  // A full cluster has agents with only one resource free, and agents with only another. The last
  // bound is the minimum of the two most requested, scaled to the same units.
  struct RatioBound {
    NameIndex first = 0;
    NameIndex second = 0;
    double first_per_second = 0;
  };

  struct Node : TreapLinks<Node> {
    bool Before(const Node& other) const { return Before(other.entry.score, other.id); }
    bool Before(const AgentScore& other_score, const PrefixKey& other_id) const;
    bool Summarize();

    // A summary of one agent, or of a subtree.
    struct Summary {
      bool operator==(const Summary&) const = default;

      CapacityBounds free{};
      uint64_t version = 0;
      uint64_t pools = 0;  // bits for the names that are free unreserved, and for reservation roles
      uint64_t filter_bits = 0;
      uint64_t domain_bits = 0;
    };

    Summary subtree;
    Entry entry;
    PrefixKey id;
    Summary own;
    uint64_t tagged_properties_version = 0;  // of the agent, when its bits were computed
  };
  class IndexQuery;

  CapacityBounds ComputeBounds(const ResourceVector& amounts) const;
  std::optional<RatioBound> ChooseRatioBound() const;
  void RefreshIndex();
  // Returns false unless the agent in `slot` has the first node, and is still indexed.
  bool UpdateFirstNode(uint32_t slot);
  // Recomputes the fields of the agent's node, and leaves its links unchanged.
  Node& UpdateNode(Agent& agent);
  void InvalidateAll();

  ClusterState& state_;
  AgentTags tags_;
  RatioBound ratio_bound_;
  std::deque<Node> by_slot_;
  Treap<Node> tree_;
  uint64_t version_ = 0;
  uint64_t update_count_ = 0;  // of agents, since `ratio_bound_` last changed
  uint64_t last_map_serial_ = 0;
};

}  // namespace allot
