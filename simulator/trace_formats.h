// The readers of the trace formats. Each adds jobs or agents to a TraceBuilder.
#pragma once

#include "simulator/table_reader.h"
#include "simulator/trace.h"

namespace allot::simulator {

// The Standard Workload Format of the Parallel Workloads Archive.
class SwfReader {
 public:
  explicit SwfReader(TraceBuilder& builder) : builder_(builder) {}

  // Whether `line` is a record: at least 12 numbers, separated by whitespace.
  static bool IsRecord(absl::string_view line);
  // Reads the cluster's size from a comment, and ignores any other line.
  void ReadComment(absl::string_view line);
  // Reads `first_record` and the rest of `source`.
  absl::Status ReadRecords(absl::string_view first_record, LineSource& source);

 private:
  absl::Status ReadRecord(absl::string_view line);

  TraceBuilder& builder_;
  double processor_count_ = 0;  // 0 if unknown
};

using RowReader = void (*)(TableRow&, TraceBuilder&);
// The reader for a table with `header`, or null if it is in no known format.
RowReader FindRowReader(const TableHeader& header);

}  // namespace allot::simulator
