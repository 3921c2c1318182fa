#include "jobs/master/job_service.h"

#include <allot/translate.h>
#include <glog/logging.h>

#include <caf/actor_system.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/scoped_actor.hpp>
#include <caf/send.hpp>
#include <deque>
#include <filesystem>

#include "base/status.h"
#include "jobs/job_limits.h"
#include "jobs/master/job_scheduler.h"
#include "jobs/master/job_socket.h"
#include "jobs/master/reports.h"
#include "jobs/transport.h"
#include "server/master_client.h"

namespace allot::jobs {
struct Callback {
  std::function<void()> function;
};
}  // namespace allot::jobs

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(allot::jobs::Callback)

namespace allot::jobs {
namespace {

// The service's actor. It has its own thread, because it creates and reads files.
class ActorHost final : public Host {
 public:
  explicit ActorHost(caf::actor facade)
      : facade_(std::move(facade)),
        actor_(facade_.home_system().spawn<caf::detached>(
            [this](caf::event_based_actor* self) -> caf::behavior {
              InstallHandlers(*self);
              self_ = self;
              return {[](const Callback& callback) { callback.function(); }};
            })) {}

  void Stop() {
    caf::anon_send_exit(actor_, caf::exit_reason::user_shutdown);
    caf::scoped_actor(actor_.home_system())->wait_for(actor_);
  }

  void Post(std::function<void()> callback) override {
    caf::anon_send(actor_, Callback{std::move(callback)});
  }

  void PostAfter(Duration delay, std::function<void()> callback) override {
    self_->delayed_send(actor_, delay, Callback{std::move(callback)});
  }

  void CallMaster(Parcel<v1::Request> request,
                  std::function<void(const v1::Reply&)> on_reply) override {
    request.edit().set_as_operator(true);
    calls_.emplace_back(std::move(request), std::move(on_reply));
    if (calls_.size() == 1) SendNextCall();
  }

  // Calls `start(on_result)` in the actor, and blocks until that calls `on_result`.
  template <class Result, class Start>
  Result Await(const Start& start) {
    auto promise = std::make_shared<std::promise<Result>>();
    std::future<Result> result = promise->get_future();
    Post([start, promise] {
      start([promise](Result value) { promise->set_value(std::move(value)); });
    });
    while (result.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
      if (facade_->getf(caf::abstract_actor::is_terminated_flag) ||
          actor_->getf(caf::abstract_actor::is_terminated_flag)) {
        return absl::UnavailableError("the master has ended");
      }
    }
    return result.get();
  }

 private:
  void SendNextCall() {
    self_->request(facade_, caf::infinite, calls_.front().first)
        .then(
            [this](const Parcel<v1::Reply>& reply) {
              const auto on_reply = std::move(calls_.front().second);
              calls_.pop_front();
              if (!calls_.empty()) SendNextCall();
              on_reply(*reply);
            },
            [](const caf::error&) {});
  }

  caf::actor facade_;
  caf::event_based_actor* self_ = nullptr;
  std::deque<std::pair<Parcel<v1::Request>, std::function<void(const v1::Reply&)>>> calls_;
  caf::actor actor_;
};

// A peer of the master, whose messages are handled in the service's actor.
class PeerSession final : public PeerSink {
 public:
  PeerSession(std::shared_ptr<Host> host, std::function<void(const v1::Updates&)> on_updates,
              std::function<void(const v1::Reply&)> on_reply)
      : host_(std::move(host)),
        on_updates_(std::move(on_updates)),
        on_reply_(std::move(on_reply)) {}

  void Deliver(const Parcel<v1::Updates>& updates) override {
    host_->Post([handler = on_updates_, updates] { handler(*updates); });
  }
  void Deliver(const Parcel<v1::Reply>& reply) override {
    host_->Post([handler = on_reply_, reply] { handler(*reply); });
  }
  void OnMasterTerminated() override {}

 private:
  std::shared_ptr<Host> host_;
  std::function<void(const v1::Updates&)> on_updates_;
  std::function<void(const v1::Reply&)> on_reply_;
};

class Service final : public JobService {
 public:
  Service(const Master& master, const JobServiceOptions& options)
      : options_(options),
        directory_(std::filesystem::absolute(options.state_directory) / "jobs"),
        database_path_(directory_ + "/allot.db"),
        master_(master),
        host_(std::make_shared<ActorHost>(master.facade)) {}
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;

  ~Service() override {
    socket_.reset();
    host_->Stop();
  }

  absl::Status Start() try {
    ALLOT_RETURN_IF_ERROR(CreateDirectories(directory_ + "/logs"));
    auto database = std::make_unique<Database>(database_path_, Database::Mode::kWrite);
    Parcel<v1::Request> startup;
    HistoryRequest recent;
    recent.set_limit(kReplayedTasks);
    for (const HistoryEntry& entry : database->ReadHistory(recent)) {
      AddFinishedTaskEvent(entry, startup.edit());
    }
    const uint64_t next_id = database->ReadNextJobId();
    const std::vector<StoredJob> jobs = database->ReadUnfinishedJobs();
    writer_.emplace(std::move(database), directory_, *host_);
    if (options_.has_local_agent) ALLOT_RETURN_IF_ERROR(RecoverJobs(next_id, jobs, startup.edit()));
    ALLOT_RETURN_IF_ERROR(WatchTasks());
    ALLOT_RETURN_IF_ERROR(master_.Administer(startup).status());
    if (options_.has_local_agent) ALLOT_RETURN_IF_ERROR(RegisterAgent());
    return socket_.emplace().Listen(GetJobSocketPath(options_.master_socket),
                                    [this](const Request& request) { return Handle(request); });
  } catch (const SQLite::Exception& error) {
    return FailedPreconditionError("cannot open ", database_path_, ": ", error.what());
  }

 private:
  absl::Status RecoverJobs(uint64_t next_id, const std::vector<StoredJob>& jobs,
                           v1::Request& startup) {
    ALLOT_ASSIGN_OR_RETURN(machine, DetectMachine(options_.resources));
    runs_.emplace(directory_ + "/runs", options_.launcher_program);
    scheduler_.emplace(JobScheduler::Config{machine, directory_, options_.eviction_grace}, *host_,
                       *writer_, tracker_, *runs_);
    ALLOT_RETURN_IF_ERROR(
        runs_->Watch([this](RunId id) { host_->Post([this, id] { OnRunClosed(id); }); }));
    return scheduler_->Recover(next_id, jobs, startup);
  }

  // Until the agent registers, the starting thread owns the scheduler.
  void OnRunClosed(RunId id) {
    if (early_closed_runs_) return early_closed_runs_->push_back(id);
    scheduler_->agent().OnRunClosed(id);
  }

  absl::Status WatchTasks() {
    return host_->Await<absl::Status>([this](const auto& on_result) {
      observer_session_ = std::make_shared<PeerSession>(
          host_, [this](const v1::Updates& updates) { RecordTaskEvents(updates); },
          [on_result](const v1::Reply&) { on_result(absl::OkStatus()); });
      observer_ = master_.SpawnPeer(observer_session_);
      Parcel<v1::Request> request;
      request.edit().add_events()->mutable_watch_tasks();
      observer_->Send(request);
    });
  }

  absl::Status RegisterAgent() {
    return host_->Await<absl::Status>([this](const auto& on_result) {
      agent_session_ = std::make_shared<PeerSession>(
          host_, [this](const v1::Updates& updates) { scheduler_->agent().OnUpdates(updates); },
          [this](const v1::Reply& reply) { scheduler_->agent().OnReply(reply); });
      agent_ = master_.SpawnPeer(agent_session_);
      scheduler_->Resume([this](Parcel<v1::Request> request) { agent_->Send(std::move(request)); },
                         on_result);
      const auto closed_runs = std::exchange(early_closed_runs_, std::nullopt);
      for (const RunId id : closed_runs.value_or(std::vector<RunId>())) OnRunClosed(id);
    });
  }

  void RecordTaskEvents(const v1::Updates& updates) {
    for (const v1::TaskEvent& event : updates.task_events()) {
      std::optional<HistoryEntry> entry = tracker_.Apply(event);
      if (!entry) continue;
      if (scheduler_ && scheduler_->IsJob(*entry)) {
        if (event.reason() == v1::Ended::WITHDRAWN) scheduler_->OnAskWithdrawn(*entry);
      } else if (writer_->CountPendingWrites() >= kMaxPendingWrites) {
        LOG_EVERY_N(WARNING, 100'000) << "the history omits tasks: the database is too far behind";
      } else {
        writer_->Enqueue(
            [row = *std::move(entry)](Database& database) { database.InsertTask(row); }, nullptr);
      }
    }
  }

  // Returns the tasks that have not ended, after a commit of those that have.
  absl::StatusOr<std::vector<HistoryEntry>> ListUnfinishedTasks() {
    return host_->Await<absl::StatusOr<std::vector<HistoryEntry>>>([this](const auto& on_result) {
      auto entries = std::make_shared<std::vector<HistoryEntry>>(tracker_.ListUnfinishedTasks());
      std::erase_if(*entries, [this](const HistoryEntry& entry) {
        return scheduler_ && scheduler_->IsJob(entry) && scheduler_->IsFinished(entry);
      });
      writer_->TryCommit(
          [](Database&) {},
          [entries, on_result](const absl::Status&) { on_result(std::move(*entries)); });
    });
  }

  absl::StatusOr<Response> CallScheduler(const Request& request) {
    if (!scheduler_) return FailedPreconditionError("the master was started without --local-agent");
    return host_->Await<absl::StatusOr<Response>>([this, request](const auto& respond) {
      if (request.has_submit()) scheduler_->Submit(request.submit(), respond);
      if (request.has_cancel()) scheduler_->Cancel(request.cancel(), respond);
    });
  }

  absl::StatusOr<Response> WaitForJobs(const WaitRequest& request) {
    using Results = JobScheduler::Results;
    const auto wait = [this, request](const auto& on_results) {
      if (!scheduler_) return on_results(Results(std::in_place));
      scheduler_->Wait(request, on_results);
    };
    ALLOT_ASSIGN_OR_RETURN(unsaved, host_->Await<absl::StatusOr<Results>>(wait));
    Response response;
    response.set_log_path(GetLogPath(directory_, request.first_job()));
    if (!unsaved) return response;
    std::optional<Database> database;
    for (uint32_t index = 0; index < request.job_count(); ++index) {
      const uint64_t job = request.first_job() + index;
      const auto found = unsaved->find(job);
      if (found == unsaved->end() && !database)
        database.emplace(database_path_, Database::Mode::kRead);
      const auto result = found != unsaved->end() ? found->second : database->ReadResult(job);
      if (!result) return NotFoundError("there is no job ", job, ", or its record has expired");
      *response.mutable_result() = *result;
      if (result->outcome() != "succeeded") break;
    }
    return response;
  }

  absl::StatusOr<Response> Handle(const Request& request) try {
    if (request.has_submit() || request.has_cancel()) return CallScheduler(request);
    if (request.has_wait()) return WaitForJobs(request.wait());
    if (!request.has_history() && !request.has_usage()) {
      return InvalidArgumentError("the request is of a type that this master does not have");
    }
    if (request.history().limit() > kMaxHistoryRows) {
      return OutOfRangeError("--limit is past the limit of ", kMaxHistoryRows);
    }
    ALLOT_ASSIGN_OR_RETURN(unfinished, ListUnfinishedTasks());
    Database database(database_path_, Database::Mode::kRead);
    Response response;
    if (request.has_history()) {
      *response.mutable_history() =
          QueryHistory(request.history(), database, std::move(unfinished));
    } else {
      *response.mutable_usage() = QueryUsage(request.usage(), database, unfinished);
    }
    return response;
  } catch (const SQLite::Exception& error) {
    return FailedPreconditionError("cannot read ", database_path_, ": ", error.what());
  }

  const JobServiceOptions options_;
  const std::string directory_;
  const std::string database_path_;
  const MasterClient master_;
  const std::shared_ptr<ActorHost> host_;
  TaskTracker tracker_{*host_};
  std::optional<DatabaseWriter> writer_;
  std::optional<std::vector<RunId>> early_closed_runs_{std::in_place};
  std::optional<RunDirectory> runs_;
  std::optional<JobScheduler> scheduler_;
  std::shared_ptr<PeerSession> observer_session_;
  std::shared_ptr<PeerSession> agent_session_;
  std::unique_ptr<PeerActor> observer_;
  std::unique_ptr<PeerActor> agent_;
  std::optional<JobSocket> socket_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<JobService>> StartJobService(const Master& master,
                                                            const JobServiceOptions& options) {
  auto service = std::make_unique<Service>(master, options);
  ALLOT_RETURN_IF_ERROR(service->Start());
  return service;
}

}  // namespace allot::jobs
