#include "jobs/master/machine.h"

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <allot/translate.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "base/status.h"

namespace allot::jobs {
namespace {

size_t CountNvidiaGpus() {
  // NOLINTNEXTLINE(bugprone-command-processor,cert-env33-c): the command is a constant
  FILE* output = popen("timeout 30 nvidia-smi -L 2>/dev/null", "re");
  if (output == nullptr) return 0;
  size_t count = 0;
  std::array<char, 1024> line{};
  while (fgets(line.data(), line.size(), output) != nullptr) {
    if (absl::StartsWith(line.data(), "GPU ")) ++count;
  }
  pclose(output);
  return count;
}

int64_t CountCpus() {
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus)
                                                       : sysconf(_SC_NPROCESSORS_ONLN);
}

}  // namespace

absl::StatusOr<Machine> DetectMachine(const std::string& overrides) {
  const absl::StatusOr<ResourceMessages> resources = ResourcesFromText(overrides);
  if (!resources.ok()) return InvalidArgumentError("--resources: ", resources.status().message());
  Machine machine;
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (visible != nullptr && !absl::StartsWith(visible, "-")) {  // -1 hides all
    machine.visible_gpus = absl::StrSplit(visible, ',', absl::SkipEmpty());
  }
  const size_t gpu_count = visible != nullptr ? machine.visible_gpus.size() : CountNvidiaGpus();
  const int64_t memory_mib = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >> 20;
  ALLOT_ASSIGN_OR_RETURN(detected, ResourcesFromText(absl::StrCat(
                                       "cpus:", CountCpus(), ";mem:", memory_mib,
                                       gpu_count > 0 ? absl::StrCat(";gpus:", gpu_count) : "",
                                       ";ports:[31000-32000]")));
  v1::AddAgent& agent = machine.agent;
  agent.set_agent(kLocalAgentId);
  *agent.mutable_resources() = *resources;
  for (const v1::Resource& resource : detected) {
    const auto has_name = [&](const v1::Resource& other) {
      return other.name() == resource.name();
    };
    if (std::none_of(resources->begin(), resources->end(), has_name)) {
      *agent.add_resources() = resource;
    }
  }
  std::array<char, HOST_NAME_MAX + 1> hostname{};
  if (gethostname(hostname.data(), HOST_NAME_MAX) == 0) agent.set_hostname(hostname.data());
  agent.add_taints()->set_key(kJobsTaint);
  return machine;
}

void AddResourceVariables(const Machine& machine, const v1::Task& task, Command& command) {
  std::vector<std::string> gpus;
  for (const v1::DeviceAssignment& devices : task.devices()) {
    if (devices.name() != "gpus") continue;
    for (const uint32_t index : devices.indexes()) {
      gpus.push_back(index < machine.visible_gpus.size() ? machine.visible_gpus[index]
                                                         : absl::StrCat(index));
    }
  }
  command.add_environment("CUDA_VISIBLE_DEVICES=" + absl::StrJoin(gpus, ","));
  // One order for all jobs, so that an index means the same device to each.
  command.add_environment("CUDA_DEVICE_ORDER=PCI_BUS_ID");
  std::vector<uint64_t> ports;
  for (const v1::Resource& resource : task.resources()) {
    if (resource.name() != "ports") continue;
    for (const auto& range : resource.ranges().range()) {
      const uint64_t last = std::min<uint64_t>(range.end(), UINT16_MAX);
      for (uint64_t port = range.begin(); port <= last; ++port) ports.push_back(port);
    }
  }
  command.add_environment("ALLOT_PORTS=" + absl::StrJoin(ports, ","));
}

}  // namespace allot::jobs
