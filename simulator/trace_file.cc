// Finds the first record or the header of a trace file, which tells its format.
#include "base/status.h"
#include "simulator/trace_formats.h"

namespace allot::simulator {

absl::Status ReadTraceFile(const std::string& path, TraceBuilder& builder) {
  constexpr size_t kMaxPreambleLines = 1000;
  LineSource source(path);
  SwfReader swf(builder);
  while (const std::optional<absl::string_view> line = source.ReadLine()) {
    if (SwfReader::IsRecord(*line)) return swf.ReadRecords(*line, source);
    swf.ReadComment(*line);
    for (const char delimiter : {',', '|', ';', '\t'}) {
      const TableHeader header(*line, delimiter);
      if (const RowReader read_row = FindRowReader(header)) {
        return ReadTableRows(source, header, [&](TableRow& row) { read_row(row, builder); });
      }
    }
    if (source.line_number() == kMaxPreambleLines) break;
  }
  ALLOT_RETURN_IF_ERROR(source.status());
  return InvalidArgumentError(
      path,
      ": found no SWF record, and no header row with a column submit and either runtime, "
      "elapsed, or start and end");
}

}  // namespace allot::simulator
