// Reads delimiter-separated values with a header row.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <allot/resource_spec.h>
#include <allot/time.h>

#include <vector>

#include "simulator/line_source.h"

namespace allot::simulator {

// Alternative names of one column, in lower case and without separators. The first present wins.
using ColumnNames = std::initializer_list<absl::string_view>;

class TableHeader {
 public:
  TableHeader(absl::string_view line, char delimiter);

  char delimiter() const { return delimiter_; }
  size_t size() const { return names_.size(); }
  const std::string& GetName(size_t index) const { return names_[index]; }
  std::optional<size_t> FindColumn(ColumnNames names) const;
  bool HasColumn(ColumnNames names) const { return FindColumn(names).has_value(); }
  // Fails if two columns have one name.
  absl::Status CheckUnique() const { return status_; }

 private:
  char delimiter_;
  std::vector<std::string> names_;
  absl::flat_hash_map<std::string, size_t> indexes_;  // by normalized name
  absl::Status status_;
};

// Each getter returns none for an absent column, and for an empty or "Unknown" value. For a value
// that cannot be read, it also sets status().
class TableRow {
 public:
  explicit TableRow(const TableHeader& header) : header_(header) {}

  bool HasColumn(ColumnNames names) const { return header_.HasColumn(names); }
  std::optional<absl::string_view> GetText(ColumnNames names) const;
  // In thousandths.
  std::optional<Amount> GetAmount(ColumnNames names);
  // Seconds, a number with a unit such as 2h, or Slurm's [DAYS-]HH:MM:SS.
  std::optional<Duration> GetDuration(ColumnNames names);
  // Seconds, or an ISO 8601 date and time.
  std::optional<Time> GetTime(ColumnNames names);
  // Sets status() to an error that names the column, its value and the `expected` form.
  void Reject(ColumnNames names, absl::string_view expected);
  const absl::Status& status() const { return status_; }

  std::vector<std::string> fields;

 private:
  // `text` with a decimal point instead of an unambiguous decimal comma.
  std::string NormalizeNumber(ColumnNames names);

  const TableHeader& header_;
  absl::Status status_;
};

// Calls read_row(row) for each remaining row that is not blank or a repeated header.
absl::Status ReadTableRows(LineSource& source, const TableHeader& header,
                           absl::FunctionRef<void(TableRow&)> read_row);

}  // namespace allot::simulator
