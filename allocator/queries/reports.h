// Implements the methods of Allocator that describe its state: whole, as a delta, or in pages.
#pragma once

#include "allocator/store/stores.h"

namespace allot {

class Reporter {
 public:
  Reporter(const ClusterState& state, const Stores& stores) : state_(state), stores_(stores) {}

  Report Describe() const;
  Report TakeReportDelta(ReportDelta& delta) const;
  std::optional<AgentReport> DescribeAgent(absl::string_view id) const;
  std::vector<AgentReport> ListAgents(absl::string_view after, size_t limit) const;
  std::vector<TaskReport> ListTasks(const TaskQuery& query) const;

 private:
  ResourceVector SumHeldIdle() const;
  ClusterReport DescribeCluster() const;
  AgentReport MakeAgentReport(const Agent& agent) const;
  TaskReport MakeTaskReport(const Task& task) const;

  const ClusterState& state_;
  const Stores& stores_;
};

}  // namespace allot
