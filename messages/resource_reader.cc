// From Resource messages to plain data and to a catalog's Resources.
#include "messages/resource_reader.h"

#include "base/status.h"
#include "messages/utf8.h"

namespace allot {
namespace {

using Source = v1::Resource::Disk::Source;

// Reads one message. Its strings are proto2's, so protobuf has not checked their encoding.
class SpecReader {
 public:
  SpecReader(const v1::Resource& message, ResourceSpec& spec)
      : message_(message), spec_(spec), kind_(spec.kind) {}

  absl::Status Read() {
    kind_.name = CheckUtf8(message_.name());
    kind_.provider = CheckUtf8(message_.provider_id().value());
    kind_.shared = message_.has_shared();
    kind_.revocable = message_.has_revocable();
    ALLOT_RETURN_IF_ERROR(ReadValue());
    ALLOT_RETURN_IF_ERROR(ReadReservations());
    ALLOT_RETURN_IF_ERROR(ReadDisk());
    return all_utf8_ ? absl::OkStatus() : MakeResourceError("has text that is not UTF-8");
  }

 private:
  absl::Status MakeResourceError(absl::string_view what) const {
    return InvalidArgumentError("the resource ", Quoted(message_.name()), " ", what);
  }

  const std::string& CheckUtf8(const std::string& text) {
    all_utf8_ = all_utf8_ && (text.empty() || IsUtf8(text));
    return text;  // NOLINT(bugprone-return-const-ref-from-parameter): a field of the message
  }

  std::vector<Label> ReadLabels(const v1::Labels& messages) {
    std::vector<Label> labels;
    for (const v1::Labels::Label& message : messages.labels()) {
      Label& label = labels.emplace_back(Label{.key = CheckUtf8(message.key())});
      if (message.has_value()) label.value = CheckUtf8(message.value());
    }
    return labels;
  }

  absl::Status ReadValue() {
    const v1::Resource::Type type = message_.type();
    if (message_.scalar().has_value() != (type == v1::Resource::SCALAR) ||
        message_.has_ranges() != (type == v1::Resource::RANGES) ||
        message_.has_set() != (type == v1::Resource::SET)) {
      return MakeResourceError("needs a value of its type, and no other");
    }
    static_assert(static_cast<int>(ValueType::kRanges) == v1::Resource::RANGES &&
                  static_cast<int>(ValueType::kSet) == v1::Resource::SET);
    kind_.type = static_cast<ValueType>(type);
    ALLOT_ASSIGN_OR_RETURN(amount, ToAmount(message_.scalar().value()));
    spec_.amount = amount;
    spec_.ranges.clear();
    for (const v1::Resource::Range& range : message_.ranges().range()) {
      if (!range.has_begin() || !range.has_end())
        return MakeResourceError("has a range with only one end");
      spec_.ranges.push_back({range.begin(), range.end()});
    }
    spec_.items.clear();
    for (const std::string& item : message_.set().item()) spec_.items.push_back(CheckUtf8(item));
    return absl::OkStatus();
  }

  void Reserve(const std::string& role, bool dynamic, const v1::Resource::Reservation& details) {
    kind_.reservations.push_back(
        {CheckUtf8(role), dynamic, CheckUtf8(details.principal()), ReadLabels(details.labels())});
  }

  absl::Status ReadReservations() {
    kind_.reservations.clear();
    for (const v1::Resource::Reservation& reservation : message_.reservations()) {
      if (reservation.type() == v1::Resource::Reservation::UNKNOWN) {
        return MakeResourceError("has a reservation that is neither STATIC nor DYNAMIC");
      }
      Reserve(reservation.role(), reservation.type() == v1::Resource::Reservation::DYNAMIC,
              reservation);
    }
    if (!kind_.reservations.empty()) return absl::OkStatus();
    if (!message_.role().empty() && message_.role() != "*") {
      Reserve(message_.role(), message_.has_reservation(), message_.reservation());
    } else if (message_.has_reservation()) {
      return MakeResourceError("has a reservation but no role");
    }
    return absl::OkStatus();
  }

  absl::Status ReadDisk() {
    kind_.volume.reset();
    kind_.source.reset();
    const v1::Resource::Disk& disk = message_.disk();
    if (disk.has_persistence()) {
      kind_.volume = {CheckUtf8(disk.persistence().id()),
                      CheckUtf8(disk.persistence().principal())};
    }
    if (!disk.has_source()) return absl::OkStatus();
    const Source& source = disk.source();
    if (source.type() == Source::UNKNOWN || (source.has_path() && source.type() != Source::PATH) ||
        (source.has_mount() && source.type() != Source::MOUNT)) {
      return MakeResourceError(
          "has a disk source whose type is unknown, or is not that of its root");
    }
    static_assert(static_cast<int>(DiskSource::Type::kRaw) == Source::RAW - Source::PATH);
    kind_.source = {.type = static_cast<DiskSource::Type>(source.type() - Source::PATH),
                    .root = CheckUtf8((source.has_path() ? source.path() : source.mount()).root()),
                    .id = CheckUtf8(source.id()),
                    .profile = CheckUtf8(source.profile()),
                    .vendor = CheckUtf8(source.vendor()),
                    .metadata = ReadLabels(source.metadata())};
    return absl::OkStatus();
  }

  const v1::Resource& message_;
  ResourceSpec& spec_;
  KindSpec& kind_;
  bool all_utf8_ = true;
};

}  // namespace

absl::Status FromMessage(const v1::Resource& message, ResourceSpec& spec) {
  return SpecReader(message, spec).Read();
}

absl::StatusOr<Resources> FromMessages(const ResourceMessages& messages, Catalog& catalog) {
  return ResourceReader(catalog).Read(messages);
}

absl::StatusOr<Resources> ResourceReader::Read(const ResourceMessages& messages) {
  const auto addresses = absl::MakeConstSpan(messages.data(), messages.size());
  if (const auto cached = lists_.find(addresses); cached != lists_.end()) return cached->second;
  parts_.clear();
  for (const v1::Resource& message : messages) ALLOT_RETURN_IF_ERROR(AddPart(message));
  absl::StatusOr<Resources> resources = Catalog::Combine(parts_);
  if (resources.ok()) lists_.emplace(addresses, *resources);
  return resources;
}

absl::Status ResourceReader::AddPart(const v1::Resource& message) {
  auto cached = items_.find(&message);
  if (cached == items_.end()) {
    ALLOT_RETURN_IF_ERROR(FromMessage(message, spec_));
    ALLOT_ASSIGN_OR_RETURN(resource, catalog_.Make(spec_));
    cached = items_.emplace(&message, std::move(resource)).first;
  }
  parts_.push_back(cached->second);
  return absl::OkStatus();
}

bool ResourceReader::ClearCache() {
  const bool had_entries = !items_.empty();
  items_.clear();
  lists_.clear();
  parts_.clear();
  return had_entries;
}

}  // namespace allot
