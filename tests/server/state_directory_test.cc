// A master's persistence, as an embedder uses it. tests/serve/test_restart.py covers the command.
#include <allot/grpc_server.h>
#include <allot/master.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <caf/actor_system.hpp>
#include <caf/send.hpp>
#include <filesystem>

#include "server/master_client.h"

namespace allot {
namespace {

class StateDirectoryTest : public testing::Test {
 protected:
  ~StateDirectoryTest() override {
    StopMaster();
    std::filesystem::remove_all(directory_);
  }

  void StopMaster() { caf::anon_send_exit(master_.facade, caf::exit_reason::user_shutdown); }
  void RestartMaster(const MasterOptions& options = {}) {
    StopMaster();
    master_ = SpawnMaster(system_, options).value();
  }
  v1::Reply ApplyInProcess(const std::string& lines) {
    return *MasterClient(master_).Administer(ParseScenario(lines, "test").value().request).value();
  }

  std::string directory_ = testing::TempDir() + "allot-state-" + std::to_string(getpid());
  SystemConfig config_;
  caf::actor_system system_{config_};
  Master master_ = SpawnMaster(system_).value();
};

TEST_F(StateDirectoryTest, SavesInProcessSettingsButNotStartupConfiguration) {
  ApplyInProcess("weight before 2");
  {
    const auto server = StartGrpcServer(master_, {.socket = directory_ + "/socket",
                                                  .state_folder = directory_,
                                                  .scenario = *ParseScenario("weight file 2", "")});
    ASSERT_TRUE(server.ok()) << server.status();
    EXPECT_EQ(ApplyInProcess("weight saved 3").save_error(), "");
  }
  RestartMaster();
  const auto state = RestoreMaster(master_, {.directory = directory_});
  ASSERT_TRUE(state.ok()) << state.status();
  const v1::Report report = ApplyInProcess("show").answers(0).report();
  ASSERT_EQ(report.roles_size(), 1);
  EXPECT_EQ(report.roles(0).role(), "saved");
  EXPECT_EQ(report.roles(0).weight(), 3);
}

TEST_F(StateDirectoryTest, MasterHasOneDirectoryAtATime) {
  auto first = RestoreMaster(master_, {.directory = directory_ + "/a"}).value();
  EXPECT_TRUE(
      absl::IsAlreadyExists(RestoreMaster(master_, {.directory = directory_ + "/b"}).status()));
  first.reset();
  EXPECT_TRUE(RestoreMaster(master_, {.directory = directory_ + "/a"}).ok());
}

TEST_F(StateDirectoryTest, RejectsSetLinesThatTheMasterDoesNotHave) {
  const StateOptions options = {.scenario = *ParseScenario("set interval=7", "")};
  EXPECT_THAT(std::string(RestoreMaster(master_, options).status().message()),
              testing::HasSubstr("MasterOptions::allocator"));
  RestartMaster({{.allocator = *options.scenario.options}});
  EXPECT_TRUE(RestoreMaster(master_, options).ok());
}

}  // namespace
}  // namespace allot
