// From plain data and a catalog's Resources to Resource messages.
#include "messages/resource_writer.h"

#include <absl/hash/hash.h>
#include <allot/parcel.h>

#include "messages/numbers.h"

namespace allot {
namespace {

using Source = v1::Resource::Disk::Source;

void WriteLabels(const std::vector<Label>& labels, v1::Labels& messages) {
  for (const Label& label : labels) {
    v1::Labels::Label& message = *messages.add_labels();
    message.set_key(label.key);
    if (label.value) message.set_value(*label.value);
  }
}

void WriteReservation(const Reservation& reservation, v1::Resource::Reservation& message) {
  message.set_type(reservation.dynamic ? v1::Resource::Reservation::DYNAMIC
                                       : v1::Resource::Reservation::STATIC);
  message.set_role(reservation.role);
  if (!reservation.principal.empty()) message.set_principal(reservation.principal);
  if (!reservation.labels.empty()) WriteLabels(reservation.labels, *message.mutable_labels());
}

void WriteSource(const DiskSource& source, Source& message) {
  message.set_type(static_cast<Source::Type>(static_cast<int>(source.type) + Source::PATH));
  if (!source.root.empty()) {
    (source.type == DiskSource::Type::kMount ? message.mutable_mount() : message.mutable_path())
        ->set_root(source.root);
  }
  if (!source.id.empty()) message.set_id(source.id);
  if (!source.profile.empty()) message.set_profile(source.profile);
  if (!source.vendor.empty()) message.set_vendor(source.vendor);
  if (!source.metadata.empty()) WriteLabels(source.metadata, *message.mutable_metadata());
}

void WriteKind(const KindSpec& kind, v1::Resource& message) {
  message.set_name(kind.name);
  message.set_type(static_cast<v1::Resource::Type>(kind.type));
  for (const Reservation& reservation : kind.reservations) {
    WriteReservation(reservation, *message.add_reservations());
  }
  if (kind.source) WriteSource(*kind.source, *message.mutable_disk()->mutable_source());
  if (kind.volume) {
    v1::Resource::Disk::Persistence& persistence = *message.mutable_disk()->mutable_persistence();
    persistence.set_id(kind.volume->id);
    if (!kind.volume->principal.empty()) persistence.set_principal(kind.volume->principal);
  }
  if (!kind.provider.empty()) message.mutable_provider_id()->set_value(kind.provider);
  if (kind.shared) message.mutable_shared();
  if (kind.revocable) message.mutable_revocable();
}

// `members` has the ranges or the items, and is not read for a scalar.
template <class Members>
void WriteResource(const KindSpec& kind, Amount amount, const Members* members,
                   v1::Resource& message) {
  WriteKind(kind, message);
  if (kind.type == ValueType::kScalar) {
    message.mutable_scalar()->set_value(ToDouble(amount));
  } else if (kind.type == ValueType::kSet) {
    message.mutable_set()->mutable_item()->Assign(members->items.begin(), members->items.end());
  } else {
    auto& ranges = *message.mutable_ranges()->mutable_range();
    ranges.Reserve(static_cast<int>(members->ranges.size()));
    for (const Range& range : members->ranges) {
      v1::Resource::Range& written = *ranges.Add();
      written.set_begin(range.begin);
      written.set_end(range.end);
    }
  }
}

void WriteResource(const Resource& resource, v1::Resource& message) {
  WriteResource(resource.kind->Spec(), resource.amount, resource.elements.get(), message);
}

}  // namespace

void ToMessage(const ResourceSpec& spec, v1::Resource& message) {
  WriteResource(spec.kind, spec.amount, &spec, message);
}

void ToMessages(const Resources& resources, ResourceMessages& messages) {
  for (const Resource& resource : resources) WriteResource(resource, *messages.Add());
}

size_t ResourceMessageCache::KeyHash::operator()(const Key& key) const {
  if (!key.elements) return absl::HashOf(key.kind, key.amount);
  const auto& ranges = key.elements->ranges;
  static_assert(std::has_unique_object_representations_v<Range>);
  const absl::string_view bytes(reinterpret_cast<const char*>(ranges.data()),
                                ranges.size() * sizeof(Range));
  return absl::HashOf(key.kind, bytes, key.elements->items);
}

bool ResourceMessageCache::Key::operator==(const Key& other) const {
  return kind == other.kind && amount == other.amount &&
         (elements == other.elements || *elements == *other.elements);
}

// The size limit allows one message for each kind, and a few thousand other amounts.
void ResourceMessageCache::ResetIfOversized() {
  const size_t max_bytes = 1024 * (256 + catalog_.kinds().size());
  if (arena_->GetArena()->SpaceAllocated() <= max_bytes) return;
  first_by_kind_.clear();
  others_.clear();
  arena_ = {};
}

const v1::Resource& ResourceMessageCache::GetMessage(const Resource& resource) {
  const Key key{resource.kind->serial(), resource.amount, resource.elements};
  const uint32_t index = resource.kind->index();
  if (index >= first_by_kind_.size()) first_by_kind_.resize(catalog_.kinds().index_end());
  Entry& first = first_by_kind_[index];
  if (first.key.kind != key.kind) first = {key};
  v1::Resource*& message = first.key == key ? first.message : others_[key];
  if (message == nullptr) {
    message = arena_.Create<v1::Resource>();
    WriteResource(resource, *message);
  }
  return *message;
}

void ResourceWriter::Write(const Resources& resources, ResourceMessages& messages) {
  messages.Reserve(static_cast<int>(resources.size()));
  RecentWrite& last = recent_[absl::HashOf(resources.begin()) % recent_.size()];
  if (last.messages != nullptr && last.storage == resources.begin()) {
    for (const v1::Resource& message : *last.messages) AppendAliased(message, messages);
    return;
  }
  for (const Resource& resource : resources) AppendAliased(cache_.GetMessage(resource), messages);
  last = {resources.begin(), &messages};
}

}  // namespace allot
