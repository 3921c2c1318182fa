// A job trace, independent of its file format. docs/simulate.md describes the formats.
#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>
#include <allot/events.h>

#include <optional>
#include <string>
#include <vector>

namespace allot::simulator {

struct JobShape {
  Quantities size;  // of the whole job
  uint32_t node_count = 1;
  std::vector<std::string> gpu_models;  // the allowed values of the attribute "model", if any
};

struct JobOwner {
  std::string user;
  std::string account;
};

struct Job {
  std::string id;
  Time submit_time{0};
  Duration runtime{0};
  std::optional<Duration> time_limit;
  std::optional<Duration> recorded_wait;
  int32_t priority = 0;
  uint32_t shape_index = 0;
  uint32_t owner_index = 0;
};

struct TraceAgent {
  std::string id;
  Quantities size;
  Attributes attributes;
};

struct Trace {
  std::vector<Job> jobs;  // by submit time, which starts at 0
  std::vector<JobShape> shapes;
  std::vector<JobOwner> owners;
  std::vector<TraceAgent> agents;  // empty if the trace does not describe its cluster
  absl::btree_map<std::string, size_t> skipped_counts;  // by reason
};

// Collects the records of one or more files.
class TraceBuilder {
 public:
  // Skips a job without a run time or a size. Truncates its run time to its time limit.
  void AddJob(Job job, JobShape shape, const JobOwner& owner);
  void AddAgent(TraceAgent agent) { trace_.agents.push_back(std::move(agent)); }
  // The size of the cluster, for a trace that lists no agents.
  void SetPoolSize(Quantities size) { pool_size_ = std::move(size); }
  void SkipRecord(const std::string& reason) { ++trace_.skipped_counts[reason]; }

  // Without agents, it adds one of the pool size, or else of the peak recorded usage. Fails if
  // there is no job.
  absl::StatusOr<Trace> Build() &&;

 private:
  // Empty if no job has a recorded wait.
  Quantities ComputePeakUsage() const;

  Trace trace_;
  Quantities pool_size_;
  absl::flat_hash_map<std::string, uint32_t> shape_indexes_;
  absl::flat_hash_map<std::pair<std::string, std::string>, uint32_t> owner_indexes_;
};

// Reads a file in any supported format, gzipped or not. An error starts with "PATH:LINE: ".
absl::Status ReadTraceFile(const std::string& path, TraceBuilder& builder);
// Reads a master's finished tasks. A task's role is its job's account.
absl::Status ReadHistory(const std::string& state_directory, TraceBuilder& builder);

}  // namespace allot::simulator
