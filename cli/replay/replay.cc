// `allot replay`: the actor that sends a scenario to an allocator actor.
#include <allot/allocator_actor.h>

#include <caf/actor_system.hpp>
#include <caf/event_based_actor.hpp>
#include <cstdio>
#include <cstdlib>

#include "cli/commands.h"
#include "cli/replay/malloc_tuning.h"
#include "cli/replay/scenario_runner.h"

namespace allot::cli {
namespace {

// Skips destructors: the kernel frees a large cluster's memory much faster.
[[noreturn]] void Exit(int status) {
  std::fflush(nullptr);
  std::_Exit(status);
}

[[noreturn]] void Fail(absl::string_view message) {
  std::fprintf(stderr, "allot: %s\n", std::string(message).c_str());
  Exit(kBadInput);
}

// An event-based actor, so that no thread blocks while it waits for a reply.
class ReplayActor final : public caf::event_based_actor {
 public:
  ReplayActor(caf::actor_config& config, std::unique_ptr<LineReader> reader,
              const ReplayFlags& flags)
      : caf::event_based_actor(config),
        runner_(std::move(reader), flags,
                [this](Parcel<v1::Request> request) { Send(std::move(request)); }) {}

  const char* name() const override { return "allot.replay"; }

  caf::behavior make_behavior() override {
    InstallHandlers(*this);
    set_down_handler([this](const caf::down_msg& down) {
      Fail("the allocator ended: " + system().render(down.reason));
    });
    Resume();
    return {
        [this](const Parcel<v1::Updates>& updates) { runner_.session().Receive(updates); },
        [this](const Parcel<v1::Reply>& reply) {
          runner_.session().Receive(*reply);
          Resume();
        },
    };
  }

  void on_exit() override { Fail("the replay ended early"); }

 private:
  void Resume() {
    if (const std::optional<int> status = runner_.Resume()) Exit(*status);
  }

  void Send(Parcel<v1::Request> request) {
    if (!allocator_) {
      absl::StatusOr<caf::actor> spawned =
          SpawnAllocator(system(), {.allocator = runner_.options(), .automatic_runs = false}, this);
      if (!spawned.ok()) Fail(spawned.status().message());
      allocator_ = *std::move(spawned);
      monitor(allocator_);
    }
    send(allocator_, std::move(request));
  }

  ScenarioRunner runner_;
  caf::actor allocator_;
};

}  // namespace

int Run(const ReplayFlags& flags) {
  absl::StatusOr<std::unique_ptr<LineReader>> reader = LineReader::Open(flags.file);
  if (!reader.ok()) Fail(reader.status().message());
  TuneMalloc();
  SystemConfig config;
  config.set("scheduler.max-threads", 2);  // one for each actor
  caf::actor_system system(config);
  const caf::actor replay = system.spawn<ReplayActor>(*std::move(reader), flags);
  system.await_all_actors_done();
  return kBadInput;
}

}  // namespace allot::cli
