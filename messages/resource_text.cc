// Resource and Quantity messages to and from text and JSON.
#include <allot/translate.h>
#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <cmath>

#include "base/status.h"

namespace allot {

absl::StatusOr<ResourceMessages> ResourcesFromText(absl::string_view text) {
  ALLOT_ASSIGN_OR_RETURN(specs, ParseResources(text));
  ResourceMessages messages;
  for (const ResourceSpec& spec : specs) ToMessage(spec, *messages.Add());
  return messages;
}

absl::StatusOr<ResourceMessages> ResourcesFromJson(absl::string_view json) {
  v1::ResourceList list;
  const auto parsed =
      google::protobuf::util::JsonStringToMessage(absl::StrCat("{resources:", json, "}"), &list);
  if (!parsed.ok())
    return InvalidArgumentError("not a JSON array of resources: ", parsed.message().ToString());
  ResourceSpec spec;
  for (const v1::Resource& message : list.resources())
    ALLOT_RETURN_IF_ERROR(FromMessage(message, spec));
  return std::move(*list.mutable_resources());
}

Quantities FromMessages(const QuantityMessages& messages) {
  Quantities quantities;
  quantities.reserve(messages.size());
  for (const v1::Quantity& message : messages) {
    quantities.push_back({message.name(), message.thousandths()});
  }
  return quantities;
}

void ToMessages(const Quantities& quantities, QuantityMessages& messages) {
  for (const Quantity& quantity : quantities) {
    v1::Quantity& message = *messages.Add();
    message.set_name(quantity.name);
    message.set_thousandths(quantity.amount);
  }
}

absl::StatusOr<QuantityMessages> QuantitiesFromText(absl::string_view text) {
  ALLOT_ASSIGN_OR_RETURN(quantities, ParseQuantities(text));
  QuantityMessages messages;
  ToMessages(quantities, messages);
  return messages;
}

std::string ToText(const QuantityMessages& quantities, bool keep_zeros) {
  return FormatQuantities(FromMessages(quantities), keep_zeros);
}

QuantityMessages SumScalars(const ResourceMessages& resources) {
  QuantityMessages sums;
  for (const v1::Resource& resource : resources) {
    if (!resource.has_scalar()) continue;
    const auto found = std::find_if(sums.begin(), sums.end(), [&](const v1::Quantity& sum) {
      return sum.name() == resource.name();
    });
    v1::Quantity& sum = found != sums.end() ? *found : *sums.Add();
    sum.set_name(resource.name());
    sum.set_thousandths(sum.thousandths() + std::llround(resource.scalar().value() * 1000));
  }
  return sums;
}

}  // namespace allot
