// Jobs and history for a master: see docs/jobs.md.
#pragma once

#include <absl/status/statusor.h>
#include <allot/master.h>

#include <memory>
#include <string>

namespace allot::jobs {

struct JobServiceOptions {
  std::string state_directory;  // which the master has locked
  std::string master_socket;
  // Without it, the service only keeps history.
  bool has_local_agent = false;
  std::string resources;         // overrides of the detected resources
  std::string launcher_program;  // the path of `allot`
  Duration eviction_grace{0};
};

// Serves until it is destroyed, which leaves running jobs to the next master.
class JobService {
 public:
  virtual ~JobService() = default;
};

// Blocks until the jobs of the previous master are recovered. SIGPIPE must be ignored.
absl::StatusOr<std::unique_ptr<JobService>> StartJobService(const Master& master,
                                                            const JobServiceOptions& options);

}  // namespace allot::jobs
