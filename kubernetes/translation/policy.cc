#include "kubernetes/translation/policy.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <allot/catalog.h>
#include <re2/re2.h>

#include "base/status.h"
#include "kubernetes/objects/quantity.h"
#include "kubernetes/objects/selectors.h"

namespace allot::kubernetes {
namespace {

constexpr char kDefaultOptions[] =
    "set preemption=guarantee,priority devices=nvidia.com/gpu,amd.com/gpu "
    "topology=topology.kubernetes.io/zone,kubernetes.io/hostname\n";

absl::StatusOr<std::string> ConvertQuantity(const std::string& name, const std::string& text) {
  if (name != "cpu" && name != "pods" && !IsMeasuredInBytes(name) &&
      !absl::StrContains(name, '/')) {
    return InvalidArgumentError(Quoted(name), " is not a Kubernetes resource name, such as cpu, ",
                                "memory or nvidia.com/gpu");
  }
  const std::optional<absl::int128> thousandths = ParseQuantity(text);
  if (!thousandths) {
    return InvalidArgumentError(name, ": ", Quoted(text),
                                " is not a Kubernetes quantity, such as 4, 500m or 16Gi");
  }
  if (IsMeasuredInBytes(name) && absl::EndsWith(text, "m")) {
    return InvalidArgumentError(name, ": ", Quoted(text),
                                " means thousandths of a byte; write M or Mi");
  }
  return absl::StrCat(name, ":", FormatAmount(ToAllocatorAmount(name, *thousandths)));
}

// Rewrites each NAME:QUANTITY of a quota line in the allocator's units.
absl::StatusOr<std::string> ConvertLine(absl::string_view line) {
  if (!absl::StartsWith(absl::StripLeadingAsciiWhitespace(line), "quota")) return std::string(line);
  static const LazyRE2 kQuantity = {R"((.*?)([^\s=;:"']+)\s*:\s*([^\s;"']*))"};
  re2::StringPiece rest(line.data(), line.size());
  std::string result;
  for (std::string prefix, name, text; RE2::Consume(&rest, *kQuantity, &prefix, &name, &text);) {
    ALLOT_ASSIGN_OR_RETURN(quantity, ConvertQuantity(name, text));
    absl::StrAppend(&result, prefix, quantity);
  }
  return result.append(rest.data(), rest.size());
}

}  // namespace

absl::StatusOr<Scenario> ParsePolicy(absl::string_view text) {
  std::string converted;
  size_t line_number = 0;
  for (const absl::string_view line :
       absl::StrSplit(absl::StripPrefix(text, "\xEF\xBB\xBF"), '\n')) {
    ++line_number;
    const absl::StatusOr<std::string> result = ConvertLine(line);
    if (!result.ok()) {
      return InvalidArgumentError(kPolicyKey, ":", line_number, ": ", result.status().message());
    }
    absl::StrAppend(&converted, *result, "\n");
  }
  ALLOT_ASSIGN_OR_RETURN(policy, ParseScenario(converted, kPolicyKey));
  for (size_t index = 0; index < policy.lines.size(); ++index) {
    const v1::Event& event = policy.request->events(static_cast<int>(index));
    if (!event.has_set_quota() && !event.has_set_weight()) {
      return InvalidArgumentError(kPolicyKey, ":", policy.lines[index],
                                  ": a policy has only set, quota and weight lines");
    }
  }
  // A second pass, so that the line numbers of the first are those of `text`.
  ALLOT_ASSIGN_OR_RETURN(with_defaults, ParseScenario(kDefaultOptions + converted, kPolicyKey));
  Options& options = policy.options.emplace(*with_defaults.options);
  for (std::string& level : options.topology) level = ToNodeKey(level);
  if (std::ranges::count(options.exclude, "pods") == 0) options.exclude.emplace_back("pods");
  return std::move(policy);
}

}  // namespace allot::kubernetes
