#include "server/master_client.h"

#include <absl/container/flat_hash_set.h>
#include <allot/master.h>
#include <allot/translate.h>

#include <caf/actor_system.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/scoped_actor.hpp>
#include <caf/send.hpp>
#include <mutex>

#include "base/status.h"

namespace allot {

// Sends close_atom to its subscribers when the facade terminates. A CAF monitor for each peer would
// leak unless it is removed, and removing one takes time linear in the number of peers.
class TerminationNotifier {
 public:
  void Subscribe(const caf::actor& subscriber) {
    const std::lock_guard lock(mutex_);
    subscribers_.insert(subscriber);
    if (is_terminated_) caf::anon_send(subscriber, caf::close_atom::value);
  }

  void Unsubscribe(const caf::actor& subscriber) {
    const std::lock_guard lock(mutex_);
    subscribers_.erase(subscriber);
  }

  void NotifyAll() {
    const std::lock_guard lock(mutex_);
    is_terminated_ = true;
    for (const caf::actor& actor : subscribers_) caf::anon_send(actor, caf::close_atom::value);
  }

 private:
  std::mutex mutex_;
  absl::flat_hash_set<caf::actor, std::hash<caf::actor>> subscribers_;
  bool is_terminated_ = false;
};

namespace {

caf::behavior MakeForwardingBehavior(caf::event_based_actor* self,
                                     const std::weak_ptr<PeerSink>& weak_sink) {
  InstallHandlers(*self);
  const auto deliver = [weak_sink](const auto& parcel) {
    if (const auto sink = weak_sink.lock()) sink->Deliver(parcel);
  };
  return {[deliver](const Parcel<v1::Updates>& updates) { deliver(updates); },
          [deliver](const Parcel<v1::Reply>& reply) { deliver(reply); },
          [weak_sink](caf::close_atom) {
            if (const auto sink = weak_sink.lock()) sink->OnMasterTerminated();
          }};
}

class ForwardingActor final : public PeerActor {
 public:
  ForwardingActor(caf::actor facade, std::shared_ptr<TerminationNotifier> notifier,
                  std::weak_ptr<PeerSink> sink)
      : facade_(std::move(facade)),
        notifier_(std::move(notifier)),
        actor_(facade_.home_system().spawn(MakeForwardingBehavior, std::move(sink))) {
    notifier_->Subscribe(actor_);
  }

  ~ForwardingActor() override {
    notifier_->Unsubscribe(actor_);
    caf::anon_send_exit(actor_, caf::exit_reason::user_shutdown);
  }

  // Sends with `actor_` as the sender, bypassing its mailbox.
  void Send(Parcel<v1::Request> request) override {
    caf::send_as(actor_, facade_, std::move(request));
  }

 private:
  caf::actor facade_;
  std::shared_ptr<TerminationNotifier> notifier_;
  caf::actor actor_;
};

template <class Response, class Request>
absl::StatusOr<Parcel<Response>> CallActor(const caf::actor& receiver, Parcel<Request> request,
                                           std::optional<MasterClient::Deadline> deadline) {
  std::chrono::milliseconds timeout = limits::kMaxMasterCallTime;
  if (deadline) {
    timeout =
        std::chrono::ceil<std::chrono::milliseconds>(*deadline - std::chrono::steady_clock::now());
  }
  absl::StatusOr<Parcel<Response>> result =
      absl::DeadlineExceededError("the master did not answer before the deadline");
  if (timeout.count() <= 0) return result;
  const caf::scoped_actor self(receiver.home_system());
  self->request(receiver, timeout, std::move(request))
      .receive([&](const Parcel<Response>& response) { result = response; },
               [&](const caf::error& error) {
                 if (error == caf::sec::request_timeout) return;
                 result = absl::UnavailableError("the master has ended");
               });
  return result;
}

}  // namespace

MasterClient::MasterClient(const Master& master)
    : master_(std::make_shared<Master>(master)),
      notifier_(std::make_shared<TerminationNotifier>()) {
  master.facade->attach_functor([weak_notifier = std::weak_ptr(notifier_)] {
    if (const auto notifier = weak_notifier.lock()) notifier->NotifyAll();
  });
}

MasterClient MasterClient::WithDeadline(Deadline deadline) const {
  MasterClient client = *this;
  client.deadline_ = deadline;
  return client;
}

std::unique_ptr<PeerActor> MasterClient::SpawnPeer(std::weak_ptr<PeerSink> sink) const {
  return std::make_unique<ForwardingActor>(master_->facade, notifier_, std::move(sink));
}

absl::StatusOr<Parcel<v1::Reply>> MasterClient::Administer(Parcel<v1::Request> request) const {
  request.edit().set_as_operator(true);
  return CallActor<v1::Reply>(master_->facade, std::move(request), deadline_);
}

absl::StatusOr<v1::Answer> MasterClient::Query(const v1::Event& event) const {
  Parcel<v1::Request> request;
  *request.edit().add_events() = event;
  ALLOT_ASSIGN_OR_RETURN(reply, Administer(std::move(request)));
  if (!reply->refusals().empty()) return ToStatus(reply->refusals(0));
  return reply->answers().empty() ? v1::Answer() : reply->answers(0);
}

absl::StatusOr<Parcel<v1::Metrics>> MasterClient::ReadMetrics(const v1::MetricsQuery& query) const {
  return CallActor<v1::Metrics>(master_->metrics, Parcel(query), deadline_);
}

}  // namespace allot
