#pragma once

#include <absl/container/flat_hash_set.h>

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "cli/replay/offer_tracker.h"
#include "cli/replay/output_writer.h"

namespace allot::cli {

// A replay's connection to the allocator. It sends events in batches, a few at a time,
// and passes the results to the OutputWriter in the order of the file's lines.
class ReplaySession {
 public:
  using Sender = std::function<void(Parcel<v1::Request>)>;

  ReplaySession(Sender send, OutputWriter& output) : send_(std::move(send)), output_(output) {}

  // Allocates the events for Append(). It is reset after a batch is sent.
  RequestBuilder& request() { return request_; }
  void Append(size_t line, const v1::Event& event);
  // Refuses a line locally, without sending it.
  void Refuse(size_t line, const absl::Status& status);
  // Counts towards the size of the batch.
  void CountBytes(size_t bytes) { batch_.bytes += bytes; }
  // Returns whether it sent the batch.
  bool SendIfFull();
  // Sends the partial batch, and returns whether every batch has been answered.
  bool Drain();
  // Whether enough is in flight to keep the allocator busy.
  bool saturated() const;
  // Frees the parcels of answered offers. Call it while waiting for the allocator.
  void FreeDeferred() { deferred_frees_.clear(); }

  void Receive(const Parcel<v1::Updates>& updates);
  void Receive(const v1::Reply& reply);

  // These are up to date once Drain() returns true.
  OfferTracker& offers() { return offers_; }
  bool HasMultipleRoles(absl::string_view framework) const {
    return multi_role_frameworks_.contains(framework);
  }

 private:
  struct Batch {
    std::optional<Parcel<v1::Request>> request;  // once it is sent
    size_t bytes = 0;
    bool answers_offers = false;
    std::vector<size_t> lines;  // of each event
    std::vector<std::pair<size_t, std::string>> refused_lines;
    std::vector<Parcel<v1::Updates>> updates;
  };

  void Send();
  void ProcessReply(const Batch& batch, const v1::Reply& reply);
  void TrackRoleCounts(const v1::Event& event);

  Sender send_;
  OutputWriter& output_;
  RequestBuilder request_;
  Batch batch_;
  std::deque<Batch> in_flight_;
  uint64_t requests_ = 0;
  size_t batches_with_answers_ = 0;  // in flight, or being built
  OfferTracker offers_;
  absl::flat_hash_set<std::string> multi_role_frameworks_;
  std::vector<Parcel<v1::Updates>> deferred_frees_;
};

}  // namespace allot::cli
