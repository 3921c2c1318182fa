// Writes the text form of resources.
#include "allocator/resources/format.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <allot/resources.h>

#include <algorithm>

namespace allot {
namespace {

// In the order of their bytes.
void AppendTags(const KindSpec& kind, std::string& text) {
  const size_t start = text.size();
  const auto tag = [&](absl::string_view key, absl::string_view value = {}) {
    absl::StrAppend(&text, text.size() == start ? "[" : ",", key, value);
  };
  if (kind.source) {
    switch (kind.source->type) {
      case DiskSource::Type::kBlock:
        tag("block=", kind.source->id);
        break;
      case DiskSource::Type::kMount:
        tag("mount=", kind.source->root);
        break;
      case DiskSource::Type::kPath:
        tag("path=", kind.source->root);
        break;
      case DiskSource::Type::kRaw:
        tag("raw=", kind.source->id);
        break;
    }
  }
  if (kind.revocable) tag("revocable");
  if (kind.shared) tag("shared");
  if (kind.volume) tag("volume=", kind.volume->id);
  if (text.size() > start) text += ']';
}

}  // namespace

std::string FormatAmount(Amount amount) {
  const uint64_t size = amount < 0 ? 0 - static_cast<uint64_t>(amount) : amount;
  std::string text = absl::StrCat(amount < 0 ? "-" : "", size / kUnit);
  if (size % kUnit == 0) return text;
  absl::StrAppend(&text, ".", absl::Dec(size % kUnit, absl::kZeroPad3));
  text.erase(text.find_last_not_of('0') + 1);
  return text;
}

std::string FormatQuantities(const Quantities& quantities, bool keep_zeros) {
  std::string text;
  for (const auto& [name, amount] : quantities) {
    if (amount == 0 && !keep_zeros) continue;
    absl::StrAppend(&text, text.empty() ? "" : ";", name, ":", FormatAmount(amount));
  }
  return text;
}

void AppendKind(const KindSpec& kind, std::string& text) {
  text += kind.name;
  for (const Reservation& reservation : kind.reservations) {
    text += &reservation == kind.reservations.data() ? '(' : ',';
    text += reservation.role;
    if (reservation.dynamic) (text += '@') += reservation.principal;
  }
  if (!kind.reservations.empty()) text += ')';
  AppendTags(kind, text);
}

std::string FormatKind(const KindSpec& kind) {
  std::string text;
  AppendKind(kind, text);
  return text;
}

std::string FormatResource(const ResourceSpec& spec) {
  std::string text = FormatKind(spec.kind);
  const auto append_range = [](std::string* out, const Range& range) {
    absl::StrAppend(out, range.begin, "-", range.end);
  };
  switch (spec.kind.type) {
    case ValueType::kScalar:
      absl::StrAppend(&text, ":", FormatAmount(spec.amount));
      break;
    case ValueType::kRanges:
      absl::StrAppend(&text, ":[", absl::StrJoin(spec.ranges, ",", append_range), "]");
      break;
    case ValueType::kSet:
      absl::StrAppend(&text, ":{", absl::StrJoin(spec.items, ",", absl::AlphaNumFormatter()), "}");
      break;
  }
  return text;
}

std::string Resources::ToString() const {
  std::vector<Resource> sorted(begin(), end());
  std::ranges::sort(sorted, {}, [](const Resource& resource) -> const std::string& {
    return resource.kind->key();
  });
  return absl::StrJoin(sorted, ";", [](std::string* out, const Resource& resource) {
    *out += FormatResource(resource.ToSpec());
  });
}

}  // namespace allot
