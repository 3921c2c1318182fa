#include "messages/unknown_fields.h"

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <vector>

#include "base/status.h"

namespace allot {
namespace {

namespace protobuf = google::protobuf;

absl::Status CheckOwnFields(const protobuf::Message& message,
                            const protobuf::Reflection& reflection) {
  const protobuf::UnknownFieldSet& unknown = reflection.GetUnknownFields(message);
  if (unknown.empty()) return absl::OkStatus();
  return InvalidArgumentError("field number ", unknown.field(0).number(), " of ",
                              message.GetDescriptor()->full_name(),
                              " is unknown: the sender may use a newer version of the protocol");
}

// The message-typed fields of one message type, precomputed so that a check visits only those.
class FieldChecker {
 public:
  explicit FieldChecker(const protobuf::Descriptor& type)
      : reflection_(
            *protobuf::MessageFactory::generated_factory()->GetPrototype(&type)->GetReflection()) {
    for (int index = 0; index < type.field_count(); ++index) {
      const protobuf::FieldDescriptor* field = type.field(index);
      const protobuf::Descriptor* field_type = field->message_type();
      if (field_type == nullptr || field_type == v1::Resource::descriptor()) continue;
      children_.push_back({field, std::make_unique<FieldChecker>(*field_type)});
    }
  }

  absl::Status Check(const protobuf::Message& message) const {
    ALLOT_RETURN_IF_ERROR(CheckOwnFields(message, reflection_));
    for (const auto& [field, checker] : children_) {
      if (field->is_repeated()) {
        for (int index = reflection_.FieldSize(message, field); index-- > 0;) {
          ALLOT_RETURN_IF_ERROR(
              checker->Check(reflection_.GetRepeatedMessage(message, field, index)));
        }
      } else if (reflection_.HasField(message, field)) {
        ALLOT_RETURN_IF_ERROR(checker->Check(reflection_.GetMessage(message, field)));
      }
    }
    return absl::OkStatus();
  }

 private:
  struct Child {
    const protobuf::FieldDescriptor* field;
    std::unique_ptr<FieldChecker> checker;
  };

  const protobuf::Reflection& reflection_;
  std::vector<Child> children_;
};

}  // namespace

absl::Status CheckKnownFields(const v1::Event& event) {
  // Event is one large oneof, so it dispatches on the case and does not test each field.
  struct EventCase {
    const protobuf::FieldDescriptor* field;
    FieldChecker checker;
  };
  static const auto& cases = *[] {
    auto* by_number = new absl::flat_hash_map<int, EventCase>();
    for (int index = 0; index < v1::Event::descriptor()->field_count(); ++index) {
      const protobuf::FieldDescriptor* field = v1::Event::descriptor()->field(index);
      by_number->emplace(field->number(), EventCase{field, FieldChecker(*field->message_type())});
    }
    return by_number;
  }();
  const protobuf::Reflection& reflection = *v1::Event::GetReflection();
  ALLOT_RETURN_IF_ERROR(CheckOwnFields(event, reflection));
  const auto found = cases.find(event.event_case());
  if (found == cases.end()) return absl::OkStatus();
  return found->second.checker.Check(reflection.GetMessage(event, found->second.field));
}

absl::Status CheckKnownRequestFields(const v1::Request& request) {
  return CheckOwnFields(request, *v1::Request::GetReflection());
}

}  // namespace allot
