#include <absl/strings/match.h>
#include <allot/catalog.h>
#include <allot/limits.h>

#include <algorithm>

#include "allocator/resources/discrete_value.h"
#include "allocator/resources/format.h"
#include "allocator/resources/identifiers.h"
#include "base/intern_key.h"
#include "base/status.h"

namespace allot {
namespace {

// The order of labels has no meaning.
void AppendLabels(std::vector<Label> labels, std::string& key) {
  std::ranges::sort(labels);
  AppendToKey(key, labels.size());
  for (const Label& label : labels) {
    AppendToKey(key, label.key, label.value.has_value(), label.value.value_or(""));
  }
}

// The kind's text first, so that keys sort as texts do, and then every field without ambiguity.
void WriteKey(const KindSpec& spec, std::string& key) {
  key.clear();
  AppendKind(spec, key);
  key += '\0';
  key += static_cast<char>(spec.type);
  if (key.size() == spec.name.size() + 2 && spec.provider.empty()) return;
  AppendToKey(key, spec.name.size(), spec.provider, spec.reservations.size());
  for (const Reservation& reservation : spec.reservations) {
    AppendToKey(key, reservation.role.size(), reservation.principal);
    AppendLabels(reservation.labels, key);
  }
  if (const auto& source = spec.source) {
    AppendToKey(key, source->root, source->id, source->profile, source->vendor);
    AppendLabels(source->metadata, key);
  }
  if (spec.volume) AppendToKey(key, spec.volume->id.size(), spec.volume->principal);
}

absl::Status CheckReservations(const std::vector<Reservation>& stack) {
  const std::string* parent_role = nullptr;
  for (const Reservation& reservation : stack) {
    ALLOT_RETURN_IF_ERROR(CheckRole(reservation.role));
    ALLOT_RETURN_IF_ERROR(CheckLength("principal", reservation.principal));
    if (reservation.role == "*")
      return InvalidArgumentError("nothing can be reserved for the role \"*\"");
    if (parent_role != nullptr && !absl::StartsWith(reservation.role, *parent_role + "/")) {
      return InvalidArgumentError("the reservation for ", Quoted(reservation.role),
                                  " does not refine the one below it, for ", Quoted(*parent_role));
    }
    parent_role = &reservation.role;
  }
  return absl::OkStatus();
}

absl::Status CheckKind(const KindSpec& spec) {
  ALLOT_RETURN_IF_ERROR(CheckReservations(spec.reservations));
  ALLOT_RETURN_IF_ERROR(CheckLength("provider id", spec.provider));
  if ((spec.source || spec.volume) && (spec.name != "disk" || spec.type != ValueType::kScalar)) {
    return InvalidArgumentError(Quoted(spec.name),
                                " cannot have a source or be a volume: only scalar disk can");
  }
  if (spec.shared && !spec.volume) return InvalidArgumentError("only a volume can be shared");
  if (!spec.volume) return absl::OkStatus();
  if (spec.reservations.empty()) {
    return InvalidArgumentError("the volume ", Quoted(spec.volume->id), " is not reserved");
  }
  if (spec.revocable)
    return InvalidArgumentError("the volume ", Quoted(spec.volume->id), " is revocable");
  return CheckId("volume id", spec.volume->id);
}

absl::Status TooMuch(absl::string_view name) {
  return OutOfRangeError("the amount of ", Quoted(name), " is past the limit of ",
                         FormatAmount(limits::kMaxAmount));
}

}  // namespace

Catalog::Catalog() : root_(roles_.Add("", RefPtr<RolePath>())) {}

absl::StatusOr<Resource> Catalog::Make(const ResourceSpec& spec) {
  ALLOT_ASSIGN_OR_RETURN(kind, InternKind(spec.kind));
  const absl::string_view name = spec.kind.name;
  const ValueType type = spec.kind.type;
  if ((spec.amount != 0 && type != ValueType::kScalar) ||
      (!spec.ranges.empty() && type != ValueType::kRanges) ||
      (!spec.items.empty() && type != ValueType::kSet)) {
    return InvalidArgumentError("the value of ", Quoted(name), " is not of its type");
  }
  if (type == ValueType::kScalar) {
    if (spec.amount < 0) return OutOfRangeError("the amount of ", Quoted(name), " is negative");
    if (spec.amount > limits::kMaxAmount) return TooMuch(name);
    return Resource{std::move(kind), spec.amount};
  }
  for (const Range& range : spec.ranges) {
    if (range.begin > range.end) {
      return InvalidArgumentError("the range ", range.begin, "-", range.end,
                                  " ends before it begins");
    }
  }
  auto* elements = new DiscreteValue;
  Resource resource{std::move(kind), 0, RefPtr<const DiscreteValue>(elements)};
  elements->ranges.assign(spec.ranges.begin(), spec.ranges.end());
  elements->items = spec.items;
  Normalize(*elements);
  resource.amount = ComputeAmount(*elements);
  return resource;
}

absl::StatusOr<Resources> Catalog::Combine(std::span<Resource> parts) {
  struct Seen {
    const Kind* kind = nullptr;
    Amount sum = 0;
  };
  absl::InlinedVector<Seen, 16> by_name;
  std::ranges::sort(parts, {}, [](const Resource& part) { return part.kind->index(); });
  for (const Resource& part : parts) {
    const Kind& kind = *part.kind;
    if (kind.name_index >= by_name.size()) by_name.resize(kind.name_index + 1);
    Seen& seen = by_name[kind.name_index];
    if (seen.kind != nullptr && seen.kind->BaseSpec().type != kind.BaseSpec().type) {
      return InvalidArgumentError(Quoted(kind.name->key()), " is given with two types of value");
    }
    if (seen.kind == &kind && kind.Has(Kind::kIndivisible)) {
      // Mesos lists a shared volume once for each of its users.
      if (kind.Has(Kind::kShared) && part == *(&part - 1)) continue;
      return InvalidArgumentError(Quoted(FormatKind(kind.Spec())),
                                  " is listed twice, and cannot be merged");
    }
    seen.kind = &kind;
    if (kind.scalar()) seen.sum += part.amount;
    if (seen.sum > limits::kMaxAmount) return TooMuch(kind.name->key());
  }
  return Resources::Sum(parts);
}

absl::StatusOr<Resources> Catalog::Make(std::span<const ResourceSpec> specs) {
  absl::InlinedVector<Resource, 8> parts;
  for (const ResourceSpec& spec : specs) {
    ALLOT_ASSIGN_OR_RETURN(part, Make(spec));
    parts.push_back(std::move(part));
  }
  return Combine({parts.data(), parts.size()});
}

absl::StatusOr<Resources> Catalog::Parse(absl::string_view text) {
  ALLOT_ASSIGN_OR_RETURN(specs, ParseResources(text));
  return Make(specs);
}

absl::StatusOr<RefPtr<const Kind>> Catalog::InternKind(const KindSpec& spec) {
  WriteKey(spec, key_);
  const Kind* known = kinds_.Find(key_);
  if (known != nullptr && known->name->key() == spec.name) return RefPtr<const Kind>(known);
  ALLOT_ASSIGN_OR_RETURN(name, InternName(spec.name));
  ALLOT_RETURN_IF_ERROR(CheckKind(spec));
  const std::string key = key_;
  RefPtr<const Kind> disk;
  if (spec.volume) {
    disk = *InternKind({spec.name, spec.type, spec.reservations, spec.source, {}, spec.provider});
  }
  RefPtr<RolePath> owner =
      spec.reservations.empty() ? root_ : InternCheckedRole(spec.reservations.back().role);
  return RefPtr<const Kind>(
      kinds_.Add(key, spec, std::move(name), std::move(owner), std::move(disk)).get());
}

absl::StatusOr<RefPtr<ResourceName>> Catalog::InternName(absl::string_view name) {
  if (ResourceName* known = names_.Find(name)) return RefPtr<ResourceName>(known);
  ALLOT_RETURN_IF_ERROR(CheckResourceName(name));
  if (names_.size() >= limits::kMaxResourceNames) {
    return OutOfRangeError(Quoted(name), " is past the limit of ", limits::kMaxResourceNames,
                           " resource names in use");
  }
  return names_.Add(name);
}

absl::StatusOr<RefPtr<RolePath>> Catalog::InternRole(absl::string_view role) {
  RolePath* known = roles_.Find(role);
  if (known != nullptr && known != root_.get()) return RefPtr<RolePath>(known);
  ALLOT_RETURN_IF_ERROR(CheckRole(role));
  return InternCheckedRole(role);
}

RefPtr<RolePath> Catalog::InternCheckedRole(absl::string_view role) {
  if (RolePath* known = roles_.Find(role)) return RefPtr<RolePath>(known);
  const size_t slash = role.rfind('/');
  return roles_.Add(
      role, slash == absl::string_view::npos ? root_ : InternCheckedRole(role.substr(0, slash)));
}

}  // namespace allot
