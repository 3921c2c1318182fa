#include "allocator/fair_share/share_sorter.h"

#include <cmath>

namespace allot {

ShareSorter::ShareSorter(const Options& options, const Catalog& catalog, const Time& now)
    : catalog_(catalog),
      now_(now),
      excluded_names_(options.exclude),
      has_random_roles_(options.role_sorter == Sorter::kRandom),
      has_random_memberships_(options.framework_sorter == Sorter::kRandom),
      random_(~options.seed) {
  if (options.usage_half_life) usage_histories_.emplace(*options.usage_half_life);
}

void ShareSorter::Add(ShareNode& node, ShareNode& parent) {
  node.parent_node = &parent;
  if (HasRandomKey(node)) node.key = DrawKey(node);
  if (usage_histories_) {
    using enum OrderNode::Type;
    const OrderNode* role = &node;
    while (role->type != kRole) role = role->parent_node;
    node.usage_history = usage_histories_->GetOrCreate(
        role->name.text(), node.type == kRole ? std::nullopt : std::optional(node.name.text()));
    MarkShareDirty(node);
  }
  Attach(node, parent);
  UpdateCost(parent);
}

void ShareSorter::Remove(ShareNode& node) {
  dirty_nodes_.Remove(node);
  ShareNode& parent = *node.parent();
  Detach(node);
  UpdateCost(parent);
}

void ShareSorter::SetWeight(ShareNode& node, double weight) {
  const double old_weight = std::exchange(node.weight, weight);
  if (node.active_child_count > 0) {
    long double& sum = node.parent()->active_child_weight;
    sum = node.parent()->active_child_count == 1 ? weight : sum - old_weight + weight;
  }
  if (HasRandomKey(node)) SetKey(node, DrawKey(node));
  MarkShareDirty(node);
}

void ShareSorter::SetHasDemand(ShareNode& membership, bool has_demand) {
  if (has_demand == (membership.active_child_count > 0)) return;
  membership.active_child_count = has_demand ? 1 : 0;
  for (ShareNode* node = &membership; node->parent() != nullptr; node = node->parent()) {
    ShareNode& parent = *node->parent();
    parent.active_child_count += has_demand ? 1 : -1;
    parent.active_child_weight += has_demand ? node->weight : -node->weight;
    if (parent.active_child_count == 0) parent.active_child_weight = 0;  // resets rounding errors
    if (parent.active_child_count != (has_demand ? 1U : 0U)) return;
  }
}

void ShareSorter::AddAllocated(ShareNode& membership, const ResourceVector& amounts, int sign) {
  for (ShareNode* node = &membership; node != nullptr; node = node->parent()) {
    node->allocated.Add(amounts, sign);
    if (node->usage_history) node->usage_history->AddAllocated(amounts, sign, now_);
    MarkShareDirty(*node);
  }
}

void ShareSorter::IncrementAllocationCount(ShareNode& membership) {
  for (ShareNode* node = &membership; node->parent() != nullptr; node = node->parent()) {
    ++node->allocation_count;
    MarkShareDirty(*node);
  }
}

void ShareSorter::AddTotal(const ResourceVector& amounts, int sign) {
  total_.Add(amounts, sign);
  is_total_dirty_ = true;
}

double ShareSorter::ComputeShare(const ResourceVector& amounts) const {
  double share = 0;
  amounts.ForEach(
      [&](NameIndex name, Amount amount) { share = std::max(share, ComputeShare(name, amount)); });
  return share;
}

double ShareSorter::ComputeNodeShare(const ShareNode& node, NameIndex name) const {
  if (!node.usage_history) return ComputeShare(name, node.allocated[name]);
  return ComputeShare(name, 1) * node.usage_history->GetAverage(name, average_time_);
}

double ShareSorter::ComputeAverageShare(const ShareNode& node) const {
  double share = 0;
  counted_total_.ForEach([&](NameIndex name, Amount /*total*/) {
    share = std::max(share, ComputeNodeShare(node, name));
  });
  return share;
}

void ShareSorter::AdvanceAverageTime(ShareNode& root) {
  constexpr int kStepsPerHalfLife = 64;
  const Duration step = std::max(usage_histories_->half_life() / kStepsPerHalfLife, Duration(1));
  const Time average_time = (now_ / step + 2) * step;
  if (std::exchange(average_time_, average_time) == average_time) return;
  usage_histories_->RemoveDecayed(now_);
  MarkTreapDirty(root.children.root());
}

void ShareSorter::AddPastUsage(const RolePath& role, absl::string_view framework,
                               const SparseResourceVector& size, Duration runtime, Duration age) {
  if (!usage_histories_) return;
  ResourceVector amounts;
  amounts.Add(size);
  for (const NamedAmount& item : size) past_usage_names_[item.index()] = item.name;
  const auto add_to = [&](const RolePath& path, std::optional<absl::string_view> member) {
    usage_histories_->GetOrCreate(path.key(), member)->AddPastUsage(amounts, runtime, age, now_);
  };
  add_to(role, framework);
  add_to(role, "");
  for (const RolePath* path = &role; path->parent; path = path->parent.get())
    add_to(*path, std::nullopt);
  average_time_ = Time(0);
}

std::optional<NameIndex> ShareSorter::FindDominantName(const ResourceVector& amounts) const {
  const auto get_text = [&](NameIndex name) -> auto& { return catalog_.names().At(name)->key(); };
  std::optional<NameIndex> dominant;
  double max_share = 0;
  for (NameIndex name = 0; name < amounts.size(); ++name) {
    const double share = ComputeShare(name, amounts[name]);
    if (share > max_share ||
        (dominant && share == max_share && get_text(name) < get_text(*dominant))) {
      dominant = name;
      max_share = share;
    }
  }
  return dominant;
}

void ShareSorter::Refresh(ShareNode& root) {
  if (std::exchange(is_total_dirty_, false)) {
    ResourceVector counted = total_;
    for (const std::string& excluded : excluded_names_) {
      if (const ResourceName* name = catalog_.names().Find(excluded)) counted.At(name->index()) = 0;
    }
    if (counted != counted_total_) MarkTreapDirty(root.children.root());
    counted_total_ = std::move(counted);
  }
  if (usage_histories_) AdvanceAverageTime(root);
  std::vector<ShareNode*> winners;
  while (!dirty_nodes_.empty()) {
    ShareNode& node = dirty_nodes_.Pop();
    if (!HasRandomKey(node)) {
      SetKey(node, ComputeDrfKey(node));
      UpdateCost(*node.parent());
    } else if (node.allocation_count > node.key.tie_breaker) {
      winners.push_back(&node);
    } else {
      SetKey(node, {.value = node.key.value, .tie_breaker = node.allocation_count});
    }
  }
  if (!winners.empty()) RedrawKeys(winners);
}

void ShareSorter::RedrawKeys(std::vector<ShareNode*>& winners) {
  // The order of dirty_nodes_ depends on the shape of treaps, which is not deterministic.
  std::ranges::sort(winners, {}, [](const ShareNode* winner) { return winner->key.value; });
  for (ShareNode* winner : winners) {
    double& last_draw = winner->parent_node->fair_value;
    if (std::isfinite(winner->key.value)) last_draw = std::max(last_draw, winner->key.value);
    SetKey(*winner, DrawKey(*winner));
  }
}

// A key is an arrival time of a Poisson process whose rate is the node's weight. The process is
// memoryless, so only a node that was granted something needs a new draw.
OrderNode::Key ShareSorter::DrawKey(const ShareNode& node) {
  return {.value = node.parent_node->fair_value + random_.DrawExponential() / node.weight,
          .tie_breaker = node.allocation_count};
}

void ShareSorter::MarkTreapDirty(OrderNode* treap_root) {
  for (OrderNode* next = treap_root; next != nullptr; next = next->right) {
    MarkTreapDirty(next->left);
    auto& node = static_cast<ShareNode&>(*next);
    if (node.allocated.IsZero() && !usage_histories_) continue;
    if (!HasRandomKey(node)) MarkShareDirty(node);
    if (node.type != OrderNode::Type::kMembership) MarkTreapDirty(node.children.root());
  }
}

}  // namespace allot
