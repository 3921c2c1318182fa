#include <allot/master.h>
#include <allot/state_directory.h>
#include <allot/translate.h>
#include <glog/logging.h>

#include <caf/actor_system.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/scoped_actor.hpp>
#include <caf/send.hpp>
#include <csignal>

#include "actors/state_store.h"
#include "base/status.h"
#include "server/files.h"
#include "server/master_client.h"
#include "server/state/settings_file.h"
#include "server/state/startup_request.h"

namespace allot {
namespace {

// Makes a write past RLIMIT_FSIZE fail with EFBIG on this thread, instead of killing the process.
void BlockFileSizeSignal() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

class StateStore final : public StateDirectory {
 public:
  StateStore(caf::actor facade, const std::string& directory)
      : facade_(std::move(facade)), settings_(directory), agents_(directory) {}
  StateStore(const StateStore&) = delete;
  StateStore& operator=(const StateStore&) = delete;

  ~StateStore() override {
    if (!writer_) return;
    caf::anon_send(facade_, DetachStoreAtom::value, writer_);
    caf::anon_send_exit(writer_, caf::exit_reason::user_shutdown);
    caf::scoped_actor(writer_.home_system())->wait_for(writer_);
  }

  // Loads the directory, if there is one, and makes the master save to it.
  absl::StatusOr<StartupRequest> Open(const StateOptions& options) {
    if (options.directory.empty()) return BuildStartupRequest(options, {}, "", agents_);
    ALLOT_RETURN_IF_ERROR(Lock(options.directory));
    ALLOT_ASSIGN_OR_RETURN(settings, settings_.Load());
    ALLOT_RETURN_IF_ERROR(agents_.Load());
    StartupRequest startup = BuildStartupRequest(options, settings, settings_.path(), agents_);
    ALLOT_RETURN_IF_ERROR(Attach());
    return startup;
  }

 private:
  absl::Status Lock(const std::string& directory) {
    ALLOT_RETURN_IF_ERROR(CreateDirectories(directory));
    absl::StatusOr<UniqueFd> lock = LockFile(directory + "/lock");
    if (absl::IsAlreadyExists(lock.status())) {
      return AlreadyExistsError("the state directory ", directory, " is in use by another master");
    }
    ALLOT_RETURN_IF_ERROR(lock.status());
    lock_ = *std::move(lock);
    return absl::OkStatus();
  }

  absl::Status Attach() {
    // The actor has its own thread, because it waits for the disk.
    writer_ = facade_.home_system().spawn<caf::detached>(
        [this](caf::event_based_actor* self) -> caf::behavior {
          InstallHandlers(*self);
          BlockFileSizeSignal();
          return {[this](const StateWrite& write) { return StateWriteResult{Save(write)}; }};
        });
    absl::Status status = absl::UnavailableError("the master has ended");
    const caf::scoped_actor self(facade_.home_system());
    self->request(facade_, caf::infinite, AttachStoreAtom::value, writer_)
        .receive(
            [&](bool is_attached) {
              status = is_attached ? absl::OkStatus()
                                   : AlreadyExistsError("the master already has a state directory");
            },
            [](const caf::error&) {});
    return status;
  }

  absl::Status Save(const StateWrite& write) {
    for (const StateChange& change : write.changes) Apply(change);
    absl::Status status = settings_.Flush();
    status.Update(agents_.Flush());
    LOG_IF(ERROR, !status.ok()) << status.message();
    return status;
  }

  void Apply(const StateChange& change) {
    const v1::Event& event = change.event;
    if (change.type == StateChange::Type::kRejoinEnded) {
      agents_.MarkComplete();
    } else if (change.type != StateChange::Type::kSetting) {
      agents_.Edit(change.agent, [&](v1::StoredAgent& agent) {
        agent.set_registered(change.type == StateChange::Type::kAgentRegistered);
      });
    } else if (event.has_set_agent_active()) {
      agents_.Edit(event.set_agent_active().agent(), [&](v1::StoredAgent& agent) {
        agent.set_active(event.set_agent_active().active());
      });
    } else if (event.has_remove_agent()) {
      agents_.Edit(event.remove_agent().agent(), &v1::StoredAgent::Clear);
      settings_.EraseAgent(event.remove_agent().agent());
    } else {
      settings_.Set(event);
    }
  }

  caf::actor facade_;
  UniqueFd lock_;
  // Once `writer_` is spawned, only it uses these two.
  SettingsFile settings_;
  AgentsFile agents_;
  caf::actor writer_;
};

absl::Status CheckScenarioOptions(const Master& master, const StateOptions& options) {
  if (!options.scenario.options) return absl::OkStatus();
  Options expected = *options.scenario.options;
  expected.first_offer_id = master.allocator_options.first_offer_id;  // no `set` key changes it
  if (expected == master.allocator_options) return absl::OkStatus();
  return FailedPreconditionError(options.scenario_name,
                                 ": its set lines cannot change a running master; pass "
                                 "Scenario::options to SpawnMaster() as MasterOptions::allocator");
}

}  // namespace

absl::StatusOr<std::unique_ptr<StateDirectory>> RestoreMaster(const Master& master,
                                                              const StateOptions& options) {
  ALLOT_RETURN_IF_ERROR(CheckScenarioOptions(master, options));
  auto store = std::make_unique<StateStore>(master.facade, options.directory);
  ALLOT_ASSIGN_OR_RETURN(startup, store->Open(options));
  ALLOT_ASSIGN_OR_RETURN(reply, MasterClient(master).Administer(startup.request));
  if (reply->refusals().empty()) return store;
  const v1::Refusal& refusal = reply->refusals(0);
  return InvalidArgumentError(startup.locations.at(refusal.event()), ": ", refusal.reason());
}

}  // namespace allot
