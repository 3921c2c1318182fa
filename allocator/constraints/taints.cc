#include "allocator/constraints/taints.h"

#include <allot/catalog.h>

#include <algorithm>

#include "allocator/resources/identifiers.h"
#include "base/intern_key.h"
#include "base/status.h"

namespace allot {
namespace {

bool HasUntolerated(std::span<const Taint> taints, bool is_soft,
                    std::span<const Toleration> tolerations,
                    std::span<const Toleration> more_tolerations) {
  return std::ranges::any_of(taints, [&](const Taint& taint) {
    const auto matches = [&](const Toleration& toleration) {
      return (toleration.key == "*" || toleration.key == taint.key) &&
             (!toleration.value || *toleration.value == taint.value) &&
             toleration.effect.value_or(taint.effect) == taint.effect;
    };
    return (taint.effect == TaintEffect::kPreferNoSchedule) == is_soft &&
           std::ranges::none_of(tolerations, matches) &&
           std::ranges::none_of(more_tolerations, matches);
  });
}

}  // namespace

absl::Status CheckTaints(std::span<const Taint> taints) {
  ALLOT_RETURN_IF_ERROR(CheckRuleCount("taints", taints.size()));
  for (const Taint& taint : taints) {
    ALLOT_RETURN_IF_ERROR(CheckId("taint key", taint.key));
    ALLOT_RETURN_IF_ERROR(CheckLength("taint value", taint.value));
  }
  return absl::OkStatus();
}

absl::Status CheckTolerations(std::span<const Toleration> tolerations) {
  ALLOT_RETURN_IF_ERROR(CheckRuleCount("tolerations", tolerations.size()));
  for (const Toleration& toleration : tolerations) {
    if (toleration.key != "*") ALLOT_RETURN_IF_ERROR(CheckId("toleration key", toleration.key));
    ALLOT_RETURN_IF_ERROR(CheckLength("toleration value", toleration.value.value_or("")));
  }
  return absl::OkStatus();
}

bool ToleratesAll(std::span<const Taint> taints, std::span<const Toleration> tolerations,
                  std::span<const Toleration> more_tolerations) {
  return !HasUntolerated(taints, /*is_soft=*/false, tolerations, more_tolerations);
}

bool HasUntoleratedSoftTaint(std::span<const Taint> taints, std::span<const Toleration> tolerations,
                             std::span<const Toleration> more_tolerations) {
  return HasUntolerated(taints, /*is_soft=*/true, tolerations, more_tolerations);
}

void AppendTolerationsToKey(std::string& key, std::span<const Toleration> tolerations) {
  AppendToKey(key, tolerations.size());
  for (const Toleration& toleration : tolerations) {
    AppendToKey(key, toleration.key, toleration.value.has_value(), toleration.value.value_or(""),
                toleration.effect ? static_cast<uint64_t>(*toleration.effect) + 1 : 0);
  }
}

}  // namespace allot
