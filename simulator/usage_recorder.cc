#include "simulator/usage_recorder.h"

#include <absl/strings/match.h>
#include <allot/translate.h>

#include <algorithm>

namespace allot::simulator {
namespace {

constexpr size_t kMaxSamples = 600;

std::string ChooseMainResource(const Trace& trace, const Quantities& total) {
  const auto is_requested = [&](absl::string_view name) {
    return GetAmount(total, name) > 0 &&
           std::ranges::any_of(trace.shapes, [&](const JobShape& shape) {
             return GetAmount(shape.size, name) > 0;
           });
  };
  if (is_requested("gpus")) return "gpus";
  return is_requested("cpus") ? "cpus" : trace.shapes.front().size.front().name;
}

template <class T>
void KeepEvenIndexes(std::vector<T>& values) {
  for (size_t index = 0; index < values.size(); index += 2) values[index / 2] = values[index];
  values.resize((values.size() + 1) / 2);
}

}  // namespace

UsageRecorder::UsageRecorder(const Trace& trace, const std::vector<std::string>& roles,
                             const Report& report, SimulationResult& result)
    : trace_(trace), result_(result), roles_by_owner_(roles.size()) {
  result.main_resource = ChooseMainResource(trace, report.cluster.total);
  capacity_ = static_cast<double>(
      std::max<Amount>(GetAmount(report.cluster.total, result.main_resource), 1));
  for (const JobShape& shape : trace.shapes)
    main_amounts_.push_back(GetAmount(shape.size, result.main_resource));
  for (const RoleReport& role : report.roles) {
    const Quantities& guarantees = role.quota.guarantees;
    if (guarantees.empty()) continue;
    for (size_t owner = 0; owner < roles.size(); ++owner) {
      if (absl::StartsWith(roles[owner] + "/", role.role + "/"))
        roles_by_owner_[owner].push_back(roles_.size());
    }
    GuaranteedRole& added =
        roles_.emplace_back(GuaranteedRole{guarantees, std::vector<Amount>(guarantees.size())});
    // The first name is the one that the samples show.
    std::ranges::stable_partition(
        added.guarantees, [&](const Quantity& item) { return item.name == result.main_resource; });
    result.guaranteed_roles.push_back({role.role, added.guarantees[0].name,
                                       static_cast<double>(added.guarantees[0].amount) / kUnit});
  }
}

void UsageRecorder::UpdateBelowGuarantee(size_t index) {
  GuaranteedRole& role = roles_[index];
  if (role.below_since)
    result_.guaranteed_roles[index].time_below_guarantee += now_ - *role.below_since;
  const bool is_below =
      role.waiting_count > 0 &&
      std::ranges::equal(role.allocated, role.guarantees, std::less(), {}, &Quantity::amount);
  role.below_since = is_below ? std::optional(now_) : std::nullopt;
}

void UsageRecorder::AddWaiting(const Job& job, int sign) {
  waiting_count_ += sign;
  for (const size_t index : roles_by_owner_[job.owner_index]) {
    roles_[index].waiting_count += sign;
    UpdateBelowGuarantee(index);
  }
}

void UsageRecorder::AddRunning(const Job& job, int sign) {
  allocated_ += sign * main_amounts_[job.shape_index];
  for (const size_t index : roles_by_owner_[job.owner_index]) {
    GuaranteedRole& role = roles_[index];
    for (size_t i = 0; i < role.guarantees.size(); ++i) {
      role.allocated[i] +=
          sign * GetAmount(trace_.shapes[job.shape_index].size, role.guarantees[i].name);
    }
    UpdateBelowGuarantee(index);
  }
}

void UsageRecorder::AddEviction(const Job& job, Duration lost_runtime) {
  ++result_.eviction_count;
  result_.lost_hours +=
      static_cast<double>(main_amounts_[job.shape_index]) / kUnit * ToSeconds(lost_runtime) / 3600;
}

void UsageRecorder::AddSample() {
  result_.samples.push_back({sample_interval_ * std::ssize(result_.samples),
                             static_cast<double>(allocated_) / capacity_, waiting_count_});
  for (size_t index = 0; index < roles_.size(); ++index) {
    result_.guaranteed_roles[index].allocated.push_back(
        static_cast<double>(roles_[index].allocated[0]) / kUnit);
  }
  if (result_.samples.size() < kMaxSamples) return;
  sample_interval_ *= 2;
  KeepEvenIndexes(result_.samples);
  for (RoleUsage& role : result_.guaranteed_roles) KeepEvenIndexes(role.allocated);
}

void UsageRecorder::AdvanceTo(Time time) {
  while (sample_interval_ * std::ssize(result_.samples) < time) AddSample();
  const double seconds = ToSeconds(time - std::exchange(now_, time));
  const double utilization = static_cast<double>(allocated_) / capacity_;
  busy_seconds_ += utilization * seconds;
  if (waiting_count_ > 0) fragmented_seconds_ += (1 - utilization) * seconds;
}

void UsageRecorder::Finish() {
  for (size_t index = 0; index < roles_.size(); ++index) UpdateBelowGuarantee(index);
  if (now_ == Time(0)) return;
  result_.utilization = busy_seconds_ / ToSeconds(now_);
  result_.fragmentation = fragmented_seconds_ / ToSeconds(now_);
}

}  // namespace allot::simulator
