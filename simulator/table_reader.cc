#include "simulator/table_reader.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/time/time.h>
#include <allot/catalog.h>
#include <allot/limits.h>
#include <csv.h>
#include <re2/re2.h>

#include "base/status.h"
#include "messages/utf8.h"

namespace allot::simulator {
namespace {

// Splits lines into fields. A quoted field may span lines.
class FieldSplitter {
 public:
  FieldSplitter(char delimiter, std::vector<std::string>& fields) : fields_(fields) {
    csv_init(&parser_, CSV_REPALL_NL);
    csv_set_delim(&parser_, delimiter);
    csv_set_space_func(&parser_, [](unsigned char byte) { return byte == ' ' ? 1 : 0; });
  }
  FieldSplitter(const FieldSplitter&) = delete;
  FieldSplitter& operator=(const FieldSplitter&) = delete;
  ~FieldSplitter() { csv_free(&parser_); }

  // Appends the fields of `line`. Returns true if that completes a row.
  bool AddLine(absl::string_view line) {
    is_complete_ = false;
    for (const absl::string_view part : {line, absl::string_view("\n")}) {
      csv_parse(
          &parser_, part.data(), part.size(),
          [](void* data, size_t size, void* self) {
            static_cast<FieldSplitter*>(self)->fields_.emplace_back(
                absl::string_view(static_cast<char*>(data), size));
          },
          [](int /*terminator*/, void* self) {
            static_cast<FieldSplitter*>(self)->is_complete_ = true;
          },
          this);
    }
    return is_complete_;
  }

 private:
  csv_parser parser_{};
  std::vector<std::string>& fields_;
  bool is_complete_ = false;
};

std::optional<Duration> ParseClockDuration(absl::string_view text) {
  static const RE2 kPattern(R"((?:(\d{1,6})-)?(?:(\d{1,6}):)??(\d{1,6}):(\d\d(?:\.\d+)?))");
  std::array<std::string, 4> parts;
  if (!RE2::FullMatch(re2::StringPiece(text.data(), text.size()), kPattern, &parts[0], &parts[1],
                      &parts[2], &parts[3])) {
    return std::nullopt;
  }
  // After days, Slurm's two numbers are hours and minutes.
  if (!parts[0].empty() && parts[1].empty()) parts = {parts[0], parts[2], parts[3], ""};
  constexpr std::array<int64_t, 4> kSeconds = {86400, 3600, 60, 1};
  Duration total(0);
  for (size_t i = 0; i < parts.size(); ++i)
    total += Duration(ParseAmount(parts[i]).value_or(0) * kSeconds[i]);
  return total;
}

}  // namespace

TableHeader::TableHeader(absl::string_view line, char delimiter) : delimiter_(delimiter) {
  FieldSplitter(delimiter, names_).AddLine(line);
  for (size_t index = 0; index < names_.size(); ++index) {
    std::string key = absl::AsciiStrToLower(names_[index]);
    std::erase_if(key, [](char byte) { return !absl::ascii_isalnum(byte); });
    if (!key.empty() && !indexes_.try_emplace(key, index).second) {
      status_ = InvalidArgumentError("two columns are named ", Quoted(names_[index]));
    }
  }
}

std::optional<size_t> TableHeader::FindColumn(ColumnNames names) const {
  for (const absl::string_view name : names) {
    if (const auto found = indexes_.find(name); found != indexes_.end()) return found->second;
  }
  return std::nullopt;
}

std::optional<absl::string_view> TableRow::GetText(ColumnNames names) const {
  const std::optional<size_t> index = header_.FindColumn(names);
  if (!index || *index >= fields.size()) return std::nullopt;
  const absl::string_view text = absl::StripAsciiWhitespace(fields[*index]);
  for (const absl::string_view absent :
       {"", "Unknown", "None", "N/A", "UNLIMITED", "Partition_Limit", "INVALID"}) {
    if (absl::EqualsIgnoreCase(text, absent)) return std::nullopt;
  }
  return text;
}

void TableRow::Reject(ColumnNames names, absl::string_view expected) {
  status_.Update(InvalidArgumentError(
      "the column ", Quoted(header_.GetName(header_.FindColumn(names).value_or(0))), " has ",
      Quoted(GetText(names).value_or("")), "; expected ", expected));
}

std::string TableRow::NormalizeNumber(ColumnNames names) {
  static const RE2 kThousandsOrFraction(R"([1-9]\d{0,2}\.\d{3})");
  std::string number(GetText(names).value_or(""));
  // Semicolons separate the fields where a point separates thousands.
  if (header_.delimiter() == ';' && RE2::FullMatch(number, kThousandsOrFraction))
    Reject(names, "a number without a point before three digits, which may separate thousands");
  // With three digits after it, the comma may separate thousands.
  if (const size_t comma = number.find(',');
      comma != std::string::npos && number.size() - comma != 4)
    number[comma] = '.';
  return number;
}

std::optional<Amount> TableRow::GetAmount(ColumnNames names) {
  const std::optional<absl::string_view> text = GetText(names);
  if (!text) return std::nullopt;
  const absl::StatusOr<Amount> amount = ParseAmount(NormalizeNumber(names));
  if (amount.ok() && *amount <= limits::kMaxAmount) return *amount;
  Reject(names, "a number from 0 to 10^12, such as 1500 or 0.5");
  return std::nullopt;
}

std::optional<Duration> TableRow::GetDuration(ColumnNames names) {
  const std::optional<absl::string_view> text = GetText(names);
  if (!text) return std::nullopt;
  std::optional<Duration> duration;
  if (absl::StrContains(*text, ':')) {
    duration = ParseClockDuration(*text);
  } else if (const auto milliseconds = ParseMilliseconds(NormalizeNumber(names));
             milliseconds.ok()) {
    duration = Duration(*milliseconds);
  }
  if (duration && *duration <= limits::kMaxTime) return duration;
  Reject(names, "a duration of at most 1,000 years, such as 90, 2h or 1-12:00:00");
  return std::nullopt;
}

std::optional<Time> TableRow::GetTime(ColumnNames names) {
  const std::optional<absl::string_view> text = GetText(names);
  if (!text) return std::nullopt;
  std::optional<Time> time;
  if (const absl::StatusOr<Amount> milliseconds = ParseAmount(NormalizeNumber(names));
      milliseconds.ok()) {
    time = Time(*milliseconds);
  }
  std::string iso_text(*text);
  std::ranges::replace(iso_text, ' ', 'T');
  for (const char* format :
       {"%E4Y-%m-%dT%H:%M:%E*S", "%E4Y-%m-%dT%H:%M:%E*S%Ez", "%E4Y-%m-%dT%H:%M"}) {
    if (absl::Time parsed; !time && absl::ParseTime(format, iso_text, &parsed, nullptr))
      time = Time(absl::ToUnixMillis(parsed));
  }
  if (time >= Time(0) && time <= limits::kMaxTime) return time;
  Reject(names, "seconds, or a time such as 2024-03-01T09:30:00");
  return std::nullopt;
}

absl::Status ReadTableRows(LineSource& source, const TableHeader& header,
                           absl::FunctionRef<void(TableRow&)> read_row) {
  ALLOT_RETURN_IF_ERROR(source.AddLocation(header.CheckUnique()));
  TableRow row(header);
  std::vector<std::string>& fields = row.fields;
  FieldSplitter splitter(header.delimiter(), fields);
  size_t open_quote_line = 0;
  while (const std::optional<absl::string_view> line = source.ReadLine()) {
    if (!IsUtf8(*line))
      return source.AddLocation(
          InvalidArgumentError("the line is not UTF-8; save the file as UTF-8"));
    if (!splitter.AddLine(*line)) {
      if (open_quote_line == 0) open_quote_line = source.line_number();
      continue;
    }
    open_quote_line = 0;
    while (!fields.empty() && fields.back().empty()) fields.pop_back();
    if (fields.size() > header.size()) {
      return source.AddLocation(InvalidArgumentError("the row has ", fields.size(),
                                                     " fields, and the header ", header.size()));
    }
    const bool is_header =
        fields.size() > 1 && fields[0] == header.GetName(0) && fields[1] == header.GetName(1);
    if (!fields.empty() && !is_header && !fields[0].starts_with('#')) read_row(row);
    ALLOT_RETURN_IF_ERROR(source.AddLocation(row.status()));
    fields.clear();
  }
  if (open_quote_line != 0) {
    return source.AddLocation(
        InvalidArgumentError("the quote in line ", open_quote_line, " is not closed"));
  }
  return source.status();
}

}  // namespace allot::simulator
