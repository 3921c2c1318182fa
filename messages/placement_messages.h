// Translation between placement.proto and <allot/placement_rules.h>.
//
// The readers check only what the C++ types cannot represent; the allocator checks the rest.
#pragma once

#include <absl/status/statusor.h>
#include <allot/placement.pb.h>
#include <allot/placement_rules.h>

#include <vector>

namespace allot {

template <class Message>
using MessageList = google::protobuf::RepeatedPtrField<Message>;

Attributes ReadAttributes(const MessageList<v1::Attribute>& messages);
absl::StatusOr<std::vector<Taint>> ReadTaints(const MessageList<v1::Taint>& messages);
absl::StatusOr<SharedPlacementRules> ReadPlacementRules(const v1::PlacementRules& message);
std::vector<DeviceAssignment> ReadDevices(const MessageList<v1::DeviceAssignment>& messages);
// These three append to their second argument.
absl::Status ReadLabels(const MessageList<v1::Attribute>& messages, Attributes& labels);
absl::Status ReadConstraints(const MessageList<v1::Constraint>& messages,
                             std::vector<Constraint>& constraints);
absl::Status ReadTolerations(const MessageList<v1::Toleration>& messages,
                             std::vector<Toleration>& tolerations);

template <class Pairs>
void WriteAttributes(const Pairs& pairs, MessageList<v1::Attribute>& messages) {
  for (const auto& [name, value] : pairs) {
    v1::Attribute& message = *messages.Add();
    message.set_name(name);
    message.set_value(value);
  }
}
void WriteRange(const Range& range, v1::Resource::Range& message);
void WriteTaint(const Taint& taint, v1::Taint& message);
void WritePlacementRules(const PlacementRules& rules, v1::PlacementRules& message);
void WriteDevices(const DeviceAssignment& devices, v1::DeviceAssignment& message);

}  // namespace allot
