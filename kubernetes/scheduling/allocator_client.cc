#include "kubernetes/scheduling/allocator_client.h"

#include <allot/allocator_actor.h>
#include <allot/master.h>
#include <allot/translate.h>
#include <glog/logging.h>

#include <caf/actor_system.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/scoped_actor.hpp>

#include "kubernetes/api/clock.h"
#include "kubernetes/translation/explanation.h"

namespace allot::kubernetes {
namespace {

// Bounds the memory of a request, when a whole cluster is submitted.
constexpr int kMaxEventsPerRequest = 512;

bool IsQuery(const v1::Event& event) {
  return event.has_describe() || event.has_explain() || event.has_list_agents() ||
         event.has_list_tasks() || event.has_list_inverse_offers() || event.has_audit();
}

Parcel<v1::Reply> RefuseRequest(const v1::Request& request, const absl::Status& status) {
  Parcel<v1::Reply> reply;
  reply.edit().set_request(request.id());
  for (int index = 0; index < request.events_size(); ++index) {
    AddRefusal(index, status, reply.edit());
  }
  return reply;
}

Parcel<v1::Reply> FormatExplanations(const v1::Reply& original) {
  Parcel<v1::Reply> reply(original);
  for (v1::Answer& answer : *reply.edit().mutable_answers()) {
    if (answer.has_explanation()) FormatByteAmounts(*answer.mutable_explanation());
  }
  return reply;
}

// Stands in for a master's facade and its metrics actor. A message of two actors replaces the
// allocator and the metrics actor that it forwards to.
class ReadOnlyProxy final : public caf::event_based_actor {
 public:
  using caf::event_based_actor::event_based_actor;

  caf::behavior make_behavior() override {
    InstallHandlers(*this);
    return {[this](const caf::actor& allocator, const caf::actor& metrics) {
              // After the queries that were forwarded to it.
              if (allocator_) send_exit(allocator_, caf::exit_reason::user_shutdown);
              allocator_ = allocator;
              metrics_ = metrics;
            },
            [this](const Parcel<v1::MetricsQuery>& query) { return delegate(metrics_, query); },
            [this](const Parcel<v1::Request>& query) { Forward(query); }};
  }

  void on_exit() override { allocator_ = metrics_ = nullptr; }

 private:
  void Forward(const Parcel<v1::Request>& query) {
    caf::response_promise promise = make_response_promise();
    if (!std::ranges::all_of(query->events(), IsQuery)) {
      return promise.deliver(RefuseRequest(
          *query, absl::PermissionDeniedError("allot kubernetes answers only queries: edit "
                                              "policy.scn in the ConfigMap allot instead")));
    }
    request(allocator_, caf::infinite, query)
        .then(
            [promise](const Parcel<v1::Reply>& reply) mutable {
              promise.deliver(FormatExplanations(*reply));
            },
            [promise, query](const caf::error&) mutable {
              promise.deliver(RefuseRequest(
                  *query, absl::ResourceExhaustedError("the allocator is restarting")));
            });
  }

  caf::actor allocator_;
  caf::actor metrics_;
};

}  // namespace

struct AllocatorClient::State {
  explicit State(caf::actor_system& system) : self(system), proxy(system.spawn<ReadOnlyProxy>()) {}

  caf::scoped_actor self;  // the allocator's subscriber
  caf::actor proxy;
  caf::actor allocator;
  Parcel<v1::Request> batch;
  std::vector<RefusalHandler> handlers;  // of `batch`, by event
  std::vector<std::pair<RefusalHandler, v1::Refusal>> refusals;
  std::vector<Parcel<v1::Updates>> updates;
  Clock::time_point clock_time;
  absl::Time wall_time;
  uint64_t event_count = 0;
};

AllocatorClient::AllocatorClient(caf::actor_system& system)
    : state_(std::make_unique<State>(system)) {
  Reset(Options());
}

AllocatorClient::~AllocatorClient() {
  state_->self->send_exit(state_->proxy, caf::exit_reason::user_shutdown);
}

Master AllocatorClient::GetReadOnlyMaster() const {
  return {.facade = state_->proxy, .allocator = state_->proxy, .metrics = state_->proxy};
}

void AllocatorClient::Reset(const Options& options) {
  State& state = *state_;
  caf::actor_system& system = state.self->home_system();
  const caf::actor metrics = SpawnMetrics(system);
  const absl::StatusOr<caf::actor> allocator =
      SpawnAllocator(system, {.allocator = options, .automatic_runs = false},
                     caf::actor_cast<caf::actor>(state.self), metrics);
  CHECK(allocator.ok()) << allocator.status();
  state.allocator = *allocator;
  state.self->send(state.proxy, state.allocator, metrics);
  state.batch = {};
  state.handlers.clear();
  state.refusals.clear();
  state.updates.clear();
  state.clock_time = Clock::now();
  state.wall_time = absl::Now();
}

Parcel<v1::Reply> AllocatorClient::Call(Parcel<v1::Request> request) {
  caf::scoped_actor& self = state_->self;
  std::optional<Parcel<v1::Reply>> result;
  self->request(state_->allocator, caf::infinite, std::move(request))
      .receive([&](const Parcel<v1::Reply>& reply) { result = reply; },
               [](const caf::error&) { LOG(FATAL) << "The allocator actor has ended"; });
  // A request's Updates precede its Reply.
  for (bool is_drained = false; !is_drained;) {
    self->receive([&](const Parcel<v1::Updates>& updates) { state_->updates.push_back(updates); },
                  caf::after(std::chrono::seconds(0)) >> [&] { is_drained = true; });
  }
  return *result;
}

v1::Event& AllocatorClient::AddEvent(RefusalHandler on_refusal) {
  ++state_->event_count;
  return AppendEvent(std::move(on_refusal));
}

v1::Event& AllocatorClient::AppendEvent(RefusalHandler on_refusal) {
  if (state_->batch->events_size() >= kMaxEventsPerRequest) SendBatch();
  state_->handlers.push_back(std::move(on_refusal));
  return *state_->batch.edit().add_events();
}

void AllocatorClient::SendBatch() {
  const Parcel<v1::Reply> reply = Call(std::exchange(state_->batch, {}));
  for (const v1::Refusal& refusal : reply->refusals()) {
    state_->refusals.emplace_back(std::move(state_->handlers.at(refusal.event())), refusal);
  }
  state_->handlers.clear();
}

void AllocatorClient::Commit() {
  if (!state_->handlers.empty()) SendBatch();
  for (const auto& [handler, refusal] : std::exchange(state_->refusals, {})) {
    if (handler) {
      handler(refusal);
    } else {
      LOG(ERROR) << "The allocator refused an event: " << refusal.reason();
    }
  }
}

void AllocatorClient::RunAllocation() {
  AdvanceClock();
  AppendEvent().mutable_allocate();
  Commit();
}

std::vector<Parcel<v1::Updates>> AllocatorClient::TakeUpdates() {
  return std::exchange(state_->updates, {});
}

absl::StatusOr<v1::Explanation> AllocatorClient::Explain(const std::string& framework,
                                                         const std::string& task) {
  Parcel<v1::Request> request;
  v1::Explain& explain = *request.edit().add_events()->mutable_explain();
  explain.set_framework(framework);
  explain.set_task(task);
  const Parcel<v1::Reply> reply = Call(std::move(request));
  if (!reply->refusals().empty()) return ToStatus(reply->refusals(0));
  return reply->answers(0).explanation();
}

void AllocatorClient::AdvanceClock() {
  const auto step = std::chrono::floor<Duration>(Clock::now() - state_->clock_time);
  state_->clock_time += step;
  state_->wall_time += absl::FromChrono(step);
  AppendEvent().mutable_advance()->set_seconds(ToSeconds(step));
}

absl::Time AllocatorClient::GetWallTime() const { return state_->wall_time; }
uint64_t AllocatorClient::event_count() const { return state_->event_count; }

}  // namespace allot::kubernetes
