// Constructors and propagation macros for absl::Status.
#pragma once

#include <absl/status/statusor.h>
#include <absl/strings/str_cat.h>

#define ALLOT_RETURN_IF_ERROR(expression)                                \
  do {                                                                   \
    if (absl::Status status = (expression); !status.ok()) return status; \
  } while (false)

// Declares `name` as the value of a StatusOr, or returns its error.
#define ALLOT_ASSIGN_OR_RETURN(name, expression)  \
  auto name##_or = (expression);                  \
  if (!name##_or.ok()) return name##_or.status(); \
  auto& name = *name##_or  // NOLINT(bugprone-macro-parentheses)

namespace allot {

template <class... Parts>
[[gnu::cold, gnu::noinline]] absl::Status MakeError(absl::StatusCode code, const Parts&... parts) {
  return {code, absl::StrCat(parts...)};
}
template <class... Parts>
absl::Status InvalidArgumentError(const Parts&... parts) {
  return MakeError(absl::StatusCode::kInvalidArgument, parts...);
}
template <class... Parts>
absl::Status NotFoundError(const Parts&... parts) {
  return MakeError(absl::StatusCode::kNotFound, parts...);
}
template <class... Parts>
absl::Status AlreadyExistsError(const Parts&... parts) {
  return MakeError(absl::StatusCode::kAlreadyExists, parts...);
}
template <class... Parts>
absl::Status FailedPreconditionError(const Parts&... parts) {
  return MakeError(absl::StatusCode::kFailedPrecondition, parts...);
}
template <class... Parts>
absl::Status OutOfRangeError(const Parts&... parts) {
  return MakeError(absl::StatusCode::kOutOfRange, parts...);
}

}  // namespace allot
