#include "benchmarks/workloads.h"

#include <allot/translate.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>
#include <thread>

#include "examples/peer.h"

namespace allot::bench {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// What all of a benchmark's schedulers count together.
struct SharedCounters {
  std::atomic<int64_t> joined = 0;
  std::atomic<int64_t> launched = 0;
  std::atomic<int64_t> answered = 0;
  std::atomic<int64_t> regranted = 0;

  std::mutex mutex;
  std::vector<std::optional<Clock::time_point>> freed_at{kAgents};
  std::vector<double> latencies_ms;
};

void WaitForCount(const std::atomic<int64_t>& counter, int64_t value) {
  while (counter < value) std::this_thread::sleep_for(1ms);
}

class Scheduler : public examples::Peer {
 public:
  Scheduler(int index, std::shared_ptr<SharedCounters> counters, bool asks)
      : index_(index), counters_(std::move(counters)), asks_(asks) {}

 protected:
  void Join() override {
    v1::Framework& framework = *Send().mutable_subscribe()->mutable_framework();
    framework.set_id(absl::StrCat("f", index_));
    framework.add_roles()->set_role(RoleOf(index_));
    framework.mutable_roles(0)->set_suppressed(asks_);
  }

  std::string NewTask() { return absl::StrCat(++tasks_); }

  void AcceptWhole(const v1::Offer& offer) {
    v1::Accept& accept = *Send().mutable_accept();
    accept.add_offers(offer.id());
    v1::Step::Launch& launch = *accept.add_steps()->mutable_launch();
    launch.set_task(NewTask());
    *launch.mutable_resources() = offer.resources();
  }

  int index_;
  std::shared_ptr<SharedCounters> counters_;
  bool asks_;
  int64_t tasks_ = 0;
};

// Takes every agent that becomes free, by offers or by asks, and records the latency.
class SaturatingScheduler : public Scheduler {
 public:
  using Scheduler::Scheduler;

  void FinishOldest() {
    if (running_.empty()) {
      ++counters_->regranted;  // nothing to wait for
      return;
    }
    const auto& [task, agent] = running_.front();
    Send().mutable_finish()->set_task(task);
    if (asks_) Ask();
    const std::scoped_lock lock(counters_->mutex);
    counters_->freed_at[agent] = Clock::now();
    running_.pop_front();
  }

 private:
  void OnUpdates(const v1::Updates& updates) override {
    if (updates.joined()) {
      for (int i = 0; asks_ && i < 2 * kAgents / kFrameworks; ++i) Ask();
      ++counters_->joined;
    }
    for (const v1::Offer& offer : updates.offers()) {
      RecordGrantLatency(std::stoi(offer.agent()));
      AcceptWhole(offer);
    }
    for (const v1::Launch& launch : updates.launches()) {
      running_.emplace_back(launch.task().task(), std::stoi(launch.task().agent()));
      RecordGrantLatency(running_.back().second);
      ++counters_->launched;
    }
  }

  void Ask() {
    v1::Ask& ask = *Send().mutable_ask();
    ask.set_task(NewTask());
    *ask.mutable_size() = size_;
  }

  void RecordGrantLatency(int agent) {
    const std::scoped_lock lock(counters_->mutex);
    if (const auto freed = std::exchange(counters_->freed_at[agent], std::nullopt)) {
      counters_->latencies_ms.push_back(std::chrono::duration<double>(Clock::now() - *freed) / 1ms);
      ++counters_->regranted;
    }
  }

  QuantityMessages size_ = QuantitiesFromText(kAgentSize).value();
  std::deque<std::pair<std::string, int>> running_;
};

// Declines each offer with the default filter, or launches a task on it and ends that at once.
class RespondingScheduler : public Scheduler {
 public:
  RespondingScheduler(int index, std::shared_ptr<SharedCounters> counters, bool accepts)
      : Scheduler(index, std::move(counters), /*asks=*/false), accepts_(accepts) {}

 private:
  void OnUpdates(const v1::Updates& updates) override {
    counters_->joined += updates.joined() ? 1 : 0;
    for (const v1::Launch& launch : updates.launches()) {
      Send().mutable_finish()->set_task(launch.task().task());
    }
    if (updates.offers().empty()) return;
    v1::Decline* decline = accepts_ ? nullptr : Send().mutable_decline();
    for (const v1::Offer& offer : updates.offers()) {
      accepts_ ? AcceptWhole(offer) : decline->add_offers(offer.id());
    }
    counters_->answered += updates.offers_size();
  }

  void OnRefusal(const v1::Event& /*event*/, const v1::Refusal& refusal) override {
    // At the end, the master refuses what is still waiting.
    LOG_IF(FATAL, refusal.code() != v1::Refusal::INTERNAL) << refusal.reason();
  }

  bool accepts_;
};

}  // namespace

EndTasks FillCluster(Cluster& cluster, int schedulers, bool asks) {
  const auto counters = std::make_shared<SharedCounters>();
  std::vector<std::pair<caf::actor, SaturatingScheduler*>> peers;
  for (int i = 0; i < schedulers; ++i) {
    auto scheduler = std::make_shared<SaturatingScheduler>(i, counters, asks);
    peers.emplace_back(SpawnPeer(cluster.system, cluster.GetEndpoint(), scheduler),
                       scheduler.get());
  }
  WaitForCount(counters->joined, schedulers);
  cluster.ApplyScenario(IdleFrameworkLines(kFrameworks - schedulers) + AgentLines(kAgents));
  WaitForCount(counters->launched, kAgents);
  std::this_thread::sleep_for(500ms);
  return [counters, peers, request_index = size_t{0}](size_t count) mutable {
    auto next = Clock::now();
    for (size_t i = 0; i < count; ++i) {
      std::this_thread::sleep_until(next += 1ms);
      const auto& [actor, scheduler] = peers[request_index++ * 7 % peers.size()];
      examples::RunInPeerActor(actor, [scheduler] { scheduler->FinishOldest(); });
    }
    WaitForCount(counters->regranted, static_cast<int64_t>(request_index));
    const std::scoped_lock lock(counters->mutex);
    return std::exchange(counters->latencies_ms, {});
  };
}

double ComputePercentile(std::vector<double> values, size_t percent) {
  std::ranges::sort(values);
  return values.at(std::min(values.size() * percent / 100, values.size() - 1));
}

void AnswerOffers(benchmark::State& state, Cluster& cluster, bool accepts) {
  constexpr int kSchedulers = 100;
  const auto counters = std::make_shared<SharedCounters>();
  for (int i = 0; i < kSchedulers; ++i) {
    SpawnPeer(cluster.system, cluster.GetEndpoint(),
              std::make_shared<RespondingScheduler>(i, counters, accepts));
  }
  WaitForCount(counters->joined, kSchedulers);
  cluster.ApplyScenario(IdleFrameworkLines(kFrameworks - kSchedulers) + AgentLines(kAgents));
  int64_t goal = int64_t{2} * kAgents;
  WaitForCount(counters->answered, goal);
  for (auto _ : state) WaitForCount(counters->answered, goal += kAgents);
  state.SetItemsProcessed(state.iterations() * kAgents);
}

}  // namespace allot::bench
