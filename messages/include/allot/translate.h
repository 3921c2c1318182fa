// Converts the protocol's messages to and from plain data, text and an allocator's types.
//
// Each reader validates its message, and returns kInvalidArgument or, past a limit, kOutOfRange.
// Each writer appends to a repeated field.
#pragma once

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>
#include <allot/catalog.h>
#include <allot/events.h>
#include <allot/protocol.pb.h>

#include <string>

namespace allot {

using ResourceMessages = google::protobuf::RepeatedPtrField<v1::Resource>;
using QuantityMessages = google::protobuf::RepeatedPtrField<v1::Quantity>;

// "cpus:4;mem(db):1024", as in <allot/resource_spec.h>.
absl::StatusOr<ResourceMessages> ResourcesFromText(absl::string_view text);
// An array of resources as Mesos writes them. Fields that allot lacks are refused.
absl::StatusOr<ResourceMessages> ResourcesFromJson(absl::string_view json);
absl::StatusOr<QuantityMessages> QuantitiesFromText(absl::string_view text);
// Canonical if the messages came from an allocator. An invalid resource is shown as "?".
std::string ToText(const ResourceMessages& resources);
std::string ToText(const QuantityMessages& quantities, bool keep_zeros = false);

// Overwrites `spec`, and reuses its memory.
absl::Status FromMessage(const v1::Resource& message, ResourceSpec& spec);
// `message` must be empty.
void ToMessage(const ResourceSpec& spec, v1::Resource& message);

// For arithmetic on offers, a scheduler keeps a Catalog of its own.
absl::StatusOr<Resources> FromMessages(const ResourceMessages& messages, Catalog& catalog);
void ToMessages(const Resources& resources, ResourceMessages& messages);

// The total of each scalar name, in order of first appearance.
QuantityMessages SumScalars(const ResourceMessages& resources);

Quantities FromMessages(const QuantityMessages& messages);
void ToMessages(const Quantities& quantities, QuantityMessages& messages);

// Rounds the shortest decimal form of `value` half up to thousandths, as text is.
absl::StatusOr<Amount> ToAmount(double value);
// The same for seconds, up to limits::kMaxTime.
absl::StatusOr<Duration> ToDuration(double seconds);
inline double ToSeconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

// The codes of <allot/allocator.h>; kPermissionDenied is FORBIDDEN, and kResourceExhausted BUSY.
void AddRefusal(uint32_t event, const absl::Status& status, v1::Reply& reply);
absl::Status ToStatus(const v1::Refusal& refusal);

}  // namespace allot
