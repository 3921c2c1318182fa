#pragma once

#include <absl/container/flat_hash_map.h>
#include <allot/parcel.h>
#include <allot/protocol.pb.h>

#include <vector>

#include "messages/scenario/command_parser.h"

namespace allot::cli {

// The offers that are outstanding, kept as a scheduler would keep them. They stay in their parcels.
class OfferTracker {
 public:
  struct Entry {
    OfferId id;
    const v1::Offer* offer;
    bool outstanding;
  };

  // Adds its offers, and drops its rescinds.
  void Record(const Parcel<v1::Updates>& updates);
  // The outstanding offers that match, oldest first. They are valid until the next modification.
  std::vector<Entry*> Match(const OfferPattern& pattern);
  void MarkAnswered(Entry& entry);
  // Marks offers as outstanding again, after an answer to them was refused.
  void Reinstate(const google::protobuf::RepeatedField<uint64_t>& ids);

  // Erases answered offers, if they are at least half of all. No answer may be in flight. Returns
  // the parcels that it no longer needs, for the caller to free later.
  std::vector<Parcel<v1::Updates>> Compact();

 private:
  // The positions of entries by one of their fields, brought up to date only when it is used.
  struct Index {
    const std::string& (v1::Offer::*field)() const;
    absl::flat_hash_map<absl::string_view, std::vector<size_t>> positions;
    size_t end = 0;
  };
  struct Run {
    OfferId last_id;
    Parcel<v1::Updates> updates;
  };

  void SetOutstanding(OfferId id, bool outstanding);
  const std::vector<size_t>& Lookup(Index& index, absl::string_view value);

  std::vector<Entry> entries_;  // by id
  size_t outstanding_ = 0;
  std::vector<Run> runs_;  // oldest first
  Index by_agent_{&v1::Offer::agent};
  Index by_framework_{&v1::Offer::framework};
  Index by_role_{&v1::Offer::role};
};

}  // namespace allot::cli
