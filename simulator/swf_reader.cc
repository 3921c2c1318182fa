#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <allot/catalog.h>

#include <cmath>

#include "base/status.h"
#include "simulator/trace_formats.h"

namespace allot::simulator {
namespace {

enum SwfField : uint8_t {
  kJobNumber = 0,
  kSubmitTime = 1,
  kWaitTime = 2,
  kRunTime = 3,
  kAllocatedProcessors = 4,
  kRequestedProcessors = 7,
  kRequestedTime = 8,
  kUser = 11,
  kGroup = 12,
};
constexpr size_t kMinSwfFields = 12;
constexpr double kMaxSwfValue = 1e10;

// The fields up to kGroup, truncated to integers. -1 means unknown.
absl::StatusOr<std::array<int64_t, kGroup + 1>> ParseSwfFields(absl::string_view line) {
  std::array<int64_t, kGroup + 1> values{};
  values.fill(-1);
  size_t count = 0;
  for (const absl::string_view field :
       absl::StrSplit(line, absl::ByAnyChar(" \t"), absl::SkipEmpty())) {
    double value = 0;
    if (!absl::SimpleAtod(field, &value) || !(std::abs(value) <= kMaxSwfValue)) {
      return InvalidArgumentError("field ", count + 1, " is ", Quoted(field),
                                  "; expected a number up to 10^10");
    }
    values[count] = static_cast<int64_t>(value);
    if (++count == values.size()) break;
  }
  if (count < kMinSwfFields)
    return InvalidArgumentError("the record has ", count, " fields; expected 18");
  return values;
}

}  // namespace

bool SwfReader::IsRecord(absl::string_view line) { return ParseSwfFields(line).ok(); }

void SwfReader::ReadComment(absl::string_view line) {
  line = absl::StripAsciiWhitespace(line);
  if (!absl::ConsumePrefix(&line, ";")) return;
  line = absl::StripLeadingAsciiWhitespace(line);
  double count = 0;
  if (absl::ConsumePrefix(&line, "MaxProcs:") && absl::SimpleAtod(line, &count) && count >= 1 &&
      count <= kMaxSwfValue) {
    processor_count_ = std::floor(count);
  }
}

absl::Status SwfReader::ReadRecord(absl::string_view line) {
  line = absl::StripAsciiWhitespace(line);
  if (line.empty() || line.front() == ';' || line.front() == '#') return absl::OkStatus();
  ALLOT_ASSIGN_OR_RETURN(fields, ParseSwfFields(line));
  const int64_t size = fields[kRequestedProcessors] > 0 ? fields[kRequestedProcessors]
                                                        : fields[kAllocatedProcessors];
  if (fields[kSubmitTime] < 0) {
    builder_.SkipRecord("no submit time");
  } else if (fields[kRequestedTime] <= 0) {
    builder_.SkipRecord("no time limit");
  } else if (processor_count_ > 0 &&
             static_cast<double>(std::max(size, fields[kAllocatedProcessors])) > processor_count_) {
    builder_.SkipRecord("larger than MaxProcs");
  } else {
    using std::chrono::seconds;
    builder_.AddJob({.id = absl::StrCat(fields[kJobNumber]),
                     .submit_time = seconds(fields[kSubmitTime]),
                     .runtime = seconds(fields[kRunTime]),
                     .time_limit = seconds(fields[kRequestedTime]),
                     .recorded_wait = seconds(fields[kWaitTime])},
                    {.size = {{"cpus", size * kUnit}}},
                    {absl::StrCat("u", fields[kUser]), absl::StrCat("g", fields[kGroup])});
  }
  return absl::OkStatus();
}

absl::Status SwfReader::ReadRecords(absl::string_view first_record, LineSource& source) {
  for (std::optional<absl::string_view> line = first_record; line; line = source.ReadLine()) {
    ALLOT_RETURN_IF_ERROR(source.AddLocation(ReadRecord(*line)));
  }
  if (processor_count_ > 0)
    builder_.SetPoolSize({{"cpus", static_cast<Amount>(processor_count_) * kUnit}});
  return source.status();
}

}  // namespace allot::simulator
