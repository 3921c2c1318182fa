#include "allocator/placement/agent_index.h"

#include "allocator/placement/agent_score.h"

namespace allot {
namespace {

constexpr uint32_t kNameBuckets = 7;

uint64_t GetUnreservedPoolBit(NameIndex name) { return uint64_t{1} << name % kNameBuckets; }
uint64_t GetReservedPoolBit(const RolePath& owner) {
  return uint64_t{1} << (kNameBuckets + owner.index() % (64 - kNameBuckets));
}

bool IsIndexed(const Agent* agent) {
  return agent != nullptr && agent->is_usable() && !agent->is_held() && !agent->free().empty();
}

}  // namespace

class AgentIndex::IndexQuery {
 public:
  IndexQuery(const AgentIndex& index, const FitQuery& query, const TagQuery& tags,
             const SearchCursor& cursor)
      : cursor_(cursor),
        cursor_id_(cursor.agent_id),
        tags_(tags),
        requested_(index.ComputeBounds(query.ask_class.request->vector)),
        reserved_pools_(query.role == nullptr ? ~uint64_t{0} : 0) {
    tags_.filter_bits |= index.tags_.GetFilterBit(query.ask_class.filter.get());
    for (const NamedAmount& item : query.ask_class.request->amounts) {
      unreserved_pools_ |= GetUnreservedPoolBit(item.index());
    }
    for (const RolePath* role = query.role; role != nullptr && role->parent;
         role = role->parent.get()) {
      reserved_pools_ |= GetReservedPoolBit(*role);
    }
  }

  // The first node for which stop(entry) is true.
  template <class Stop>
  const Node* Find(const Node* root, const Stop& stop) {
    return FindInSubtree(root, cursor_.has_match ? Side::kAcross : Side::kBefore, stop);
  }

  bool MayFit(const Node::Summary& summary) const {
    if ((unreserved_pools_ & ~summary.pools) != 0 && (reserved_pools_ & summary.pools) == 0)
      return false;
    int is_insufficient = 0;  // an int, so that the loop is vectorized
    for (size_t i = 0; i < requested_.size(); ++i)
      is_insufficient |= summary.free[i] < requested_[i] ? 1 : 0;
    return is_insufficient == 0 && tags_.MayMatch(summary.filter_bits, summary.domain_bits);
  }

  std::optional<AgentScore> skip_through;

 private:
  // The position of a subtree relative to the cursor.
  enum class Side : uint8_t { kBefore, kAcross, kAfter };

  template <class Stop>
  const Node* FindInSubtree(const Node* node, Side side, const Stop& stop) {
    for (; node != nullptr && MayFit(node->subtree); node = node->right) {
      if (side == Side::kBefore && node->subtree.version <= cursor_.index_version) break;
      if (IsSkipped(*node)) continue;
      const bool is_before = side == Side::kBefore ||
                             (side == Side::kAcross && node->Before(cursor_.score, cursor_id_));
      if (const Node* found = FindInSubtree(node->left, is_before ? Side::kBefore : side, stop))
        return found;
      const bool was_rejected = is_before && node->own.version <= cursor_.index_version;
      if (!was_rejected && !IsSkipped(*node) && MayFit(node->own) && stop(node->entry)) return node;
      if (!is_before) side = Side::kAfter;
    }
    return nullptr;
  }

  bool IsSkipped(const Node& node) const {
    return skip_through && node.entry.score <= *skip_through;
  }

  const SearchCursor& cursor_;
  const PrefixKey cursor_id_;
  TagQuery tags_;
  const CapacityBounds requested_;
  uint64_t unreserved_pools_ = 0;
  uint64_t reserved_pools_;
};

bool AgentIndex::Node::Before(const AgentScore& other_score, const PrefixKey& other_id) const {
  const auto order = entry.score <=> other_score;
  return order != 0 ? order < 0 : id < other_id;
}

bool AgentIndex::Node::Summarize() {
  Summary summary = own;
  for (const Node* child : {left, right}) {
    if (child == nullptr) continue;
    for (size_t i = 0; i < summary.free.size(); ++i) {
      summary.free[i] = std::max(summary.free[i], child->subtree.free[i]);
    }
    summary.version = std::max(summary.version, child->subtree.version);
    summary.pools |= child->subtree.pools;
    summary.filter_bits |= child->subtree.filter_bits;
    summary.domain_bits |= child->subtree.domain_bits;
  }
  const bool has_changed = summary.version != subtree.version || summary != subtree;
  subtree = summary;
  return has_changed;
}

AgentIndex::CapacityBounds AgentIndex::ComputeBounds(const ResourceVector& amounts) const {
  std::array<Amount, kNameBuckets> sums{};
  amounts.ForEach([&](NameIndex name, Amount amount) { sums[name % kNameBuckets] += amount; });
  CapacityBounds bounds{};
  std::ranges::transform(sums, bounds.begin(), [](Amount sum) { return static_cast<float>(sum); });
  bounds.back() = static_cast<float>(
      std::min(static_cast<double>(amounts[ratio_bound_.first]),
               static_cast<double>(amounts[ratio_bound_.second]) * ratio_bound_.first_per_second));
  return bounds;
}

Agent* AgentIndex::FindFirst(const FitQuery& query, const TagQuery& tags, SearchCursor& cursor,
                             Predicate accept) {
  RefreshIndex();
  IndexQuery search(*this, query, tags, cursor);
  const auto is_match = [&](const Entry& entry) { return accept(*entry.agent); };
  const Node* node = tree_.first();
  // The first agent often matches, and needs no descent.
  if (node != nullptr && !(search.MayFit(node->own) && is_match(node->entry))) {
    node = search.Find(tree_.root(), is_match);
  }
  cursor.index_version = version_;
  cursor.has_match = node != nullptr;
  if (node == nullptr) return nullptr;
  Agent* agent = node->entry.agent;
  cursor.agent_slot = agent->slot;
  cursor.score = node->entry.score;
  cursor.agent_id = agent->id;
  return agent;
}

void AgentIndex::VisitCandidates(const FitQuery& query, const TagQuery& tags,
                                 const SearchCursor& cursor, Visitor visit) {
  RefreshIndex();
  IndexQuery search(*this, query, tags, cursor);
  search.Find(tree_.root(), [&](const Entry& entry) { return visit(entry, search.skip_through); });
}

std::vector<const AgentIndex::Entry*> AgentIndex::ListCandidates(const FitQuery& query) {
  RefreshIndex();
  const SearchCursor cursor;
  IndexQuery search(*this, query, {}, cursor);
  std::vector<const Entry*> entries;
  // With many candidates, a scan in memory order is faster than the tree.
  const auto append_until_many = [&](const Entry& entry) {
    entries.push_back(&entry);
    return entries.size() > by_slot_.size() / 32;
  };
  if (search.Find(tree_.root(), append_until_many) == nullptr) return entries;
  entries.clear();
  for (const Node& node : by_slot_) {
    if (node.entry.agent != nullptr && search.MayFit(node.own)) entries.push_back(&node.entry);
  }
  return entries;
}

const AgentIndex::Entry& AgentIndex::GetEntry(const Agent& agent) {
  RefreshIndex();
  return by_slot_[agent.slot].entry;
}

void AgentIndex::UpdateFilterTags() {
  if (tags_.UpdateFilters(state_.demand)) InvalidateAll();
}

void AgentIndex::UpdateLayout() {
  const uint64_t map_serial = state_.domains.maps().last_serial();
  if (std::exchange(last_map_serial_, map_serial) != map_serial &&
      tags_.UpdateDomainMaps(state_.domains)) {
    InvalidateAll();
  }
  // A change rebuilds the index, so it waits until ordinary updates have cost more than that.
  if (ratio_bound_.first_per_second > 0 && update_count_ < 4 * state_.agents.size()) return;
  update_count_ = 0;
  const std::optional<RatioBound> bound = ChooseRatioBound();
  if (!bound || (bound->first == ratio_bound_.first && bound->second == ratio_bound_.second &&
                 bound->first_per_second < 2 * ratio_bound_.first_per_second &&
                 bound->first_per_second > ratio_bound_.first_per_second / 2)) {
    return;
  }
  ratio_bound_ = *bound;
  InvalidateAll();
}

std::optional<AgentIndex::RatioBound> AgentIndex::ChooseRatioBound() const {
  ResourceVector demand = state_.root().allocated;
  demand.Add(state_.root().pending);
  absl::InlinedVector<std::pair<double, NameIndex>, 8> loads;
  demand.ForEach([&](NameIndex name, Amount amount) {
    const Amount total = state_.sorter.total()[name];
    // The order of the index already separates agents by their free devices.
    const auto& devices = state_.options.devices;
    if (total > 0 &&
        std::ranges::find(devices, state_.catalog.names().At(name)->key()) == devices.end()) {
      loads.emplace_back(static_cast<double>(amount) / static_cast<double>(total), name);
    }
  });
  if (loads.size() < 2) return std::nullopt;
  std::ranges::partial_sort(loads, loads.begin() + 2, std::greater());
  const auto [first, second] = std::minmax(loads[0].second, loads[1].second);
  return RatioBound{first, second,
                    static_cast<double>(demand[first]) / static_cast<double>(demand[second])};
}

void AgentIndex::InvalidateAll() {
  for (Node& node : by_slot_) node.tagged_properties_version = 0;
  state_.agents.ForEach(
      [&](const Agent& agent) { state_.dirty.Record(AgentChange::kTentativeFree, agent); });
}

void AgentIndex::RefreshIndex() {
  const std::vector<uint32_t>& dirty_slots = state_.dirty.index_dirty_slots();
  if (dirty_slots.empty()) return;
  ++version_;
  update_count_ += dirty_slots.size();
  if (dirty_slots.size() == 1 && UpdateFirstNode(dirty_slots.front())) {
    return state_.dirty.ClearIndexDirtySlots();
  }
  // All are erased before any is inserted: the id of a removed agent must not be compared.
  for (const uint32_t slot : dirty_slots) {
    while (slot >= by_slot_.size()) by_slot_.emplace_back();
    Node& node = by_slot_[slot];
    if (std::exchange(node.entry.agent, nullptr) != nullptr) tree_.Erase(node);
  }
  for (const uint32_t slot : dirty_slots) {
    if (Agent* agent = state_.agents.At(slot); IsIndexed(agent)) tree_.Insert(UpdateNode(*agent));
  }
  state_.dirty.ClearIndexDirtySlots();
}

// Under `pack` the first agent often stays first, and then only the summaries above it change.
bool AgentIndex::UpdateFirstNode(uint32_t slot) {
  Node* node = tree_.first();
  Agent* agent = state_.agents.At(slot);
  if (node == nullptr || node->entry.slot != slot || !IsIndexed(agent)) return false;
  const AgentScore old_score = node->entry.score;
  if (UpdateNode(*agent).entry.score < old_score) {
    Treap<Node>::Resummarize(node);
  } else {
    tree_.Erase(*node);
    tree_.Insert(*node);
  }
  return true;
}

AgentIndex::Node& AgentIndex::UpdateNode(Agent& agent) {
  Node& node = by_slot_[agent.slot];
  if (std::exchange(node.tagged_properties_version, agent.properties_version()) !=
      agent.properties_version()) {
    node.own.filter_bits = tags_.ComputeFilterBits(agent);
    node.own.domain_bits = tags_.ComputeDomainBits(agent);
  }
  node.own.pools = 0;
  ResourceVector free;
  for (const Resource& resource : agent.free()) {
    const Kind& kind = *resource.kind;
    if (!IsUsableByAsks(kind, nullptr)) continue;
    free.At(kind.name_index) += resource.amount;
    node.own.pools |= kind.Has(Kind::kReserved) ? GetReservedPoolBit(*kind.owner)
                                                : GetUnreservedPoolBit(kind.name_index);
  }
  agent.devices().ForEachPool([&](DeviceType, NameIndex name, const DevicePool& pool) {
    free.At(name) = std::min(free[name], pool.GetMaxRequest());
  });
  node.own.free = ComputeBounds(free);
  node.own.version = version_;
  node.entry = {&agent, agent.slot,
                ComputeAgentScore(state_.options.placement, agent, node.own.filter_bits),
                node.own.filter_bits, version_};
  node.id = PrefixKey(agent.id);
  return node;
}

}  // namespace allot
