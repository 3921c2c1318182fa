#include "allocator/queries/reasons.h"

#include <absl/container/btree_set.h>
#include <absl/strings/str_join.h>

namespace allot {
namespace {

using absl::StrCat;

// The roles below the bound's role that have an unmet guarantee, except for the membership's own.
std::string ListRolesBelowGuarantee(const ClusterState& state, const RoleMembership& membership,
                                    const QuotaBound& bound, QuotaMode mode) {
  std::vector<std::string> roles;
  for (const Role* role : state.roles.ListRoles()) {
    if (FindAmount(role->guarantees, bound.name) != nullptr && role != bound.role &&
        role->Within(*bound.role) && !membership.role->Within(*role) &&
        mode.GetUnmetGuarantees(*role).own[bound.name] > 0) {
      roles.push_back(role->path->key());
    }
  }
  return JoinTruncated(std::move(roles));
}

}  // namespace

std::string Pluralize(size_t count, absl::string_view noun) {
  return StrCat(count, " ", noun, count == 1 ? "" : "s");
}

std::string JoinTruncated(std::vector<std::string> names) {
  constexpr size_t kMaxNames = 10;
  absl::btree_set<std::string> first_names;  // one more than are shown, to detect truncation
  for (std::string& name : names) {
    if (first_names.size() > kMaxNames && name >= *first_names.rbegin()) continue;
    first_names.insert(std::move(name));
    if (first_names.size() > kMaxNames + 1) first_names.erase(std::prev(first_names.end()));
  }
  names.assign(first_names.begin(), first_names.end());
  if (names.size() > kMaxNames) {
    names.resize(kMaxNames);
    names.emplace_back("...");
  }
  return absl::StrJoin(names, ",");
}

std::string FormatSeconds(Time time) { return FormatAmount(time.count()); }

Reason MakeInactiveReason(const Framework& framework) {
  return {"inactive", {}, StrCat("The framework ", framework.id, " is not active.")};
}

Reason MakeClearReason() { return {"clear", {}, "Nothing is in the way: the next run serves it."}; }

Reason MakeQuotaReason(const ClusterState& state, const RoleMembership& membership,
                       const QuotaBound& bound, QuotaMode mode, Amount requested) {
  const std::string& name = state.catalog.names().At(bound.name)->key();
  const std::string role = bound.role->parent() == nullptr ? "/" : bound.role->path->key();
  const std::string allowed = FormatAmount(bound.allowed);
  if (bound.type == QuotaBound::Type::kHeadroom) {
    const std::string roles = ListRolesBelowGuarantee(state, membership, bound, mode);
    return {"headroom",
            {{"name", name}, {"for", roles}, {"allowed", allowed}},
            StrCat("Free ", name, " is held back for the guarantees of ",
                   roles.empty() ? "other roles" : roles, "; only ", allowed, " may be taken.")};
  }
  const std::string used = FormatAmount(bound.used);
  const std::string limit = FormatAmount(bound.limit);
  Reason reason{"limit", {{"role", role}, {"name", name}, {"used", used}, {"limit", limit}}};
  std::string subject = StrCat("role ", role);
  std::string scope;
  if (bound.tenant != nullptr) {
    const std::string type = bound.tenant->id.type == TenantId::Type::kUser ? "user" : "group";
    reason.code = type + "_limit";
    reason.details.emplace(reason.details.begin(), type, bound.tenant->id.name);
    subject = StrCat(type, " ", bound.tenant->id.name);
    scope = StrCat(" in ", role == "/" ? "the cluster" : role);
  }
  const Amount remaining = SaturatingSubtract(bound.limit, bound.used);
  std::string remainder;
  if (bound.allowed < remaining) {
    reason.details.emplace_back("for", ListRolesBelowGuarantee(state, membership, bound, mode));
    remainder = StrCat(", and all but ", allowed, " of the rest is guaranteed to ",
                       reason.details.back().second);
  } else if (requested > 0 && remaining > 0) {
    remainder = StrCat(", and the ask requests ", FormatAmount(requested), " more");
  }
  reason.sentence =
      requested > bound.limit
          ? StrCat("It requests ", FormatAmount(requested), " ", name,
                   ", which exceeds the limit of ", limit, " for the ", subject, scope, ".")
          : StrCat("The ", subject, " has ", used, " of its limit of ", limit, " ", name, scope,
                   remainder, ".");
  return reason;
}

Reason MakeReservedReason(size_t agent_count, const absl::flat_hash_set<std::string>& roles) {
  const std::string list = JoinTruncated({roles.begin(), roles.end()});
  return {"reserved",
          {{"for", list}, {"agents", StrCat(agent_count)}},
          StrCat("The room on ", Pluralize(agent_count, "agent"), " is reserved for ", list, ".")};
}

Reason MakeHeldReason(size_t agent_count, const Agent& example) {
  const Task& ask = *example.nominated_allocations.front()->ask;
  const std::string& framework = ask.membership->framework->id;
  return {"held",
          {{"agents", StrCat(agent_count)},
           {"agent", example.id},
           {"framework", framework},
           {"task", ask.id}},
          StrCat("The room on ", Pluralize(agent_count, "agent"),
                 " is kept for asks that have waited long, such as ", ask.id, " of ", framework,
                 " on ", example.id, ".")};
}

Reason MakeOfferedReason(size_t agent_count, std::span<const OutstandingOffer* const> offers) {
  std::vector<std::string> ids;
  std::vector<std::string> frameworks;
  for (const OutstandingOffer* offer : offers) {
    ids.push_back(StrCat(offer->id));
    frameworks.push_back(offer->membership->framework->id);
  }
  const std::string list = JoinTruncated(std::move(frameworks));
  return {"offered",
          {{"frameworks", list},
           {"offers", JoinTruncated(std::move(ids))},
           {"agents", StrCat(agent_count)}},
          StrCat("The room on ", Pluralize(agent_count, "agent"), " is in ",
                 Pluralize(offers.size(), "unanswered offer"), " to ", list, ".")};
}

Reason MakeFairOrderReason(const RoleMembership& ahead) {
  const std::string& framework = ahead.framework->id;
  const std::string& role = ahead.role->path->key();
  return {"fair_order",
          {{"ahead", framework}, {"ahead_role", role}},
          StrCat("There is room, but others come first in the fair order, such as ", framework,
                 " in the role ", role, ".")};
}

bool RejectionCounts::Count(Fit fit) {
  if (fit == Fit::kUnusable) return false;
  ++usable_count_;
  ++counts_[static_cast<size_t>(fit)];
  return fit != Fit::kRegion && fit != Fit::kConstraints && fit != Fit::kTaints &&
         fit != Fit::kMaintenance;
}

void RejectionCounts::AddReasons(const ClusterState& state, Reasons& reasons) const {
  const auto add = [&](const char* code, Fit fit, absl::string_view cause) {
    const size_t agent_count = GetCount(fit);
    if (agent_count == 0) return;
    reasons.push_back(
        {code,
         {{"agents", StrCat(agent_count)}, {"of", StrCat(usable_count_)}},
         StrCat(cause, " out ", agent_count, " of ", Pluralize(usable_count_, "agent"), ".")});
  };
  if (usable_count_ == 0) {
    reasons.push_back({"no_agents",
                       {{"agents", StrCat(state.agents.size())}},
                       state.agents.size() == 0 ? "The cluster has no agents."
                                                : "No agent is both active and on the whitelist."});
  }
  add("devices", Fit::kDevices, "Needing a share of one device, or whole idle devices, rules");
  add("ports", Fit::kPorts, "The lack of its ports rules");
  add("affinity", Fit::kAffinity, "Its affinity rules");
  add("anti_affinity", Fit::kAntiAffinity, "Its anti-affinity, or a running task's, rules");
  add("spread", Fit::kSpread, "Its spread limit rules");
  add("topology", Fit::kTopology, "Its gang's required topology level rules");
  add("maintenance", Fit::kMaintenance, "Maintenance that it would run into rules");
  add("taints", Fit::kTaints, "Taints that it does not tolerate rule");
  add("constraints", Fit::kConstraints, "Its constraints rule");
  add("region", Fit::kRegion, "Lacking the capability for remote regions rules");
}

void CollectForeignReservationRoles(const RoleMembership& membership, const Resources& resources,
                                    absl::flat_hash_set<std::string>& roles) {
  for (const Resource& resource : resources) {
    const RolePath& owner = *resource.kind->owner;
    if (!membership.role->path->Within(owner)) roles.insert(owner.key());
  }
}

}  // namespace allot
