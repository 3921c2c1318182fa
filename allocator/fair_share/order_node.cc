#include "allocator/fair_share/order_node.h"

namespace allot {
namespace {

void PropagateDemand(OrderNode* node) {
  for (; node != nullptr; node = node->parent_node) {
    DemandMask demand = node->own_demand;
    if (const OrderNode* root = node->children.root()) demand |= root->treap_demand;
    if (demand == node->demand) return;
    node->demand = demand;
    if (!Treap<OrderNode>::Resummarize(node)) return;
  }
}

int GetDepth(const OrderNode* node) {
  int depth = 0;
  for (; node->parent_node != nullptr; node = node->parent_node) ++depth;
  return depth;
}

}  // namespace

void Attach(OrderNode& node, OrderNode& parent) {
  node.parent_node = &parent;
  parent.children.Insert(node);
  PropagateDemand(&parent);
}

void Detach(OrderNode& node) {
  node.parent_node->children.Erase(node);
  PropagateDemand(std::exchange(node.parent_node, nullptr));
}

void SetKey(OrderNode& node, const OrderNode::Key& key) {
  if (key == node.key) return;
  node.key = key;
  node.parent_node->children.Move(node);
}

void SetDemand(OrderNode& node, const DemandMask& demand) {
  node.own_demand = demand;
  PropagateDemand(&node);
}

bool PrecedesInOrder(const OrderNode& left, const OrderNode& right) {
  const OrderNode* a = &left;
  const OrderNode* b = &right;
  if (a->parent_node != b->parent_node) {
    int depth_difference = GetDepth(a) - GetDepth(b);
    for (; depth_difference > 0; --depth_difference) a = a->parent_node;
    for (; depth_difference < 0; ++depth_difference) b = b->parent_node;
    while (a->parent_node != b->parent_node) {
      a = a->parent_node;
      b = b->parent_node;
    }
  }
  return a->Before(*b);
}

}  // namespace allot
