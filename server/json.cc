#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_cat.h>
#include <allot/json.h>
#include <glog/logging.h>
#include <google/protobuf/type.pb.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/type_resolver_util.h>

#include <algorithm>
#include <memory>
#include <vector>

namespace allot {
namespace {

namespace protobuf = google::protobuf;

constexpr const char* kTypeUrlPrefix = "type.googleapis.com";

using FieldList = std::vector<const protobuf::FieldDescriptor*>;

// Describes message types to protobuf's JSON printer, which omits the fields that a type lacks.
class JsonTypeResolver final : public protobuf::util::TypeResolver {
 public:
  JsonTypeResolver(const protobuf::DescriptorPool* pool, const FieldList& omitted_fields)
      : resolver_(protobuf::util::NewTypeResolverForDescriptorPool(kTypeUrlPrefix, pool)),
        omitted_fields_(omitted_fields) {}

  protobuf::util::Status ResolveMessageType(const std::string& url, protobuf::Type* type) override {
    if (const auto cached = cache_.find(url); cached != cache_.end()) {
      *type = cached->second;
      return {};
    }
    if (auto status = resolver_->ResolveMessageType(url, type); !status.ok()) return status;
    auto& fields = *type->mutable_fields();
    for (const protobuf::FieldDescriptor* omitted : omitted_fields_) {
      if (omitted->containing_type()->full_name() != type->name()) continue;
      fields.erase(std::ranges::find(fields, omitted->number(), &protobuf::Field::number));
    }
    // The printer writes an absent proto2 string as "", which parses as present: a Resource would
    // get the role "". It omits an absent member of a oneof.
    const bool is_resource = type->source_context().file_name() == "allot/resource.proto";
    for (protobuf::Field& field : fields) {
      if (is_resource && field.kind() == protobuf::Field::TYPE_STRING &&
          field.cardinality() == protobuf::Field::CARDINALITY_OPTIONAL) {
        type->add_oneofs(field.name());
        field.set_oneof_index(type->oneofs_size());
      }
    }
    cache_.emplace(url, *type);
    return {};
  }

  protobuf::util::Status ResolveEnumType(const std::string& url, protobuf::Enum* type) override {
    return resolver_->ResolveEnumType(url, type);
  }

 private:
  std::unique_ptr<protobuf::util::TypeResolver> resolver_;
  const FieldList& omitted_fields_;
  absl::flat_hash_map<std::string, protobuf::Type> cache_;  // by URL
};

void AppendJson(const protobuf::Message& message, JsonTypeResolver& resolver, std::string& json) {
  protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  options.always_print_primitive_fields = true;
  std::string object;
  const auto status =
      protobuf::util::BinaryToJsonString(&resolver, kTypeUrlPrefix + ("/" + message.GetTypeName()),
                                         message.SerializeAsString(), &object, options);
  LOG_IF(ERROR, !status.ok()) << "cannot write JSON: " << status.ToString();
  json += object;
}

}  // namespace

// To print zeros, protobuf first builds a tree of the whole message, which takes tens of kilobytes
// for each agent. The entries of top-level lists are therefore printed one at a time.
std::string ToJson(const protobuf::Message& message) {
  const protobuf::Reflection& reflection = *message.GetReflection();
  FieldList lists;
  reflection.ListFields(message, &lists);
  std::erase_if(lists, [](const protobuf::FieldDescriptor* field) {
    return !field->is_repeated() || field->is_map() || field->message_type() == nullptr;
  });
  JsonTypeResolver resolver(message.GetDescriptor()->file()->pool(), lists);
  std::string json;
  AppendJson(message, resolver, json);
  if (!json.ends_with('}')) return json;
  json.pop_back();
  for (const protobuf::FieldDescriptor* list : lists) {
    absl::StrAppend(&json, json == "{" ? "\"" : ",\"", list->name(), "\":[");
    for (int index = 0; index < reflection.FieldSize(message, list); ++index) {
      if (index > 0) json += ',';
      AppendJson(reflection.GetRepeatedMessage(message, list, index), resolver, json);
    }
    json += ']';
  }
  json += "}\n";
  return json;
}

}  // namespace allot
