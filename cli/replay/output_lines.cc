#include "cli/replay/output_lines.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <vector>

#include "messages/resource_formatter.h"

namespace allot::cli {
namespace {

using absl::string_view;

class SortedLines {
 public:
  void Add(std::initializer_list<string_view> tokens, const ResourceMessages* resources = nullptr,
           string_view suffix = "") {
    for (const string_view word : tokens) text_.append(word.data(), word.size()).push_back(' ');
    if (resources == nullptr) {
      text_.pop_back();
    } else {
      formatter_.Append(*resources, text_);
    }
    text_.append(suffix.data(), suffix.size());
    ends_.push_back(text_.size());
  }

  void Write(LineSink sink) const {
    std::vector<string_view> lines;
    lines.reserve(ends_.size());
    size_t begin = 0;
    for (const size_t end : ends_) {
      lines.emplace_back(text_.data() + begin, end - begin);
      begin = end;
    }
    std::ranges::sort(lines);
    for (const string_view line : lines) sink(line);
  }

 private:
  ResourceFormatter formatter_;
  std::string text_;
  std::vector<size_t> ends_;
};

std::string FormatKeyValue(string_view key, const QuantityMessages& quantities) {
  const std::string text = ToText(quantities);
  return text.empty() ? text : absl::StrCat(" ", key, "=", text);
}

std::string FormatDevices(const v1::Task& task) {
  std::string text;
  for (const v1::DeviceAssignment& devices : task.devices()) {
    absl::StrAppend(&text, text.empty() ? " devices=" : ";", devices.name(), ":",
                    absl::StrJoin(devices.indexes(), ","));
  }
  return text;
}

std::string FormatEvictionReason(const v1::Eviction& eviction) {
  std::string text =
      " reason=" + absl::AsciiStrToLower(v1::Eviction::Reason_Name(eviction.reason()));
  if (!eviction.for_task().empty()) {
    absl::StrAppend(&text, " for_framework=", eviction.for_framework(),
                    " for_task=", eviction.for_task());
  }
  return text;
}

void WriteReport(const v1::Report& report, LineSink sink) {
  for (const v1::RoleReport& role : report.roles()) {
    sink(absl::StrCat("role ", role.role(), FormatKeyValue("held", role.held()),
                      FormatKeyValue("reserved", role.reserved()),
                      FormatKeyValue("pending", role.pending())));
  }
  for (const v1::TenantReport& usage : report.tenants()) {
    const v1::Tenant& tenant = usage.tenant();
    sink(absl::StrCat(tenant.has_user() ? "user " + tenant.user() : "group " + tenant.group(),
                      FormatKeyValue("held", usage.held()),
                      FormatKeyValue("pending", usage.pending())));
  }
}

void WriteExplanation(const v1::Explanation& explanation, LineSink sink) {
  for (const v1::Explanation::Reason& reason : explanation.reasons()) {
    std::string line =
        absl::StrCat("why ", explanation.framework(), explanation.task().empty() ? "" : " ",
                     explanation.task(), " reason=", reason.code());
    for (const v1::Attribute& detail : reason.details()) {
      absl::StrAppend(&line, " ", detail.name(), "=", detail.value());
    }
    sink(line);
  }
}

}  // namespace

void WriteSummary(const v1::Updates& updates, LineSink sink) {
  if (!updates.run()) return;
  sink(absl::StrCat("run offers=", updates.offers_size(), " placed=", updates.placements_size()));
}

void WriteEffects(const v1::Updates& updates, const ReplayFlags& flags, LineSink sink) {
  SortedLines lines;
  const auto add_offer = [&](string_view label, const v1::Offer& offer) {
    lines.Add({label, offer.framework(), offer.role(), offer.agent()}, &offer.resources());
  };
  for (const v1::Offer& offer : updates.offers()) add_offer("offer", offer);
  for (const v1::Offer& offer : updates.rescinds()) add_offer("rescind", offer);
  for (const v1::InverseOffer& inverse : updates.inverse_offers()) {
    lines.Add({"inverse", inverse.framework(), inverse.agent()});
  }
  for (const v1::Task& task : updates.placements()) {
    lines.Add({"place", task.framework(), task.task(), task.agent()}, &task.resources(),
              flags.devices ? FormatDevices(task) : "");
  }
  for (const v1::Eviction& eviction : updates.evictions()) {
    lines.Add({"evict", eviction.framework(), eviction.task(), eviction.agent()}, nullptr,
              flags.preemption ? FormatEvictionReason(eviction) : "");
  }
  for (const v1::Nomination& ask : updates.nominations()) {
    if (!flags.preemption) break;
    lines.Add({"nominate", ask.framework(), ask.task(), ask.agent().empty() ? "-" : ask.agent()});
  }
  lines.Write(sink);
}

void WriteAnswer(const v1::Answer& answer, LineSink sink) {
  WriteReport(answer.report(), sink);
  WriteExplanation(answer.explanation(), sink);
}

}  // namespace allot::cli
