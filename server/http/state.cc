#include "server/http/state.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <allot/limits.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/status.h"
#include "server/net/percent_encoding.h"

namespace allot {
namespace {

using google::protobuf::RepeatedPtrField;

constexpr std::array<absl::string_view, 6> kLists = {"roles",  "tenants", "frameworks",
                                                     "agents", "tasks",   "asks"};
constexpr uint32_t kDefaultPageSize = 1000;

// A list is sorted by these keys. The separator, a space, sorts before every character of an id.
std::string GetSortKey(const v1::RoleReport& role) { return role.role(); }
std::string GetSortKey(const v1::FrameworkReport& framework) { return framework.id(); }
std::string GetSortKey(const v1::AgentPage::Entry& entry) { return entry.agent().agent(); }
std::string GetSortKey(const v1::TenantReport& report) {
  const v1::Tenant& tenant = report.tenant();
  return tenant.has_user() ? "user " + tenant.user() : "group " + tenant.group();
}
std::string GetSortKey(const v1::TaskPage::Entry& entry) {
  return absl::StrCat(entry.task().framework(), " ", entry.task().task());
}

class StateReader {
 public:
  StateReader(const MasterClient& master, std::string after, uint32_t limit)
      : master_(master), after_(std::move(after)), limit_(limit) {}

  absl::StatusOr<v1::State> Read(const std::set<std::string>& lists) && {
    v1::MetricsQuery query;
    query.set_without_frameworks(!lists.contains("frameworks"));
    ALLOT_ASSIGN_OR_RETURN(metrics, master_.ReadMetrics(query));
    const v1::Report& report = metrics->state();
    *state_.mutable_cluster() = report.cluster();
    *state_.mutable_run_time() = metrics->run_time();
    *state_.mutable_run_latency() = metrics->run_latency();
    *state_.mutable_history() = metrics->history();
    if (lists.contains("roles")) FillPage("roles", report.roles(), *state_.mutable_roles());
    if (lists.contains("tenants")) FillPage("tenants", report.tenants(), *state_.mutable_tenants());
    FillPage("frameworks", report.frameworks(), *state_.mutable_frameworks());
    if (lists.contains("agents")) ALLOT_RETURN_IF_ERROR(ReadAgents());
    if (lists.contains("tasks")) ALLOT_RETURN_IF_ERROR(ReadTasks("tasks", *state_.mutable_tasks()));
    if (lists.contains("asks")) ALLOT_RETURN_IF_ERROR(ReadTasks("asks", *state_.mutable_asks()));
    return std::move(state_);
  }

 private:
  // ReadAgents() and ReadTasks() request one extra entry, to detect a next page.
  absl::Status ReadAgents() {
    v1::Event event;
    event.mutable_list_agents()->set_after(after_);
    event.mutable_list_agents()->set_limit(limit_ + 1);
    ALLOT_ASSIGN_OR_RETURN(answer, master_.Query(event));
    FillPage("agents", answer.agents().agents(), *state_.mutable_agents());
    return absl::OkStatus();
  }

  absl::Status ReadTasks(const std::string& list, RepeatedPtrField<v1::TaskPage::Entry>& page) {
    const std::pair<std::string, std::string> after = absl::StrSplit(after_, ' ');
    v1::Event event;
    v1::ListTasks& query = *event.mutable_list_tasks();
    query.set_waiting_only(list == "asks");
    query.set_after_framework(after.first);
    query.set_after_task(after.second);
    query.set_limit(limit_ + 1);
    ALLOT_ASSIGN_OR_RETURN(answer, master_.Query(event));
    FillPage(list, answer.tasks().tasks(), page);
    return absl::OkStatus();
  }

  template <class Item>
  void FillPage(const std::string& list, const RepeatedPtrField<Item>& sorted,
                RepeatedPtrField<Item>& page) {
    const auto first = std::partition_point(
        sorted.begin(), sorted.end(), [&](const Item& item) { return GetSortKey(item) <= after_; });
    const auto last = first + std::min<ptrdiff_t>(limit_, sorted.end() - first);
    page.Add(first, last);
    if (last == sorted.end()) return;
    (*state_.mutable_next())[list] = absl::StrCat(
        "/state?list=", list, "&limit=", limit_, "&after=", PercentEncode(GetSortKey(*(last - 1))));
  }

  const MasterClient& master_;
  std::string after_;
  uint32_t limit_;
  v1::State state_;
};

}  // namespace

absl::StatusOr<v1::State> ReadState(const MasterClient& master, const HttpQuery& query) {
  const std::string all = absl::StrJoin(kLists, ",");
  const std::set<std::string> lists =
      absl::StrSplit(GetQueryValue(query, "list").value_or(all), ',', absl::SkipEmpty());
  for (const std::string& list : lists) {
    if (std::ranges::count(kLists, list) == 0) return InvalidArgumentError("the lists are ", all);
  }
  uint32_t limit = kDefaultPageSize;
  if (const auto text = GetQueryValue(query, "limit");
      text && (!absl::SimpleAtoi(*text, &limit) || limit == 0 || limit > limits::kMaxStatePage)) {
    return InvalidArgumentError("limit is a number from 1 to ", limits::kMaxStatePage);
  }
  const auto after = GetQueryValue(query, "after");
  if (after && lists.size() != 1) return InvalidArgumentError("after needs exactly one list");
  return StateReader(master, after.value_or(""), limit).Read(lists);
}

}  // namespace allot
