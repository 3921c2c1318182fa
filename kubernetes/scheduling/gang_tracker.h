// The size, the placeholders and the start of each gang.
#pragma once

#include "kubernetes/scheduling/evictor.h"

namespace allot::kubernetes {

// Bindings are not atomic. The tracker lets a gang bind once min_members are placed, and releases
// one that stays partly bound.
//
// A YuniKorn application's later pods may not exist until its first ones run. Placeholders, which
// only the allocator sees, stand in for them.
class GangTracker {
 public:
  GangTracker(ClusterCache& cache, Evictor& evictor) : cache_(cache), evictor_(evictor) {}

  // Updates the gangs that are dirty or have a deadline that has passed.
  void Tick();

 private:
  struct TaskGroup;

  void Update(Gang& gang);
  void ReadPodGroupSize(const Gang& gang, GangSettings& settings) const;
  void UpdateTaskGroups(Gang& gang, GangSettings& settings);
  void UpdateTaskGroup(Gang& gang, const TaskGroup& group, const PodInfo& prototype,
                       bool is_expired);
  void ApplySettings(Gang& gang, GangSettings settings);
  void UpdateProgress(Gang& gang);
  void Release(Gang& gang);

  ClusterCache& cache_;
  Evictor& evictor_;
  uint64_t placeholder_count_ = 0;
};

}  // namespace allot::kubernetes
