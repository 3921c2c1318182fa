// The facade's records of peers, frameworks, agents, offers and tasks. They are updated from the
// allocator's effects, in order, so between two batches they match the allocator's state.
#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>
#include <allot/events.h>
#include <allot/parcel.h>
#include <allot/translate.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "actors/facade/usage_limiter.h"
#include "base/indexed_set.h"
#include "base/timer_queue.h"

namespace allot::facade {

using PeerId = uint64_t;
inline constexpr PeerId kInvalidPeerId = 0;

// An actor that has sent Subscribe, RegisterAgent or WatchTasks.
struct Peer {
  enum class State : uint8_t { kJoining, kScheduler, kAgent, kObserver, kRevoked };
  State state = State::kJoining;
  std::string id;  // of its framework or agent
};

struct FrameworkRecord;
struct AgentRecord;

struct TaskRecord {
  struct PendingEviction {
    v1::Eviction message;
    Time kill_time;
  };

  // Overwrites `task` with the allocator's description, and the time that has elapsed by `now`.
  void Unpack(Time now, v1::Task& task) const;

  FrameworkRecord* framework = nullptr;
  AgentRecord* agent = nullptr;
  std::string id;
  uint64_t serial = 0;
  // The allocator's v1::Task. Serialized, it takes a tenth of the memory.
  std::string packed_task;
  Time submit_time{0};  // negative if it precedes the master's start, as is `start_time`
  Time start_time{0};
  bool is_kill_requested = false;
  bool is_finishing = false;  // a batch contains an event that ends it
  std::unique_ptr<PendingEviction> eviction;
  Timer grace_timer;
  IndexedSetHook agent_hook;
};

// What the facade keeps of a waiting ask that has a payload or is unusually large.
struct AskRecord {
  std::shared_ptr<const std::string> payload;
  int64_t charged_bytes = 0;  // in addition to the id
};

struct FrameworkRecord {
  std::vector<TaskRecord*> ListTasksById();

  std::string id;
  std::string user;
  std::string group;
  PeerId peer = kInvalidPeerId;
  MasterUsage* user_usage = nullptr;  // see UsageLimiter
  MasterUsage spec_usage;             // the part of it that the v1::Framework accounts for
  std::optional<Duration> failover_timeout;
  Timer failover_timer;
  bool is_placeholder = false;  // added for an agent's report, and no task is restored yet
  absl::node_hash_map<std::string, TaskRecord> tasks;
  absl::flat_hash_map<std::string, AskRecord> asks;
  std::vector<v1::Ended> undelivered_rejections;  // for its next scheduler
};

// The fields that each offer and task reads come first, to share cache lines.
struct AgentRecord {
  std::vector<TaskRecord*> ListTasksById() const;

  std::string id;
  std::string hostname;  // empty if it equals the id
  google::protobuf::RepeatedPtrField<v1::Attribute> attributes;
  PeerId peer = kInvalidPeerId;
  IndexedSet<TaskRecord, &TaskRecord::agent_hook> tasks;
  std::string region;
  std::string zone;
  int resource_count = 0;  // in its total, when that was last queried
  bool has_registered = false;
  bool is_disconnected = false;  // its actor has ended
  Timer reregister_timer;
};

// What an operator has set for an agent. Only an operator undoes it: it outlasts the agent's
// record.
struct AgentSettings {
  bool is_deactivated = false;
  std::optional<v1::Unavailability> maintenance;
};

// The allocator rescinds an offer before it removes its framework or its agent.
struct OfferRecord {
  FrameworkRecord* framework = nullptr;
  AgentRecord* agent = nullptr;
  std::string role;
  Time expiry_time = kNever;
};

// Returns the value for `key`, or null.
template <class Map, class Key>
auto* FindOrNull(Map& map, const Key& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

// Sorts by (framework id, task id). No output of the facade depends on the order of a hash table,
// so that simulations are repeatable.
std::vector<TaskRecord*> SortById(std::vector<TaskRecord*> tasks);

struct Registry {
  TaskRecord* FindTask(const std::string& framework, const std::string& task);
  // Either id may be "*". The order is unspecified.
  std::vector<TaskRecord*> MatchTasks(const std::string& framework, const std::string& task);

  absl::flat_hash_map<PeerId, Peer> peers;
  absl::node_hash_map<std::string, FrameworkRecord> frameworks;
  absl::node_hash_map<std::string, AgentRecord> agents;
  absl::flat_hash_map<std::string, AgentSettings> agent_settings;
  absl::btree_map<OfferId, OfferRecord> offers;  // ids increase, so the first expires first
};

}  // namespace allot::facade
