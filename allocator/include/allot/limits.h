// Every limit on input and on what may be in flight. docs/limits.md has the same table.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace allot::limits {

// Of one name on an agent, in a task or in an ask, in thousandths. A Resource travels as a double,
// which holds thousandths exactly up to here.
inline constexpr int64_t kMaxAmount = 1'000'000'000'000'000;
// A quota, a limit, or one name summed over agents, guarantees, holdings or asks, in thousandths.
inline constexpr int64_t kMaxSum = 4'000'000'000'000'000'000;
inline constexpr size_t kMaxRoleDepth = 32;
inline constexpr size_t kMaxIdBytes = 1024;  // roles and resource names too
inline constexpr size_t kMaxResourceNames = 1024;
inline constexpr uint32_t kMaxAskCount = 1'000'000;
inline constexpr int64_t kMaxRegexBytes = 65'536;
// Of each: an agent's taints, tolerations, a task's labels, and its other placement rules.
inline constexpr size_t kMaxRuleCount = 256;
inline constexpr size_t kMaxRuleBytes = 262'144;  // all the placement rules of one ask
// The distinct topology keys in use, each counted once for each set of agents that a spread rule
// applies it to, times the number of agents or 4,096, whichever is larger.
inline constexpr size_t kMaxDomainEntries = 16'777'216;
// An agent with more of a device resource has it as a plain scalar.
inline constexpr int64_t kMaxDevices = 1024;
inline constexpr size_t kMaxLineBytes = 1'048'576;
// A longer filter is cut to this, not refused.
inline constexpr std::chrono::milliseconds kMaxFilterTime = std::chrono::hours(365 * 24);
// The clock and every other duration: a thousand years.
inline constexpr std::chrono::milliseconds kMaxTime = 1000 * kMaxFilterTime;

// One Request over gRPC. The master reads no more of a stream while it has yet to answer this many
// bytes, or this many requests.
inline constexpr size_t kMaxRequestBytes = 16'777'216;
inline constexpr size_t kMaxStreamRequests = 64;
// Larger Updates are split, to stay well below the 4 MiB that gRPC's clients take by default.
inline constexpr size_t kMaxDeliveryBytes = 1'048'576;
// A stream is terminated when its reader is this far behind, or leaves one write unread for this
// long.
inline constexpr size_t kMaxStreamBacklogBytes = 67'108'864;
inline constexpr std::chrono::seconds kMaxStreamStall{10};
// After this long it is cancelled, and the reader does not receive the final status.
inline constexpr std::chrono::seconds kMaxStreamCloseTime{60};
// The server waits this long for the master to answer an operator's call.
inline constexpr std::chrono::seconds kMaxMasterCallTime{300};
// Each end pings the other this often, and hangs up if it waits this long for the answer.
inline constexpr std::chrono::seconds kKeepaliveInterval{5};
inline constexpr std::chrono::seconds kKeepaliveTimeout{5};
inline constexpr std::chrono::seconds kMaxHandshakeTime{10};
inline constexpr size_t kMaxPemBytes = 1'048'576;

inline constexpr size_t kMaxHttpConnections = 512;   // more wait in the listen backlog
inline constexpr size_t kMaxHttpPathRequests = 128;  // in progress for one path
inline constexpr size_t kMaxHttpRequestBytes = 16'384;
inline constexpr std::chrono::seconds kMaxHttpRequestTime{2};
inline constexpr std::chrono::seconds kMaxHttpResponseTime{30};
// A request gets status 503 if the master does not answer within this time.
inline constexpr std::chrono::seconds kMaxHttpHandlerTime{10};
inline constexpr std::chrono::milliseconds kMaxHealthCheckTime{1500};
inline constexpr uint32_t kMaxStatePage = 5000;

// A sender with this many requests, or events, waiting in the master facade is refused as busy.
inline constexpr size_t kMaxWaitingRequests = 1000;
inline constexpr size_t kMaxWaitingEvents = 100'000;
// The defaults of MasterOptions::max_per_user and MasterOptions::max_total.
inline constexpr int64_t kMaxUserFrameworks = 10'000;
inline constexpr int64_t kMaxTotalFrameworks = 100'000;
inline constexpr int64_t kMaxUserRoles = 100'000;
inline constexpr int64_t kMaxTotalRoles = 1'000'000;
inline constexpr int64_t kMaxUserAsks = 1'000'000;
inline constexpr int64_t kMaxTotalAsks = 4'000'000;
inline constexpr int64_t kMaxUserTasks = 2'000'000;
inline constexpr int64_t kMaxTotalTasks = 8'000'000;
inline constexpr int64_t kMaxUserBytes = 536'870'912;
inline constexpr int64_t kMaxTotalBytes = 2'147'483'648;
// The entries in an agent's total, beyond which an Accept may not reserve, create or convert.
inline constexpr int kMaxAgentResources = 10'000;
// The REJECTED notices that the facade keeps for a framework without a scheduler.
inline constexpr size_t kMaxUndeliveredRejections = 10'000;
// The facade adds no more requests to a batch of this many events. It never splits one.
inline constexpr size_t kMaxBatchEvents = 4096;

}  // namespace allot::limits
