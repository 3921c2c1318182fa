// The allocator as a state machine: events go in, effects come out.
#pragma once

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>
#include <allot/catalog.h>
#include <allot/events.h>
#include <allot/reports.h>

#include <memory>
#include <optional>
#include <span>

namespace allot {

// It has no threads, I/O or clock, and shares nothing with other allocators. Use it, and the
// Resources from its catalog, from one thread at a time.
//
// An event is applied whole, or refused with no change at all:
//   kNotFound             an unknown agent, framework, task, offer or inverse offer
//   kAlreadyExists        an id that is in use
//   kInvalidArgument      wrong in any state
//   kFailedPrecondition   wrong in this state
//   kOutOfRange           past one of <allot/limits.h>
// docs/scenarios.md describes each event.
class Allocator {
 public:
  static absl::StatusOr<Allocator> Create(const Options& options = {});
  Allocator(Allocator&& other) noexcept;
  Allocator& operator=(Allocator&& other) noexcept;
  ~Allocator();

  // The source of all Resources that this allocator takes.
  Catalog& catalog();
  const Options& options() const;

  // Moves the clock, never backwards and at most to limits::kMaxTime.
  void AdvanceTo(Time now);
  Time now() const;
  // The next time at which a filter, a wait or a time limit expires.
  std::optional<Time> NextDeadline() const;
  // Whether something since the last run freed resources or added demand. A decline that installs
  // no filter doesn't count, so a loop that obeys this cannot spin.
  bool WantsRun() const;
  void Run();
  // What events and runs have caused since the last call.
  Effects TakeEffects();
  bool HasEffects() const;

  absl::Status AddAgent(AgentSpec agent);
  absl::Status UpdateAgent(absl::string_view id, AgentUpdate update);
  // Adds to the agent's total, and leaves its offers standing.
  absl::Status GrowAgent(absl::string_view id, const Resources& added);
  absl::Status SetAgentActive(absl::string_view id, bool active);
  absl::Status RemoveAgent(absl::string_view id);
  absl::Status SetWhitelist(const std::optional<std::vector<std::string>>& hostnames);
  absl::Status SetMaintenance(absl::string_view agent, std::optional<Unavailability> when);
  absl::Status Operate(absl::string_view agent, std::span<const Step> steps);

  absl::Status AddFramework(const FrameworkSpec& framework, bool active = true);
  absl::Status UpdateFramework(const FrameworkSpec& framework);
  absl::Status SetFrameworkActive(absl::string_view id, bool active);
  absl::Status RemoveFramework(absl::string_view id);
  // No roles means all of them.
  absl::Status Suppress(absl::string_view framework, std::span<const std::string> roles = {});
  absl::Status Revive(absl::string_view framework, std::span<const std::string> roles = {});

  absl::Status SetWeight(absl::string_view role, double weight);
  absl::Status SetQuota(absl::string_view role, const Quota& quota);
  // The role "/" is the whole cluster, and the tenant "*" each one without a limit of its own.
  // Empty limits remove the limit.
  absl::Status SetTenantLimit(absl::string_view role, const TenantId& tenant,
                              const Quantities& limits);

  absl::Status Decline(std::span<const OfferId> offers, Duration refuse = kDefaultRefusal);
  // The offers are of one framework, role and agent.
  absl::Status Accept(std::span<const OfferId> offers, std::span<const Step> steps,
                      Duration refuse = kDefaultRefusal);
  // A hint for a batch of answers: call it for each offer, kPrefetchAhead answers in advance.
  static constexpr size_t kPrefetchAhead = 9;
  void Prefetch(OfferId offer);
  absl::Status AnswerInverseOffer(absl::string_view framework, absl::string_view agent, bool accept,
                                  Duration refuse = kDefaultRefusal);

  absl::Status Ask(const AskSpec& ask);
  absl::Status Restore(const RestoredTask& task);
  absl::Status Resize(absl::string_view framework, absl::string_view task, const Quantities& size,
                      bool force = false);
  absl::Status UpdateTask(absl::string_view framework, absl::string_view task,
                          const TaskUpdate& update);
  // Reports that a victim will not end. It is not evicted again for ten minutes, and the asks that
  // counted on it look for other victims.
  absl::Status RefuseEviction(absl::string_view framework, absl::string_view task);
  // Turns a task that could not start back into an ask, which keeps its submit time.
  absl::Status Requeue(absl::string_view framework, absl::string_view task);
  // Ends a task or withdraws an ask. Either id may be "*".
  absl::Status Finish(absl::string_view framework, absl::string_view task);
  // Adds a task of an earlier allocator to the run-time estimates and the past usage. Neither its
  // framework nor its role has to exist. Record the oldest task first.
  absl::Status RecordFinishedTask(const FinishedTask& task);

  // Why the ask waits or, with no task, why the framework gets no offers: the main cause first.
  // It has no observable side effect.
  absl::StatusOr<std::vector<Reason>> Explain(absl::string_view framework,
                                              absl::string_view task = {});
  // Every role, tenant and framework, each list sorted.
  Report Describe() const;
  // The entries that changed since the last call. The first call returns all.
  Report TakeChanges();
  size_t agent_count() const;
  std::optional<AgentReport> DescribeAgent(absl::string_view id) const;
  // Pages, sorted by id.
  std::vector<AgentReport> ListAgents(absl::string_view after = {}, size_t limit = 1000) const;
  std::vector<TaskReport> ListTasks(const TaskQuery& query = {}) const;
  std::vector<InverseOfferStatus> InverseOfferStatuses() const;
  // Recomputes every total and cache from the agents, offers and tasks, and names the first that
  // differs. It is slow, and meant for tests.
  absl::Status Audit() const;

 private:
  struct Impl;
  explicit Allocator(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace allot
