#pragma once

#include <glog/logging.h>

#include <utility>
#include <vector>

#include "actors/allocator_service.h"
#include "messages/utf8.h"

namespace allot::test {

// The allocator actor's service, which recomputes its totals after each request.
class AuditedAllocator : private AllocatorService::Host {
 public:
  explicit AuditedAllocator(const Options& options)
      : service_(Allocator::Create(options).value(),
                 {.automatic_runs = false, .snapshot_interval = Duration::zero()},
                 /*sends_snapshots=*/true, *this) {
    audit_.add_events()->mutable_audit();
  }

  Parcel<v1::Reply> Handle(const v1::Request& request) {
    Parcel<v1::Reply> reply = service_.Handle(request);
    for (const v1::Refusal& refusal : reply->refusals()) {
      CHECK(refusal.code() != v1::Refusal::INTERNAL && IsUtf8(refusal.reason()))
          << refusal.reason();
    }
    const Parcel<v1::Reply> audit = service_.Handle(audit_);
    CHECK(audit->refusals().empty()) << audit->DebugString() << request.DebugString();
    service_.OnTimer();
    return reply;
  }

  std::vector<Parcel<v1::Updates>> TakeUpdates() { return std::exchange(updates_, {}); }

 private:
  AllocatorService::Elapsed Now() override { return {}; }
  size_t CountWaitingRequests() override { return 0; }
  void Publish(Parcel<v1::Updates> updates) override { updates_.push_back(std::move(updates)); }
  void Publish(Parcel<v1::Snapshot> /*snapshot*/) override {}

  AllocatorService service_;
  v1::Request audit_;
  std::vector<Parcel<v1::Updates>> updates_;
};

}  // namespace allot::test
