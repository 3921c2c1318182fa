// Any text is replayed, or stops at a malformed line.
#include <absl/strings/str_split.h>

#include <deque>

#include "cli/replay/scenario_runner.h"
#include "tests/fuzz/audited_allocator.h"

namespace allot {
namespace {

// A million tasks are allowed, and would only slow the search down.
bool HasLargeCount(absl::string_view text) {
  const std::vector<absl::string_view> parts = absl::StrSplit(text, "count=");
  return std::any_of(parts.begin() + 1, parts.end(), [](absl::string_view rest) {
    return rest.substr(0, rest.find_first_of(" \n")).size() > 3;
  });
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::string_view text(reinterpret_cast<const char*>(data), size);
  if (HasLargeCount(text)) return -1;
  std::deque<Parcel<v1::Request>> requests;
  cli::ScenarioRunner runner(
      std::make_unique<LineReader>(text, "input"), {},
      [&](Parcel<v1::Request> request) { requests.push_back(std::move(request)); });
  std::optional<test::AuditedAllocator> allocator;
  while (!runner.Resume()) {
    CHECK(!requests.empty()) << "the runner waits with no request in flight";
    if (!allocator) allocator.emplace(runner.options());
    const Parcel<v1::Reply> reply = allocator->Handle(*requests.front());
    requests.pop_front();
    for (const auto& updates : allocator->TakeUpdates()) runner.session().Receive(updates);
    runner.session().Receive(*reply);
  }
  return 0;
}

}  // namespace allot
