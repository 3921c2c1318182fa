#include "allocator/model/task_counter.h"

#include "allocator/model/agent_table.h"
#include "allocator/model/framework.h"
#include "base/intern_key.h"
#include "base/status.h"

namespace allot {
namespace {

std::string MakePostingKey(const std::string& name, const std::string& value) {
  std::string key;
  AppendToKey(key, name, value);
  return key;
}

std::vector<std::string> ListPostingKeys(const Attributes& labels) {
  std::vector<std::string> keys = {""};
  for (const auto& [name, value] : labels) keys.push_back(MakePostingKey(name, value));
  return keys;
}

}  // namespace

LabelSet::~LabelSet() {
  for (const std::string& label : ListPostingKeys(labels)) {
    table.ErasePosting(label, &TaskCounterTable::Posting::label_sets, this);
  }
}

TaskCounter::~TaskCounter() {
  table_.ForEachLabelSet(*this, [&](LabelSet& label_set) { std::erase(label_set.counters, this); });
  for (const std::string& anchor : anchors_) {
    table_.ErasePosting(anchor, &TaskCounterTable::Posting::counters, this);
  }
  std::erase(table_.unlabeled_counters_, this);
}

void TaskCounter::AddMatches(uint32_t slot, TaskCount change) {
  const Domain* domain = map_->Find(slot);
  if (domain == nullptr) return;
  if (map_->has_filter()) change.running -= change.terminating;
  const int32_t old_min = GetMinRunning();
  TaskCount& count = by_domain_[domain->index()].matches;
  const int32_t old_running = count.running;
  count.running += change.running;
  count.nominated += change.nominated;
  if (change.running != 0) {
    if (old_running > 0 && --domains_by_count_[old_running] == 0)
      domains_by_count_.erase(old_running);
    if (count.running > 0) ++domains_by_count_[count.running];
    populated_count_ += (count.running > 0 ? 1 : 0) - (old_running > 0 ? 1 : 0);
  }
  const bool is_populated = old_running == 0 && count.running > 0;
  if (is_populated || GetMinRunning() > old_min) ++table_.increase_count_;
  if (domain->agents.size() > 1) {
    if (change.GetTotal() < 0) ++decrease_count_;
    if (is_populated) ++populate_count_;
  }
  EraseIfZero(*domain);
}

void TaskCounter::AddRepelling(uint32_t slot, int sign) {
  const Domain* domain = map_->Find(slot);
  if (domain == nullptr) return;
  by_domain_[domain->index()].repelling += sign;
  repelling_count_ += sign;
  if (sign < 0 && domain->agents.size() > 1) ++table_.repelling_decrease_count_;
  EraseIfZero(*domain);
}

void TaskCounter::EraseIfZero(const Domain& domain) {
  const auto entry = by_domain_.find(domain.index());
  if (entry->second.matches == TaskCount() && entry->second.repelling == 0) by_domain_.erase(entry);
}

RefPtr<LabelSet> TaskCounterTable::InternLabels(const Framework& framework,
                                                const Attributes& labels) {
  std::string key;
  AppendToKey(key, framework.id);
  for (const auto& [name, value] : labels) AppendToKey(key, name, value);
  if (LabelSet* existing = label_sets_.Find(key)) return RefPtr<LabelSet>(existing);
  RefPtr<LabelSet> label_set = label_sets_.Add(key, *this, &framework, labels);
  std::vector<TaskCounter*>& counters = label_set->counters;
  for (const std::string& label : ListPostingKeys(labels)) {
    Posting& posting = postings_[label];
    posting.label_sets.insert(label_set.get());
    for (TaskCounter* counter : posting.counters) {
      if (counter->Selects(&framework, labels)) counters.push_back(counter);
    }
  }
  std::ranges::sort(counters, {}, &TaskCounter::serial);
  counters.erase(std::unique(counters.begin(), counters.end()), counters.end());
  return label_set;
}

absl::StatusOr<RefPtr<TaskCounter>> TaskCounterTable::InternCounter(RefPtr<DomainMap> map,
                                                                    const Framework& framework,
                                                                    const TaskSelector& selector,
                                                                    const AgentTable& agents) {
  std::string key;
  AppendToKey(key, map->serial(), selector.all_frameworks ? "" : framework.id);
  AppendConstraintsToKey(key, selector.where);
  if (TaskCounter* existing = counters_.Find(key)) return RefPtr<TaskCounter>(existing);
  ALLOT_ASSIGN_OR_RETURN(expression, ConstraintExpression::Compile(selector.where));
  RefPtr<TaskCounter> counter =
      counters_.Add(key, *this, std::move(map), selector.all_frameworks ? nullptr : &framework,
                    std::move(expression));
  counter->anchors_ = ChooseAnchors(selector.where);
  for (const std::string& anchor : counter->anchors_)
    postings_[anchor].counters.insert(counter.get());
  ForEachLabelSet(*counter, [&](LabelSet& label_set) {
    const bool is_linked =
        !label_set.counters.empty() && label_set.counters.back() == counter.get();
    if (is_linked || !counter->Selects(label_set.framework, label_set.labels)) return;
    label_set.counters.push_back(counter.get());
    for (const auto& [slot, count] : label_set.by_slot) counter->AddMatches(slot, count);
  });
  if (counter->selector_.MatchesLabels({})) CountUnlabeledTasks(*counter, agents);
  return counter;
}

// From each group, takes the equality or set test that the fewest label sets pass.
std::vector<std::string> TaskCounterTable::ChooseAnchors(const ConstraintGroups& groups) const {
  if (groups.empty()) return {""};
  std::vector<std::string> anchors;
  for (const auto& group : groups) {
    std::optional<std::pair<size_t, std::vector<std::string>>> best;
    for (const Constraint& term : group) {
      if (term.test != Constraint::Test::kEquals && term.test != Constraint::Test::kIn) continue;
      const bool is_set = term.test == Constraint::Test::kIn;
      size_t label_set_count = 0;
      std::vector<std::string> keys;
      for (const std::string& value :
           is_set ? std::span(term.values) : std::span(&term.operand, 1)) {
        const auto posting = postings_.find(keys.emplace_back(MakePostingKey(term.key, value)));
        if (posting != postings_.end()) label_set_count += posting->second.label_sets.size();
      }
      if (!best || label_set_count < best->first) best.emplace(label_set_count, std::move(keys));
    }
    if (!best) return {""};
    anchors.insert(anchors.end(), best->second.begin(), best->second.end());
  }
  return anchors;
}

// Visits each label set that `counter` may select, in any order and possibly more than once.
template <class Visit>
void TaskCounterTable::ForEachLabelSet(const TaskCounter& counter, Visit visit) const {
  for (const std::string& anchor : counter.anchors_) {
    for (LabelSet* label_set : postings_.at(anchor).label_sets) visit(*label_set);
  }
}

void TaskCounterTable::CountUnlabeledTasks(TaskCounter& counter, const AgentTable& agents) {
  unlabeled_counters_.push_back(&counter);
  agents.ForEach([&](const Agent& agent) {
    ForEachCountedTask(agent, [&](const Task& task, TaskCount count) {
      if (GetLabels(task).empty() && counter.IsInScope(task.membership->framework)) {
        counter.AddMatches(agent.slot, count);
      }
    });
  });
}

template <class T>
void TaskCounterTable::ErasePosting(const std::string& label,
                                    absl::flat_hash_set<T*> Posting::* set, T* element) {
  const auto posting = postings_.find(label);
  if (posting == postings_.end()) return;
  (posting->second.*set).erase(element);
  if (posting->second.label_sets.empty() && posting->second.counters.empty())
    postings_.erase(posting);
}

}  // namespace allot
