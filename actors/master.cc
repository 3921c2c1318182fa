// The facade's actor shell.
#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_cat.h>
#include <allot/allocator_actor.h>
#include <allot/limits.h>
#include <allot/master.h>

#include <caf/actor_system.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/send.hpp>
#include <set>

#include "actors/batch_messages.h"
#include "actors/facade/facade.h"
#include "actors/state_store.h"
#include "base/status.h"

namespace allot {
namespace {

class FacadeActor : public caf::event_based_actor {
 public:
  FacadeActor(caf::actor_config& config, const MasterOptions& options)
      : caf::event_based_actor(config), facade_(options), start_(clock().now()) {}

  const char* name() const override { return "allot.facade"; }

  caf::behavior make_behavior() override {
    InstallHandlers(*this);
    set_down_handler([this](const caf::down_msg& down) { OnDown(down); });
    return {
        [this](const Parcel<v1::Request>& request) { OnRequest(request); },
        [this](const Parcel<v1::Updates>& updates) {
          if (current_sender() == allocator_)
            Dispatch([&] { facade_.OnAllocatorUpdates(updates); });
        },
        [this](const BatchResult& result) {
          Dispatch([&] {
            for (const auto& updates : result.updates) facade_.OnAllocatorUpdates(updates);
            facade_.OnAllocatorReply(result.reply);
          });
        },
        [this](caf::tick_atom) {
          Dispatch([&] {
            pending_timers_.erase(pending_timers_.begin(), pending_timers_.upper_bound(now_));
          });
        },
        [this](AttachStoreAtom, const caf::actor& store) {
          if (state_store_) return false;
          state_store_ = store;
          Dispatch([&] { facade_.OnStateStoreAttached(); });
          return true;
        },
        [this](DetachStoreAtom, const caf::actor& store) {
          if (state_store_ != store) return;
          state_store_ = nullptr;
          Dispatch([&] { facade_.OnStateStoreDetached(); });
        },
        // The first message, from SpawnMaster().
        [this](const caf::actor& allocator) {
          if (allocator_) return;
          allocator_ = allocator;
          monitor(allocator_);
        },
    };
  }

  void on_exit() override {
    SendAll(facade_.FailAllPending(absl::InternalError(shutdown_reason_)));
    allocator_ = state_store_ = nullptr;
    peers_.clear();
  }

 private:
  void OnRequest(const Parcel<v1::Request>& request) {
    const auto sender = caf::actor_cast<caf::actor>(current_sender());
    const facade::PeerId peer = sender ? sender.id() : facade::kInvalidPeerId;
    if (sender && !request->as_operator() && peers_.try_emplace(peer, sender).second) {
      monitor(sender);
    }
    promises_.emplace(++last_reply_id_, make_response_promise());
    Dispatch([&] { facade_.OnRequest(peer, last_reply_id_, request); });
  }

  void OnDown(const caf::down_msg& down) {
    if (down.source == allocator_) {
      shutdown_reason_ = absl::StrCat("the allocator has ended: ", system().render(down.reason));
      quit(down.reason);
    } else if (peers_.erase(down.source.id()) > 0) {
      Dispatch([&] { facade_.OnPeerDisconnected(down.source.id()); });
    }
  }

  // Calls `handler` at the current time, and sends the resulting messages.
  template <class Handler>
  void Dispatch(const Handler& handler) {
    now_ = std::chrono::floor<Time>(clock().now() - start_);
    facade_.AdvanceTo(now_);
    handler();
    SendAll(facade_.TakeOutboundMessages());
    if (const Time deadline = facade_.GetNextDeadline(); deadline != kNever)
      ScheduleTimer(deadline);
  }

  void SendAll(facade::OutboundMessages messages) {
    if (messages.batch) send(allocator_, BatchRequest{std::move(*messages.batch)});
    if (!messages.state_changes.empty()) SaveState({std::move(messages.state_changes)});
    for (facade::PeerMessage& message : messages.peer_messages) {
      if (const caf::actor* peer = facade::FindOrNull(peers_, message.peer)) {
        send(*peer, std::move(message.updates));
      }
    }
    for (auto& [id, reply] : messages.replies) {
      promises_.extract(id).mapped().deliver(std::move(reply));
    }
  }

  void SaveState(StateWrite write) {
    const auto finish = [this, store = state_store_.address()](const absl::Status& status) {
      if (store == state_store_.address()) Dispatch([&] { facade_.OnStateSaved(status); });
    };
    request(state_store_, caf::infinite, std::move(write))
        .then([finish](const StateWriteResult& result) { finish(result.status); },
              [finish](const caf::error&) {
                finish(absl::InternalError("the state store has terminated"));
              });
  }

  void ScheduleTimer(Time deadline) {
    // The clock's nanoseconds cannot represent the longest timeouts.
    const Time due = std::min<Time>(deadline, now_ + std::chrono::hours(1));
    if (!pending_timers_.empty() && *pending_timers_.begin() <= due) return;
    pending_timers_.insert(due);
    scheduled_send(this, start_ + due, caf::tick_atom::value);
  }

  facade::Facade facade_;
  caf::actor allocator_;
  caf::actor state_store_;
  absl::flat_hash_map<facade::PeerId, caf::actor> peers_;
  absl::flat_hash_map<facade::ReplyId, caf::response_promise> promises_;
  facade::ReplyId last_reply_id_ = 0;
  caf::actor_clock::time_point start_;
  Time now_{0};
  std::set<Time> pending_timers_;  // CAF cannot cancel one
  std::string shutdown_reason_ = "the master has ended";
};

absl::Status CheckTimeouts(const MasterOptions& options) {
  struct Timeout {
    const char* name;
    Duration value;
    Duration minimum;
  };
  for (const Timeout& timeout : {
           Timeout{"offer_timeout", options.offer_timeout.value_or(Duration(1)), Duration(1)},
           Timeout{"agent_reregister_timeout", options.agent_reregister_timeout, {}},
           Timeout{"failover_timeout", options.failover_timeout, {}},
           Timeout{"eviction_grace", options.eviction_grace, {}},
       }) {
    if (timeout.value < timeout.minimum || timeout.value > limits::kMaxTime) {
      return absl::InvalidArgumentError(absl::StrCat(
          timeout.name, " must be from ", timeout.minimum.count(), " ms to a thousand years"));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Master> SpawnMaster(caf::actor_system& system, MasterOptions options) {
  ALLOT_RETURN_IF_ERROR(CheckTimeouts(options));
  Master master = {.allocator_options = options.allocator};
  const std::chrono::nanoseconds unix_time = std::chrono::system_clock::now().time_since_epoch();
  if (options.allocator.first_offer_id == 1) options.allocator.first_offer_id = unix_time.count();
  if (!options.start_unix_time) options.start_unix_time = std::chrono::floor<Duration>(unix_time);
  options.allocator.report_task_lifecycle = true;
  master.facade = system.spawn<FacadeActor>(options);
  master.metrics = SpawnMetrics(system);
  absl::StatusOr<caf::actor> allocator =
      SpawnAllocator(system, options, master.facade, master.metrics);
  if (!allocator.ok()) return allocator.status();
  master.allocator = *std::move(allocator);
  caf::anon_send(master.facade, master.allocator);
  return master;
}

}  // namespace allot
