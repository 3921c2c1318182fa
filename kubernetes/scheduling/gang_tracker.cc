#include "kubernetes/scheduling/gang_tracker.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <allot/catalog.h>

#include "base/status.h"

namespace allot::kubernetes {
namespace {

constexpr std::chrono::seconds kIncompleteGangTimeout{30};
constexpr int64_t kMaxGangSize = 100'000;
constexpr int64_t kMaxPlaceholderCount = 10'000;
constexpr int32_t kDefaultPlaceholderTimeoutSeconds = 900;
// After a restart, a gang that was bound longer ago than this counts as started.
constexpr absl::Duration kMaxInterruptedStartAge = absl::Minutes(10);

// The members that are API objects: the bound ones first, then by age.
std::vector<Pod*> ListRealMembers(const Gang& gang) {
  std::vector<Pod*> pods;
  std::ranges::copy_if(gang.members, std::back_inserter(pods),
                       [](const Pod* pod) { return !pod->is_placeholder; });
  std::ranges::sort(pods, {},
                    [](const Pod* pod) { return std::pair(!pod->IsBound(), pod->GetAgeKey()); });
  return pods;
}

absl::Duration ParsePlaceholderTimeout(absl::string_view parameters) {
  for (absl::string_view parameter : absl::StrSplit(parameters, ' ')) {
    int32_t seconds = 0;
    if (absl::ConsumePrefix(&parameter, "placeholderTimeoutInSeconds=") &&
        absl::SimpleAtoi(parameter, &seconds) && seconds > 0) {
      return absl::Seconds(seconds);
    }
  }
  return absl::Seconds(kDefaultPlaceholderTimeoutSeconds);
}

absl::Status CheckTaskGroups(JsonView groups) {
  if (groups.AsArray().empty()) return InvalidArgumentError("it is not a JSON list of task groups");
  absl::flat_hash_set<absl::string_view> names;
  int64_t total = 0;
  for (const JsonView group : groups.AsArray()) {
    const absl::string_view name = group["name"].AsStringView();
    if (name.empty() || !names.insert(name).second) {
      return InvalidArgumentError("the name ", Quoted(name), " is empty or repeated");
    }
    const int64_t size = group["minMember"].AsInteger();
    if (size < 1 || size > kMaxPlaceholderCount - total) {
      return InvalidArgumentError("each minMember must be at least 1, and their sum at most ",
                                  kMaxPlaceholderCount);
    }
    total += size;
    if (ParseResourceList(group["minResource"]).size() != group["minResource"].AsObject().size()) {
      return InvalidArgumentError("minResource of ", Quoted(name), " has an invalid quantity");
    }
  }
  return absl::OkStatus();
}

// For a gang that this process has not seen start: the time of its first binding, unless it was
// interrupted, which shows in a pending member that already existed then.
std::optional<absl::Time> InferStartTime(const Gang& gang) {
  absl::Time first_binding = absl::InfiniteFuture();
  absl::Time oldest_pending = absl::InfiniteFuture();
  for (const Pod* pod : gang.members) {
    if (pod->IsBound()) {
      first_binding = std::min(first_binding, pod->info.start_time.value_or(absl::Now()));
    } else {
      oldest_pending = std::min(oldest_pending, pod->info.creation_time);
    }
  }
  const bool is_interrupted =
      oldest_pending <= first_binding && first_binding > absl::Now() - kMaxInterruptedStartAge;
  return is_interrupted ? std::nullopt : std::optional(first_binding);
}

// None if a member has no deadline.
std::optional<int64_t> GetLongestDeadline(const Gang& gang) {
  int64_t longest = 0;
  for (const Pod* pod : gang.members) {
    if (!pod->info.active_deadline_seconds) return std::nullopt;
    longest = std::max(longest, *pod->info.active_deadline_seconds);
  }
  return longest;
}

}  // namespace

struct GangTracker::TaskGroup {
  JsonView definition;
  std::vector<Pod*> pods;  // in the order of ListRealMembers()
  std::vector<Pod*> placeholders;
};

void GangTracker::Tick() {
  const Time now = GetQueueTime();
  while (Gang* gang = cache_.gang_queue.PopDue(now)) Update(*gang);
}

void GangTracker::Update(Gang& gang) {
  if (std::ranges::all_of(gang.members, &Pod::is_placeholder)) {
    while (!gang.members.empty()) cache_.RemovePod(**gang.members.begin());
    cache_.gang_queue.Set(gang, kNever);
    cache_.gangs.erase(cache_.gangs.find(gang.key));
    return;
  }
  if (std::ranges::none_of(gang.members, &Pod::IsBound)) {
    gang.start_time.reset();
  } else if (gang.is_new) {
    gang.start_time = InferStartTime(gang);
  }
  GangSettings settings{.time_limit_seconds = GetLongestDeadline(gang)};
  for (const Pod* pod : gang.members) {
    const GangMetadata& metadata = *pod->info.gang;
    settings.required_topology = std::max(settings.required_topology, metadata.required_topology);
    settings.preferred_topology =
        std::max(settings.preferred_topology, metadata.preferred_topology);
  }
  settings.required_topology = ToNodeKey(settings.required_topology);
  settings.preferred_topology = ToNodeKey(settings.preferred_topology);
  if ((*gang.members.begin())->info.gang->task_group.empty()) {
    ReadPodGroupSize(gang, settings);
  } else {
    UpdateTaskGroups(gang, settings);
  }
  gang.is_new = false;
  ApplySettings(gang, std::move(settings));
  UpdateProgress(gang);
}

void GangTracker::ReadPodGroupSize(const Gang& gang, GangSettings& settings) const {
  int64_t size = 0;
  if (const int64_t* min_member = FindOrNull(cache_.pod_group_sizes, gang.key)) {
    size = std::max<int64_t>(*min_member, 1);
  } else {
    for (const Pod* pod : gang.members) {
      const std::string& text = pod->info.gang->min_members;
      int64_t value = 0;
      if (!text.empty() && (!absl::SimpleAtoi(text, &value) || value < 1)) {
        settings.error = {kInvalidPod, absl::StrCat("The annotation allot/min-members is ",
                                                    Quoted(text), ", not a positive integer.")};
        return;
      }
      size = std::max(size, value);
    }
  }
  if (size == 0) {
    settings.error = {kWaitingForGang,
                      absl::StrCat("The PodGroup ", gang.key, " does not exist, and no member has ",
                                   "the annotation allot/min-members.")};
  } else if (size > kMaxGangSize) {
    settings.error = {kInvalidPod,
                      absl::StrCat("The gang's minimum of ", size, " members exceeds the limit of ",
                                   kMaxGangSize, ".")};
  } else {
    settings.min_members = size;
  }
}

void GangTracker::UpdateTaskGroups(Gang& gang, GangSettings& settings) {
  const std::vector<Pod*> pods = ListRealMembers(gang);
  const auto owner = std::ranges::find_if(
      pods, [](const Pod* pod) { return !pod->info.gang->task_groups.empty(); });
  const Json document =
      owner == pods.end() ? Json() : ParseJson((*owner)->info.gang->task_groups).value_or(nullptr);
  const absl::Status status = CheckTaskGroups(document);
  if (!status.ok() && owner != pods.end()) {
    settings.error = {kInvalidPod, absl::StrCat("The annotation yunikorn.apache.org/task-groups ",
                                                "is invalid: ", status.message(), ".")};
  }
  absl::btree_map<std::string, TaskGroup> groups;
  for (const JsonView definition : JsonView(document).AsArray()) {
    if (status.ok()) groups[definition["name"].AsString()].definition = definition;
  }
  for (Pod* pod : pods) groups[pod->info.gang->task_group].pods.push_back(pod);
  for (Pod* pod : gang.members) {
    if (pod->is_placeholder) groups[pod->info.gang->task_group].placeholders.push_back(pod);
  }
  const PodInfo& prototype = (owner == pods.end() ? pods.front() : *owner)->info;
  const absl::Duration remaining = gang.start_time.value_or(absl::InfiniteFuture()) +
                                   ParsePlaceholderTimeout(prototype.gang->policy_parameters) -
                                   absl::Now();
  const bool is_expired = remaining <= absl::ZeroDuration();
  for (const auto& [name, group] : groups) {
    UpdateTaskGroup(gang, group, prototype, is_expired);
    settings.min_members += group.definition["minMember"].AsInteger();
  }
  if (gang.start_time && !is_expired && gang.update_timer.due == kNever) {
    cache_.gang_queue.Set(gang, GetQueueTime() + absl::ToChronoMilliseconds(remaining) + Time(1));
  }
  const auto member_count = std::ranges::count(gang.members, false, &Pod::is_surplus);
  settings.blocks_surplus = !gang.start_time && settings.min_members > 0;
  settings.is_dissolved = gang.start_time && member_count < settings.min_members;
}

// A group has minMember slots. A pod takes a free one, or a placeholder's. After the start, the
// slot of a pod that ends is not filled again.
void GangTracker::UpdateTaskGroup(Gang& gang, const TaskGroup& group, const PodInfo& prototype,
                                  bool is_expired) {
  const auto placeholder_count = std::ssize(group.placeholders);
  int64_t open_count = group.definition["minMember"].AsInteger() -
                       std::ranges::count(group.pods, false, &Pod::is_surplus);
  if (gang.start_time && !gang.is_new) open_count = std::min(open_count, placeholder_count);
  for (Pod* pod : group.pods) {
    if (open_count <= 0 || !pod->is_surplus) continue;
    pod->is_surplus = false;
    cache_.MarkDirty(*pod);
    --open_count;
  }
  if (is_expired) open_count = 0;
  for (int64_t index = std::max<int64_t>(open_count, 0); index < placeholder_count; ++index) {
    cache_.RemovePod(*group.placeholders[index]);
  }
  const std::string name = group.definition["name"].AsString();
  for (int64_t index = placeholder_count; index < open_count; ++index) {
    cache_.AddPlaceholder(
        {.namespace_name = prototype.namespace_name,
         .name = absl::StrCat("placeholder:", prototype.name, ":", ++placeholder_count_),
         .labels = ParseLabels(group.definition["labels"]),
         .creation_time = prototype.creation_time,
         .requests = ToPodRequests(ParseResourceList(group.definition["minResource"])),
         .placement_json = ExtractPlacementJson(group.definition),
         .queue = prototype.queue,
         .gang = std::make_shared<GangMetadata>(GangMetadata{.task_group = name}),
         .active_deadline_seconds = prototype.active_deadline_seconds,
         .priority = prototype.priority,
         .may_preempt = prototype.may_preempt,
         .is_preemptible = prototype.is_preemptible},
        gang);
  }
}

void GangTracker::ApplySettings(Gang& gang, GangSettings settings) {
  if (settings == gang.settings) return;
  // The allocator does not let these change while the gang has a member.
  const auto get_immutable = [](const GangSettings& of) {
    return std::tie(of.min_members, of.required_topology, of.preferred_topology);
  };
  const bool needs_resubmission = get_immutable(settings) != get_immutable(gang.settings);
  const bool has_new_limit = settings.time_limit_seconds != gang.settings.time_limit_seconds;
  gang.settings = std::move(settings);
  for (Pod* pod : gang.members) {
    if (needs_resubmission || (has_new_limit && pod->node == nullptr)) cache_.ResubmitPod(*pod);
    cache_.MarkDirty(*pod);
  }
}

void GangTracker::UpdateProgress(Gang& gang) {
  size_t bound_count = 0;
  size_t placeholder_count = 0;  // placed ones
  size_t ready_count = 0;        // assumed, with their volumes
  size_t placed_count = 0;
  bool has_failed_binding = false;
  for (const Pod* pod : gang.members) {
    if (pod->is_surplus || pod->node == nullptr) continue;
    ++placed_count;
    bound_count += pod->IsBound();
    placeholder_count += pod->is_placeholder;
    ready_count += pod->IsAssumed() && !pod->binding.awaits_volumes;
    has_failed_binding |= pod->binding.failure_count > 0;
  }
  const size_t minimum = gang.settings.min_members;
  if (!gang.start_time && bound_count > 0 && bound_count + placeholder_count >= minimum) {
    gang.start_time = absl::Now();
    cache_.MarkDirty(gang);
  }
  gang.may_bind = gang.start_time || bound_count + ready_count >= minimum;
  if (gang.start_time || placed_count == 0) return gang.incomplete_since.reset();
  if (placed_count >= minimum && !has_failed_binding) return;
  const Time now = GetQueueTime();
  if (!gang.incomplete_since) gang.incomplete_since = now;
  const Time deadline = *gang.incomplete_since + kIncompleteGangTimeout;
  if (now >= deadline) return Release(gang);
  cache_.gang_queue.Set(gang, std::min(deadline, gang.update_timer.due));
}

void GangTracker::Release(Gang& gang) {
  gang.incomplete_since.reset();
  cache_.MarkDirty(gang);
  std::vector<Pod*> victims;
  for (Pod* pod : gang.members) {
    if (pod->IsBound()) {
      victims.push_back(pod);
    } else if (pod->IsAssumed() && !pod->binding.was_sent) {
      cache_.UnassumePod(*pod);
    }
  }
  evictor_.Evict(
      victims, "GangReleased",
      absl::StrCat("Fewer than ", gang.settings.min_members, " members of the gang ", gang.key,
                   " could be bound within ", kIncompleteGangTimeout.count(), " s."));
}

}  // namespace allot::kubernetes
