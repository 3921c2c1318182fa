#pragma once

#include "allocator/accounting/quota_enforcer.h"
#include "allocator/accounting/transaction.h"

namespace allot {

// The services of this layer, for code that uses most of them.
struct Accounting {
  explicit Accounting(ClusterState& state)
      : quota_tree(state.roles, state.dirty, state.report_delta),
        usage(state, quota_tree),
        quota(state.frameworks),
        enforcer(quota, usage) {}

  QuotaTree quota_tree;
  UsageTracker usage;
  const QuotaChecker quota;
  const QuotaEnforcer enforcer;
};

}  // namespace allot
