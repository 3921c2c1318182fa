// The tables of one allocator. It contains no algorithm.
#pragma once

#include "allocator/model/agent_table.h"
#include "allocator/model/demand_histogram.h"
#include "allocator/model/framework_table.h"
#include "allocator/model/rule_table.h"

namespace allot {

// Each field refers only to those above it.
struct ClusterState {
  explicit ClusterState(Options cluster_options) : options(std::move(cluster_options)) {}
  ClusterState(const ClusterState&) = delete;
  ClusterState& operator=(const ClusterState&) = delete;

  Role& root() const { return roles.root(); }

  // Each returns the record, or an error that names the id.
  absl::StatusOr<Agent*> FindAgent(absl::string_view id) const;
  absl::StatusOr<Framework*> FindFramework(absl::string_view id) const;
  absl::StatusOr<Task*> FindTask(absl::string_view framework, absl::string_view task) const;

  // If no agent has `name`: the name that it is probably a misspelling of. Otherwise null.
  const ResourceName* FindIntendedName(const ResourceName& name) const;

  const Options options;
  Time now{0};
  Catalog catalog;
  DirtyTracker dirty;
  ReportDelta report_delta;
  SelectorTable selectors{options, catalog};
  RuntimeEstimator runtimes;
  ShareSorter sorter{options, catalog, now};
  RoleTree roles{catalog, sorter, report_delta};
  DomainTable domains;
  AgentTable agents{options, dirty, domains};
  RuleTable rules{options, domains, agents};
  DemandHistogram demand{options, catalog};
  FrameworkTable frameworks{roles, dirty, report_delta};
};

// Returns an error unless `framework` is subscribed to `role`.
absl::StatusOr<RoleMembership*> FindSubscription(const Framework& framework,
                                                 absl::string_view role);

}  // namespace allot
