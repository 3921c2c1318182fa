// The fair order is one tree. Below a role are its child roles and one node for its own
// memberships; below a membership are its ask groups. Each node keeps its children in a treap.
#pragma once

#include <cstdint>

#include "allocator/fair_share/demand_mask.h"
#include "allocator/fair_share/usage_history.h"
#include "base/indexed_set.h"
#include "base/prefix_key.h"
#include "base/treap.h"

namespace allot {

struct OrderNode : TreapLinks<OrderNode> {
  enum class Type : uint8_t { kRole, kOwnMemberships, kMembership, kAskGroup };

  // Smaller keys go first. Change it only through SetKey().
  struct Key {
    // The hdrf rank, or 0 to derive it from `value`: see GetRank().
    uint8_t rank = 0;
    // Decides between equal values: a group's RuntimeEstimate::cost, or that of the first child.
    float cost = 0;
    double value = 0;
    uint64_t tie_breaker = 0;
    bool operator==(const Key&) const = default;
  };

  explicit OrderNode(Type node_type) : type(node_type) {}
  OrderNode(const OrderNode&) = delete;
  OrderNode& operator=(const OrderNode&) = delete;

  bool Before(const OrderNode& other) const {
    if ((key.rank | other.key.rank) != 0 && GetRank() != other.GetRank()) {
      return GetRank() < other.GetRank();
    }
    if (key.value != other.key.value) return key.value < other.key.value;
    if (key.cost != other.key.cost) return key.cost < other.key.cost;
    if (key.tie_breaker != other.key.tie_breaker) return key.tie_breaker < other.key.tie_breaker;
    return name < other.name;
  }
  int GetRank() const {
    if (key.rank != 0) return key.rank;
    return key.value < parent_node->fair_value ? 1 : 3;
  }

  bool Summarize() {
    DemandMask sum = demand;
    if (left != nullptr) sum |= left->treap_demand;
    if (right != nullptr) sum |= right->treap_demand;
    if (sum == treap_demand) return false;
    treap_demand = sum;
    return true;
  }

  const Type type;
  Key key;
  PrefixKey name;
  DemandMask treap_demand;  // `demand` of this node and of the siblings in its treap subtree
  DemandMask demand;        // `own_demand`, and `demand` of all children
  OrderNode* parent_node = nullptr;
  Treap<OrderNode> children;
  DemandMask own_demand;

  // Under hdrf: the share / weight at which a child has its weighted fair share. Under the random
  // sorter: the latest winning draw among the children.
  double fair_value = 0;
};

// A node that is ordered by its share: any but an ask group.
struct ShareNode : OrderNode {
  using OrderNode::OrderNode;

  ShareNode* parent() const { return static_cast<ShareNode*>(parent_node); }

  ResourceVector allocated;
  uint64_t allocation_count = 0;
  double weight = 1;
  std::shared_ptr<UsageHistory> usage_history;  // null without `usage_half_life`
  IndexedSetHook dirty_hook;
  uint64_t last_visit = 0;  // the number of the last per-agent offer traversal that visited it

  // The children that have a waiting ask or take offers, and the sum of their weights. For a role
  // membership the count is 1 if it has such demand itself.
  uint32_t active_child_count = 0;
  long double active_child_weight = 0;

  // The nominations of preemptors, less the recent victims.
  ResourceVector projected_change;
};

namespace internal {

// Each method returns true if `visit` stopped the traversal.
template <class Leaf, class Visit>
struct OrderTraversal {
  // Most traversals stop at the first child, so this starts there and climbs the treap's left edge.
  bool VisitChildren(const OrderNode& parent) {
    for (OrderNode* node = parent.children.first(); node != nullptr; node = node->treap_parent) {
      if (VisitNode(*node) || VisitTreap(node->right)) return true;
    }
    return false;
  }
  bool VisitTreap(OrderNode* node) {
    for (; node != nullptr && node->treap_demand.Intersects(mask); node = node->right) {
      if ((node->left != nullptr && VisitTreap(node->left)) || VisitNode(*node)) return true;
    }
    return false;
  }
  bool VisitNode(OrderNode& node) {
    if (!node.demand.Intersects(mask)) return false;
    return node.type == Leaf::kType ? visit(static_cast<Leaf&>(node)) : VisitChildren(node);
  }

  const DemandMask& mask;
  Visit& visit;
};

template <class Leaf, class Visit>
void VisitAllInTreap(OrderNode* node, Visit& visit) {
  for (; node != nullptr; node = node->right) {
    VisitAllInTreap<Leaf>(node->left, visit);
    if (node->type == Leaf::kType) {
      visit(static_cast<Leaf&>(*node));
    } else {
      VisitAllInTreap<Leaf>(node->children.root(), visit);
    }
  }
}

}  // namespace internal

// Calls visit(leaf) for every node of type Leaf below `subtree`, regardless of demand.
template <class Leaf, class Visit>
void VisitAll(const OrderNode& subtree, Visit visit) {
  internal::VisitAllInTreap<Leaf>(subtree.children.root(), visit);
}

// Calls visit(leaf) in the fair order, for each node of type Leaf below `subtree` whose demand
// intersects `mask`, until it returns true. `visit` may change `mask` and demands, but not keys.
template <class Leaf, class Visit>
bool VisitInOrder(const OrderNode& subtree, const DemandMask& mask, Visit visit) {
  return subtree.demand.Intersects(mask) &&
         internal::OrderTraversal<Leaf, Visit>{mask, visit}.VisitChildren(subtree);
}

// The first leaf of VisitInOrder() for which matches(leaf) is true, or null.
template <class Leaf, class Predicate>
Leaf* FindInOrder(const OrderNode& subtree, const DemandMask& mask, Predicate matches) {
  Leaf* found = nullptr;
  VisitInOrder<Leaf>(subtree, mask, [&](Leaf& leaf) {
    if (matches(leaf)) found = &leaf;
    return found != nullptr;
  });
  return found;
}

void Attach(OrderNode& node, OrderNode& parent);
void Detach(OrderNode& node);
void SetKey(OrderNode& node, const OrderNode::Key& key);
void SetDemand(OrderNode& node, const DemandMask& demand);
// Neither node may be an ancestor of the other.
bool PrecedesInOrder(const OrderNode& left, const OrderNode& right);

}  // namespace allot
