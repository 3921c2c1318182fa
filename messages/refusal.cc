#include <allot/translate.h>

#include <algorithm>
#include <array>

namespace allot {
namespace {

struct CodePair {
  absl::StatusCode status;
  v1::Refusal::Code refusal;
};

constexpr std::array<CodePair, 7> kCodes = {{
    {absl::StatusCode::kInvalidArgument, v1::Refusal::INVALID},
    {absl::StatusCode::kNotFound, v1::Refusal::UNKNOWN},
    {absl::StatusCode::kAlreadyExists, v1::Refusal::IN_USE},
    {absl::StatusCode::kFailedPrecondition, v1::Refusal::CONFLICT},
    {absl::StatusCode::kOutOfRange, v1::Refusal::PAST_LIMIT},
    {absl::StatusCode::kPermissionDenied, v1::Refusal::FORBIDDEN},
    {absl::StatusCode::kResourceExhausted, v1::Refusal::BUSY},
}};

}  // namespace

void AddRefusal(uint32_t event, const absl::Status& status, v1::Reply& reply) {
  const auto* pair = std::ranges::find(kCodes, status.code(), &CodePair::status);
  v1::Refusal& refusal = *reply.add_refusals();
  refusal.set_event(event);
  refusal.set_code(pair == kCodes.end() ? v1::Refusal::INTERNAL : pair->refusal);
  refusal.set_reason(std::string(status.message()));
}

absl::Status ToStatus(const v1::Refusal& refusal) {
  const auto* pair = std::ranges::find(kCodes, refusal.code(), &CodePair::refusal);
  return {pair == kCodes.end() ? absl::StatusCode::kInternal : pair->status, refusal.reason()};
}

}  // namespace allot
