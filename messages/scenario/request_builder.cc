#include "messages/scenario/request_builder.h"

#include <algorithm>

#include "base/status.h"
#include "messages/scenario/tokenizer.h"

namespace allot {

template <class T>
std::span<T> RequestBuilder::NewArray(size_t size) {
  return {google::protobuf::Arena::CreateArray<T>(request_->GetArena(), size), size};
}

absl::string_view RequestBuilder::CopyToArena(absl::string_view text) {
  const std::span<char> copy = NewArray<char>(text.size());
  std::ranges::copy(text, copy.begin());
  return {copy.data(), copy.size()};
}

absl::StatusOr<const v1::Resource*> RequestBuilder::GetItem(absl::string_view text) {
  if (const auto cached = items_.find(text); cached != items_.end()) return cached->second;
  ALLOT_RETURN_IF_ERROR(ParseResource(text, spec_));
  auto* message = request_.Create<v1::Resource>();
  ToMessage(spec_, *message);
  items_.emplace(text, message);
  return message;
}

absl::StatusOr<RequestBuilder::ResourceList> RequestBuilder::GetResources(absl::string_view text) {
  if (const auto cached = lists_.find(text); cached != lists_.end()) return cached->second;
  text = CopyToArena(text);
  const ResourceList list = NewArray<const v1::Resource*>(std::ranges::count(text, ';') + 1);
  size_t size = 0;
  absl::Status refusal;
  for (const absl::string_view item : SplitList(text, ';')) {
    const absl::StatusOr<const v1::Resource*> message = GetItem(item);
    if (absl::IsInvalidArgument(message.status())) return message.status();
    refusal.Update(message.status());
    list[size++] = message.value_or(nullptr);
  }
  ALLOT_RETURN_IF_ERROR(refusal);
  return lists_[text] = list.first(size);
}

void RequestBuilder::AppendAllAliased(ResourceList list, ResourceMessages& field) {
  field.Reserve(static_cast<int>(list.size()));
  for (const v1::Resource* message : list) AppendAliased(*message, field);
}

Parcel<v1::Request> RequestBuilder::Take(uint64_t id) {
  items_.clear();
  lists_.clear();
  request_.edit().set_id(id);
  return std::exchange(request_, {});
}

}  // namespace allot
