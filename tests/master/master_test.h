// The fixture for testing a master through its messages.
#pragma once

#include <allot/master.h>
#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "tests/support/actor_test.h"

namespace allot::test {

using Lines = std::vector<std::string>;

// Runs happen only at `allocate`, unless a test starts its own master.
class MasterTest : public ActorTest {
 public:
  MasterTest() { Start(MakeManualOptions()); }

  static MasterOptions MakeManualOptions();
  // Replaces the current master.
  void Start(const MasterOptions& options);

  // Requests from scenario text: an operator's, and a peer's.
  static Parcel<v1::Request> MakeOperatorRequest(const std::string& scenario);
  static Parcel<v1::Request> MakePeerRequest(const std::string& scenario);
  // The rest of a `framework add` line, and of an `agent add` line.
  static Parcel<v1::Request> MakeSubscribe(const std::string& framework);
  static Parcel<v1::Request> MakeRegister(const std::string& agent,
                                          const std::vector<v1::Launch>& tasks = {});
  static Parcel<v1::Request> MakeAccept(OfferId offer, const std::string& task,
                                        const std::string& resources);
  static Parcel<v1::Request> MakeTaskEnded(const std::string& framework, const std::string& task);
  // From the rest of a `restore` line.
  static v1::Launch MakeReportedTask(const std::string& task);

  // The codes of the refusals, such as "UNKNOWN FORBIDDEN"; empty if all was applied.
  static std::string FormatErrorCodes(const v1::Reply& reply);
  std::string SendAndGetErrorCodes(const Probe& sender, const Parcel<v1::Request>& request);
  void Apply(const std::string& scenario);
  // A new peer, whose `joined` has been read.
  Probe Join(const Parcel<v1::Request>& request);
  void Crash(const caf::actor& actor);

  // Empties the inbox of updates, and returns them as lines such as "launch f t n".
  static Lines TakeUpdateLines(const Probe& peer);
  // Allocates, and takes the scheduler's offers.
  std::vector<OfferId> AllocateOffers(const Probe& scheduler);
  // Allocates, and launches the task on the first offer.
  void LaunchTask(const Probe& scheduler, const std::string& task, const std::string& resources);
  // After an audit.
  v1::Report Describe();
  std::string GetAllocatedResources();
  v1::Metrics QueryMetrics();

  Master master;
  Probe admin = SpawnProbe();
};

// A master with the agent n, and the scheduler of the framework f.
class FacadeTest : public MasterTest {
 public:
  // Runs task t of f on n, and returns it as the agent got it.
  v1::Launch RunTask() {
    LaunchTask(owner, "t", "cpus:1");
    v1::Launch launch = agent.inbox->updates.back()->launches(0);
    TakeUpdateLines(owner);
    TakeUpdateLines(agent);
    return launch;
  }

  Probe agent = Join(MakeRegister("n resources=cpus:4"));
  Probe owner = Join(MakeSubscribe("f roles=r user=ann group=eng"));
};

}  // namespace allot::test
