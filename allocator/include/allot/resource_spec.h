// Resources as plain data, and their text form. Nothing here belongs to an allocator.
#pragma once

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace allot {

// A scalar, in exact thousandths.
using Amount = int64_t;
inline constexpr Amount kUnit = 1000;

struct Quantity {
  std::string name;
  Amount amount = 0;
  bool operator==(const Quantity&) const = default;
};
// Scalars by name. As input, each name may stand once. As output, they are sorted by name.
using Quantities = std::vector<Quantity>;

// Both ends are included.
struct Range {
  uint64_t begin = 0;
  uint64_t end = 0;
  auto operator<=>(const Range&) const = default;
};

struct Label {
  std::string key;
  std::optional<std::string> value;
  auto operator<=>(const Label&) const = default;
};

struct Reservation {
  std::string role;
  bool dynamic = false;
  std::string principal;
  std::vector<Label> labels;
  bool operator==(const Reservation&) const = default;
};

struct DiskSource {
  enum class Type : uint8_t { kPath, kMount, kBlock, kRaw };
  Type type = Type::kPath;
  std::string root;
  std::string id;
  std::string profile;
  std::string vendor;
  std::vector<Label> metadata;
  bool operator==(const DiskSource&) const = default;
};

struct Volume {
  std::string id;
  std::string principal;
  bool operator==(const Volume&) const = default;
};

enum class ValueType : uint8_t { kScalar, kRanges, kSet };

// A name with all its metadata. Only resources of equal kinds add up.
struct KindSpec {
  std::string name;
  ValueType type = ValueType::kScalar;
  std::vector<Reservation> reservations;  // bottom first
  std::optional<DiskSource> source;
  std::optional<Volume> volume;
  std::string provider;
  bool shared = false;
  bool revocable = false;
  bool operator==(const KindSpec&) const = default;
};

// A kind, and the one value that goes with its type.
struct ResourceSpec {
  KindSpec kind;
  Amount amount = 0;
  std::vector<Range> ranges;
  std::vector<std::string> items;
  bool operator==(const ResourceSpec&) const = default;
};

// The parsers return kInvalidArgument for text that cannot be read, and kOutOfRange for a number
// that reads but is NaN, infinite, negative or past limits::kMaxSum. The allocator checks the rest.

// "0.25", rounded half up to thousandths.
absl::StatusOr<Amount> ParseAmount(absl::string_view text);
// Seconds, or a number with the unit s, m, h or d: "90", "1.5h".
absl::StatusOr<int64_t> ParseMilliseconds(absl::string_view text);
// "cpus:500m;mem:4Gi". Zeros are kept, as a limit of 0 differs from no limit.
absl::StatusOr<Quantities> ParseQuantities(absl::string_view text);
// One item, such as "disk(db@ops)[volume=v1]:9". Overwrites `spec`, and reuses its memory.
absl::Status ParseResource(absl::string_view text, ResourceSpec& spec);
// Items joined with ';'.
absl::StatusOr<std::vector<ResourceSpec>> ParseResources(absl::string_view text);

std::string FormatAmount(Amount amount);
// Leaves out zeros, unless `keep_zeros`.
std::string FormatQuantities(const Quantities& quantities, bool keep_zeros = false);
// The text before the colon. Labels and providers have no text form, and are left out.
std::string FormatKind(const KindSpec& kind);
// One item, with its ranges or set members in the order given.
std::string FormatResource(const ResourceSpec& spec);

}  // namespace allot
