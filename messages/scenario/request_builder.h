#pragma once

#include <absl/container/flat_hash_map.h>
#include <allot/parcel.h>
#include <allot/translate.h>

#include <span>

namespace allot {

// Collects events into one Request, in which each distinct resource text is parsed and built once.
class RequestBuilder {
 public:
  using ResourceList = std::span<const v1::Resource*>;

  // It is not in the request until it is appended.
  v1::Event& NewEvent() { return *request_.Create<v1::Event>(); }
  void Append(const v1::Event& event) { AppendAliased(event, *request_.edit().mutable_events()); }
  size_t size() const { return request_->events_size(); }

  // Returns messages that live as long as the request, for AppendAllAliased().
  absl::StatusOr<ResourceList> GetResources(absl::string_view text);
  static void AppendAllAliased(ResourceList list, ResourceMessages& field);

  // Starts a new request.
  Parcel<v1::Request> Take(uint64_t id);

 private:
  absl::StatusOr<const v1::Resource*> GetItem(absl::string_view text);
  template <class T>
  std::span<T> NewArray(size_t size);
  absl::string_view CopyToArena(absl::string_view text);

  Parcel<v1::Request> request_;
  absl::flat_hash_map<absl::string_view, const v1::Resource*> items_;
  absl::flat_hash_map<absl::string_view, ResourceList> lists_;
  ResourceSpec spec_;  // reused, to avoid allocations
};

}  // namespace allot
