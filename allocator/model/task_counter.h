// Counts the tasks that a label selector matches in each domain, for affinity and spread.
#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include "allocator/model/domain_map.h"

namespace allot {

class Framework;
class TaskCounter;
class TaskCounterTable;

struct TaskCount {
  bool operator==(const TaskCount&) const = default;
  TaskCount operator-() const { return {-running, -nominated, -terminating}; }
  int32_t GetTotal() const { return running + nominated; }

  int32_t running = 0;      // includes the assignments that a transaction assumes
  int32_t nominated = 0;    // these can exclude an ask, but cannot satisfy its affinity
  int32_t terminating = 0;  // the running ones that spread rules ignore
};

// The labels that some tasks of one framework have. They are not empty.
struct LabelSet : Interned {
  LabelSet(TaskCounterTable& owner_table, const Framework* owner, Attributes task_labels)
      : table(owner_table), framework(owner), labels(std::move(task_labels)) {}
  ~LabelSet();

  TaskCounterTable& table;
  const Framework* const framework;
  const Attributes labels;
  std::vector<TaskCounter*> counters;                // those that select it
  absl::flat_hash_map<uint32_t, TaskCount> by_slot;  // its tasks on each agent
};

class TaskCounter : public Interned {
 public:
  struct DomainCounts {
    bool operator==(const DomainCounts&) const = default;

    TaskCount matches;
    int32_t repelling = 0;  // tasks whose required anti-affinity is this counter
  };

  // A null `framework` means all frameworks. Only spread rules use a map with a filter, so with one
  // it ignores terminating tasks.
  TaskCounter(TaskCounterTable& table, RefPtr<DomainMap> map, const Framework* framework,
              ConstraintExpression selector)
      : table_(table),
        map_(std::move(map)),
        framework_(framework),
        selector_(std::move(selector)) {}
  ~TaskCounter();

  const DomainMap& map() const { return *map_; }
  bool Selects(const Framework* framework, const Attributes& labels) const {
    return IsInScope(framework) && selector_.MatchesLabels(labels);
  }
  bool IsInScope(const Framework* framework) const {
    return framework_ == nullptr || framework_ == framework;
  }

  DomainCounts GetCounts(const Domain& domain) const {
    const auto found = by_domain_.find(domain.index());
    return found == by_domain_.end() ? DomainCounts() : found->second;
  }
  // By domain index. A domain whose counts are all zero is missing.
  const absl::flat_hash_map<uint32_t, DomainCounts>& by_domain() const { return by_domain_; }
  // The number of domains with a running match, and the least number of them in any domain.
  size_t populated_count() const { return populated_count_; }
  int32_t GetMinRunning() const {
    const bool has_empty_domain = populated_count_ < map_->domains().size();
    return has_empty_domain || populated_count_ == 0 ? 0 : domains_by_count_.begin()->first;
  }
  bool has_repelling_tasks() const { return repelling_count_ > 0; }
  // These count the changes that can admit an ask to an agent that has not itself changed.
  uint64_t decrease_count() const { return decrease_count_; }
  uint64_t populate_count() const { return populate_count_; }

  void AddMatches(uint32_t slot, TaskCount change);
  void AddRepelling(uint32_t slot, int sign);

 private:
  friend class TaskCounterTable;

  void EraseIfZero(const Domain& domain);

  TaskCounterTable& table_;
  const RefPtr<DomainMap> map_;
  const Framework* const framework_;
  const ConstraintExpression selector_;
  // Each label set that it selects has one of these labels. A single empty string if unknown.
  std::vector<std::string> anchors_;
  absl::flat_hash_map<uint32_t, DomainCounts> by_domain_;
  absl::btree_map<int32_t, uint32_t> domains_by_count_;  // of positive running counts
  size_t populated_count_ = 0;
  int64_t repelling_count_ = 0;
  uint64_t decrease_count_ = 0;
  uint64_t populate_count_ = 0;
};

// Links label sets with the counters that select them, through an inverted index of labels.
class TaskCounterTable {
 public:
  // `labels` must not be empty.
  RefPtr<LabelSet> InternLabels(const Framework& framework, const Attributes& labels);
  // No transaction may be open.
  absl::StatusOr<RefPtr<TaskCounter>> InternCounter(RefPtr<DomainMap> map,
                                                    const Framework& framework,
                                                    const TaskSelector& selector,
                                                    const AgentTable& agents);
  const InternTable<TaskCounter>& counters() const { return counters_; }

  // The counters that select a task without labels, if its framework is in their scope.
  const std::vector<TaskCounter*>& unlabeled_counters() const { return unlabeled_counters_; }
  // Counts the repelling tasks that have left a domain of several agents.
  uint64_t repelling_decrease_count() const { return repelling_decrease_count_; }
  // Counts the changes by which a task that starts can satisfy a waiting ask's affinity or spread.
  uint64_t increase_count() const { return increase_count_; }

 private:
  friend struct LabelSet;
  friend class TaskCounter;
  // The label sets that have one label, and the counters that are anchored to it.
  struct Posting {
    absl::flat_hash_set<LabelSet*> label_sets;
    absl::flat_hash_set<TaskCounter*> counters;
  };

  std::vector<std::string> ChooseAnchors(const ConstraintGroups& groups) const;
  template <class Visit>
  void ForEachLabelSet(const TaskCounter& counter, Visit visit) const;
  void CountUnlabeledTasks(TaskCounter& counter, const AgentTable& agents);
  template <class T>
  void ErasePosting(const std::string& label, absl::flat_hash_set<T*> Posting::* set, T* element);

  // The empty key lists every label set, and the counters without anchors.
  absl::flat_hash_map<std::string, Posting> postings_;
  InternTable<LabelSet> label_sets_;
  InternTable<TaskCounter> counters_;
  std::vector<TaskCounter*> unlabeled_counters_;
  uint64_t repelling_decrease_count_ = 0;
  uint64_t increase_count_ = 0;
};

}  // namespace allot
