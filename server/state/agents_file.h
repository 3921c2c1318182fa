// agents.txt: one v1::StoredAgent on each line. Further state of an agent is a new field there.
#pragma once

#include <allot/master.pb.h>

#include <functional>

#include "server/state/line_file.h"

namespace allot {

// Format 1 was an empty file `had-agents`, which records only that some agent had registered.
class AgentsFile {
 public:
  explicit AgentsFile(const std::string& directory)
      : file_(directory + "/agents.txt", "agents", 2), marker_path_(directory + "/had-agents") {}

  const std::string& path() const { return file_.path(); }
  // Call it first. Fails unless every line is valid.
  absl::Status Load();
  const std::map<std::string, v1::StoredAgent>& agents() const { return agents_; }
  // Whether agents() may lack registered agents, because the directory is from format 1.
  bool is_incomplete() const { return is_incomplete_; }

  // Calls `edit` with the entry of `agent`. An entry left with nothing but its id is removed.
  void Edit(const std::string& agent, const std::function<void(v1::StoredAgent&)>& edit);
  void MarkComplete() { is_incomplete_ = false; }
  absl::Status Flush();

 private:
  LineFile file_;
  std::string marker_path_;
  bool has_marker_ = false;
  bool is_incomplete_ = false;
  std::map<std::string, v1::StoredAgent> agents_;
};

}  // namespace allot
