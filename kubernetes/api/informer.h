// List and watch: keeps a handler up to date with one collection.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "kubernetes/api/api_client.h"

namespace allot::kubernetes {

// "NAMESPACE/NAME", or "NAME" for an object that has no namespace.
std::string GetObjectKey(JsonView object);

class Informer {
 public:
  // Gets each new version of an object, possibly more than once. `object` does not exist if the key
  // was deleted. A deletion may be skipped if the key is in use again, so compare UIDs.
  using Handler = std::function<void(const std::string& key, JsonView object)>;

  struct Collection {
    std::string path;
    std::string field_selector;
    // A custom resource. It is empty while it is not installed, and stays synced after a failure.
    bool is_optional = false;
  };

  Informer(ApiClient& client, Collection collection, Handler handler)
      : client_(client), collection_(std::move(collection)), handler_(std::move(handler)) {}

  // Starts the list when it is due. Call it on each iteration of the event loop.
  void Tick();
  // The handler has had a complete list, and the watch has not failed since.
  bool is_synced() const { return is_synced_; }

 private:
  std::string BuildPath(absl::string_view parameters) const;
  void RequestPage(const std::string& continue_token);
  void HandlePage(const ApiResponse& response);
  void DeleteUnlistedObjects();
  void StartWatch();
  bool HandleWatchLines(absl::string_view lines);
  void UpdateObject(JsonView object);
  void ScheduleList(const ApiResponse& failure);

  ApiClient& client_;
  const Collection collection_;
  const Handler handler_;
  // For each object, the last list that began before it was seen.
  absl::flat_hash_map<std::string, uint32_t> generations_;
  uint32_t generation_ = 0;
  std::string resource_version_;
  std::optional<Clock::time_point> list_time_ = Clock::time_point();  // none during a request
  std::optional<ApiResponse> watch_error_;
  int failure_count_ = 0;
  bool is_synced_ = false;
};

}  // namespace allot::kubernetes
