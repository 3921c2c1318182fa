// The tables of names, role paths and kinds that one allocator owns.
#pragma once

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>
#include <allot/resources.h>

#include <span>

namespace allot {

// Validates and interns its input. An entry is released with its last reference.
class Catalog {
 public:
  Catalog();

  // One resource, which may have size zero.
  absl::StatusOr<Resource> Make(const ResourceSpec& spec);
  // Moves from `parts`. Rejects more than limits::kMaxAmount of a name, a name with two types, and
  // an indivisible resource that is listed twice.
  static absl::StatusOr<Resources> Combine(std::span<Resource> parts);
  absl::StatusOr<Resources> Make(std::span<const ResourceSpec> specs);
  absl::StatusOr<Resources> Parse(absl::string_view text);

  absl::StatusOr<RefPtr<const Kind>> InternKind(const KindSpec& spec);
  absl::StatusOr<RefPtr<ResourceName>> InternName(absl::string_view name);
  absl::StatusOr<RefPtr<RolePath>> InternRole(absl::string_view role);

  const RefPtr<RolePath>& root() const { return root_; }
  const InternTable<ResourceName>& names() const { return names_; }
  const InternTable<RolePath>& roles() const { return roles_; }
  const InternTable<Kind>& kinds() const { return kinds_; }

 private:
  RefPtr<RolePath> InternCheckedRole(absl::string_view role);

  InternTable<ResourceName> names_;
  InternTable<RolePath> roles_;
  InternTable<Kind> kinds_;
  RefPtr<RolePath> root_;
  std::string key_;  // a reusable buffer
};

// `what` names the id in the message, as in "agent id".
absl::Status CheckId(absl::string_view what, absl::string_view id);
absl::Status CheckRole(absl::string_view role);

// Users' text as it appears in a message: in quotes, escaped, and cut short if long.
std::string Quoted(absl::string_view text);

}  // namespace allot
