#include "kubernetes/api/leader_elector.h"

#include <glog/logging.h>

namespace allot::kubernetes {
namespace {

constexpr std::chrono::seconds kLeaseDuration{15};
constexpr std::chrono::seconds kRenewDeadline{10};
constexpr std::chrono::seconds kRenewInterval{2};
constexpr std::chrono::seconds kStandbyPollInterval{1};
constexpr std::chrono::seconds kLeaseRequestTimeout{5};

}  // namespace

LeaderElector::LeaderElector(ApiClient& client, const std::string& namespace_name,
                             std::string identity)
    : client_(client),
      collection_path_("/apis/coordination.k8s.io/v1/namespaces/" + namespace_name + "/leases"),
      lease_path_(collection_path_ + "/" + kObjectName),
      identity_(std::move(identity)) {}

bool LeaderElector::HasEnded() const {
  return has_lost_ || Clock::now() - success_time_ > kRenewDeadline;
}

void LeaderElector::Tick() {
  if (!attempt_time_ || Clock::now() < *attempt_time_ || HasEnded()) return;
  attempt_time_.reset();
  client_.Send({.path = lease_path_, .timeout = kLeaseRequestTimeout},
               [this](const ApiResponse& response) { HandleLease(response); });
}

void LeaderElector::Release() {
  if (IsLeader()) WriteLease("");
  has_lost_ = true;
}

void LeaderElector::HandleLease(const ApiResponse& response) {
  if (HasEnded()) return;
  if (response.status == 404) {
    // A deleted Lease may still have a leader, which creates it again at its next renewal.
    const bool may_have_leader = !has_acquired_ && !lease_.empty();
    lease_.clear();
    if (!may_have_leader) return WriteLease(identity_);
    attempt_time_ = Clock::now() + 2 * kRenewInterval;
    return;
  }
  const Json document = ParseJson(response.body).value_or(nullptr);
  if (!response.ok() || !document.is_object()) return ScheduleRetry(response);
  const JsonView spec = JsonView(document)["spec"];
  const std::string holder = spec["holderIdentity"].AsString();
  const bool is_first_read = lease_.empty();
  if (document != Json(lease_)) change_time_ = Clock::now();
  lease_ = document.get_object();
  has_lost_ = has_acquired_ && holder != identity_;
  if (has_lost_) return;

  const std::chrono::seconds duration(spec["leaseDurationSeconds"].AsInteger());
  if (holder.empty() || holder == identity_ || Clock::now() - change_time_ > duration) {
    return WriteLease(identity_);
  }
  LOG_IF(INFO, is_first_read) << "On standby: the leader is " << holder;
  success_time_ = Clock::now();
  attempt_time_ = success_time_ + kStandbyPollInterval;
}

// The resourceVersion in `lease_` makes the write conditional.
void LeaderElector::WriteLease(const std::string& holder) {
  const std::string now =
      absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ", absl::Now(), absl::UTCTimeZone());
  const bool exists = !lease_.empty();
  JsonObject lease = exists ? lease_ : JsonObject{{"metadata", {{"name", kObjectName}}}};
  const JsonView previous(lease["spec"]);
  const bool is_renewal = previous["holderIdentity"].AsStringView() == identity_;
  lease["spec"] = {
      {"holderIdentity", holder},
      {"leaseDurationSeconds", kLeaseDuration.count()},
      {"renewTime", now},
      {"acquireTime",
       is_renewal && previous["acquireTime"].exists() ? previous["acquireTime"].AsString() : now},
      {"leaseTransitions", previous["leaseTransitions"].AsInteger() + (exists && !is_renewal)}};
  client_.Send({.method = exists ? "PUT" : "POST",
                .path = exists ? lease_path_ : collection_path_,
                .body = std::move(lease),
                .timeout = kLeaseRequestTimeout},
               [this, start_time = Clock::now()](const ApiResponse& response) {
                 if (HasEnded()) return;
                 const Json document = ParseJson(response.body).value_or(nullptr);
                 if (!response.ok() || !document.is_object()) return ScheduleRetry(response);
                 LOG_IF(INFO, !has_acquired_) << "Acquired the Lease as " << identity_;
                 lease_ = document.get_object();
                 has_acquired_ = true;
                 success_time_ = start_time;
                 attempt_time_ = start_time + kRenewInterval;
               });
}

void LeaderElector::ScheduleRetry(const ApiResponse& failure) {
  LOG_IF(WARNING, failure.status != 409) << lease_path_ << ": " << failure.FormatError();
  attempt_time_ = failure.GetRetryTime(/*failure_count=*/3);
}

}  // namespace allot::kubernetes
