#include "kubernetes/api/informer.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <glog/logging.h>

namespace allot::kubernetes {
namespace {

constexpr int kListPageSize = 500;
constexpr std::chrono::seconds kWatchTimeout{300};
// A watch that lasts this long resets the backoff.
constexpr std::chrono::seconds kMinHealthyWatchDuration{1};
constexpr std::chrono::seconds kCustomResourcePollInterval{3};

}  // namespace

std::string GetObjectKey(JsonView object) {
  const JsonView metadata = object["metadata"];
  const absl::string_view namespace_name = metadata["namespace"].AsStringView();
  return absl::StrCat(namespace_name, namespace_name.empty() ? "" : "/",
                      metadata["name"].AsStringView());
}

void Informer::Tick() {
  if (!list_time_ || Clock::now() < *list_time_) return;
  list_time_.reset();
  ++generation_;
  RequestPage("");
}

std::string Informer::BuildPath(absl::string_view parameters) const {
  return absl::StrCat(collection_.path, "?", parameters,
                      "&fieldSelector=", EscapeQueryValue(collection_.field_selector));
}

// With no resourceVersion the list is consistent, so it has all of a previous leader's bindings.
void Informer::RequestPage(const std::string& continue_token) {
  client_.Send({.path = BuildPath(absl::StrCat("limit=", kListPageSize,
                                               "&continue=", EscapeQueryValue(continue_token)))},
               [this](const ApiResponse& response) { HandlePage(response); });
}

void Informer::HandlePage(const ApiResponse& response) {
  if (response.status == 404 && collection_.is_optional) {
    DeleteUnlistedObjects();
    list_time_ = Clock::now() + kCustomResourcePollInterval;
    return;
  }
  if (!response.ok()) return ScheduleList(response);
  const Json document = ParseJson(response.body).value_or(nullptr);
  const JsonView page(document);
  resource_version_ = page["metadata"]["resourceVersion"].AsString();
  if (resource_version_.empty()) return ScheduleList({0, "the response is not a list"});
  for (const JsonView object : page["items"].AsArray()) UpdateObject(object);
  if (const std::string token = page["metadata"]["continue"].AsString(); !token.empty()) {
    return RequestPage(token);
  }
  DeleteUnlistedObjects();
  StartWatch();
}

void Informer::DeleteUnlistedObjects() {
  absl::erase_if(generations_, [this](const auto& entry) {
    if (entry.second != generation_) handler_(entry.first, {});
    return entry.second != generation_;
  });
  is_synced_ = true;
}

// Only a watch that ends normally is resumed. After a failure the server may have been restored
// from a backup, and would answer a resourceVersion from its future with silence.
void Informer::StartWatch() {
  const auto on_end = [this, start_time = Clock::now(),
                       start_version = resource_version_](const ApiResponse& response) {
    const bool was_healthy = Clock::now() - start_time >= kMinHealthyWatchDuration;
    if (was_healthy) failure_count_ = 0;
    if (watch_error_) return ScheduleList(*std::exchange(watch_error_, std::nullopt));
    if (!response.ok()) return ScheduleList(response);
    // The server also ends a watch whose buffer overflows in a burst of events.
    if (!was_healthy && resource_version_ == start_version) {
      return ScheduleList({0, "the watch ended at once"});
    }
    StartWatch();
  };
  client_.Send({.path = BuildPath(absl::StrCat(
                    "watch=true&allowWatchBookmarks=true&timeoutSeconds=", kWatchTimeout.count(),
                    "&resourceVersion=", EscapeQueryValue(resource_version_))),
                .timeout = kWatchTimeout + std::chrono::seconds(15),
                .on_lines = [this](absl::string_view lines) { return HandleWatchLines(lines); }},
               on_end);
}

bool Informer::HandleWatchLines(absl::string_view lines) {
  for (const absl::string_view line : absl::StrSplit(lines, '\n', absl::SkipEmpty())) {
    const Json document = ParseJson(line).value_or(nullptr);
    const absl::string_view type = JsonView(document)["type"].AsStringView();
    const JsonView object = JsonView(document)["object"];
    if (type == "ADDED" || type == "MODIFIED") {
      UpdateObject(object);
    } else if (type == "DELETED") {
      const std::string key = GetObjectKey(object);
      if (generations_.erase(key) > 0) handler_(key, {});
    } else if (type != "BOOKMARK") {
      watch_error_ = {0, absl::StrCat("watch error: ", object["message"].AsStringView())};
      return false;
    }
    resource_version_ = object["metadata"]["resourceVersion"].AsString();
  }
  return true;
}

void Informer::UpdateObject(JsonView object) {
  const std::string key = GetObjectKey(object);
  generations_[key] = generation_;
  handler_(key, object);
}

void Informer::ScheduleList(const ApiResponse& failure) {
  LOG(WARNING) << "Listing " << collection_.path << " again after " << failure.FormatError();
  is_synced_ = collection_.is_optional;
  // Scheduling waits for every informer, so the backoff stops at 3.2 s.
  list_time_ = failure.GetRetryTime(std::min(++failure_count_, 5));
}

}  // namespace allot::kubernetes
