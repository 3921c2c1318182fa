#include "kubernetes/translation/explanation.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <re2/re2.h>

namespace allot::kubernetes {
namespace {

// `pattern` captures the text up to an amount, and the amount.
std::string ReplaceAmounts(const std::string& sentence, const RE2& pattern) {
  re2::StringPiece rest(sentence);
  std::string result;
  for (std::string prefix, number; RE2::Consume(&rest, pattern, &prefix, &number);) {
    const absl::StatusOr<Amount> amount = ParseAmount(number);
    absl::StrAppend(&result, prefix,
                    amount.ok() && !prefix.ends_with("role ") ? FormatBytes(*amount) : number);
  }
  return result.append(rest.data(), rest.size());
}

// Names the Kubernetes features that were translated to the rule with the reason `code`.
const char* GetHint(const std::string& code, const PodInfo& pod) {
  if (code == "constraints") {
    return " Constraints are node selectors, node affinity, cordons and the topology of volumes.";
  }
  if (code != "anti_affinity") return "";
  if (!pod.host_ports.empty()) return " A host port in use counts as anti-affinity.";
  return pod.claims.empty() ? "" : " A ReadWriteOncePod claim in use counts as anti-affinity.";
}

}  // namespace

void FormatByteAmounts(v1::Explanation& explanation) {
  static const LazyRE2 kNamedAmount = {
      R"(((?:.*?[ ;])??(?:memory|ephemeral-storage|hugepages-\w+):)(\d+(?:\.\d+)?))"};
  static const LazyRE2 kBareAmount = {R"((.*? )(\d+(?:\.\d+)?)\b)"};
  for (v1::Explanation::Reason& reason : *explanation.mutable_reasons()) {
    // A reason about one resource gives its amounts without the name.
    const bool is_about_bytes = std::ranges::any_of(reason.details(), [](const auto& detail) {
      return detail.name() == "name" && IsMeasuredInBytes(detail.value());
    });
    reason.set_sentence(
        ReplaceAmounts(reason.sentence(), is_about_bytes ? *kBareAmount : *kNamedAmount));
  }
}

WaitReason ToWaitReason(v1::Explanation explanation, const PodInfo& pod) {
  FormatByteAmounts(explanation);
  WaitReason result;
  for (const v1::Explanation::Reason& reason : explanation.reasons()) {
    const std::string& code = reason.code();
    if (code == "clear" || code == "fair_order" || code == "running") return {};
    if (code == "limit") result.reason = kQuotaExceeded;
    if (code == "min_members" && explanation.reasons_size() == 1) result.reason = kWaitingForGang;
    if (result.empty()) result.reason = kUnschedulable;
    absl::StrAppend(&result.message, result.message.empty() ? "" : " ", reason.sentence(),
                    GetHint(code, pod));
  }
  return result;
}

}  // namespace allot::kubernetes
