#include "server/rpc/message_chunker.h"

namespace allot {
namespace {

constexpr size_t kFramingBytes = 6;  // at most, of an item's tag and length

template <class Message>
Parcel<v1::Delivery> MakeAliasingDelivery(const Parcel<Message>& owner) {
  Parcel<v1::Delivery> delivery;
  delivery.KeepAlive(owner);
  return delivery;
}

class UpdatesChunker {
 public:
  UpdatesChunker(const Parcel<v1::Updates>& whole, size_t max_bytes)
      : source_(whole), max_bytes_(max_bytes), chunks_{{MakeAliasingDelivery(whole)}} {}

  v1::Updates& last() { return *chunks_.back().edit().mutable_updates(); }

  template <class Item>
  void Add(const google::protobuf::RepeatedPtrField<Item>& items,
           google::protobuf::RepeatedPtrField<Item>* (v1::Updates::*field)()) {
    for (const Item& item : items) {
      const size_t bytes = item.ByteSizeLong() + kFramingBytes;
      if (last_bytes_ > 0 && last_bytes_ + bytes > max_bytes_) {
        chunks_.push_back(MakeAliasingDelivery(source_));
        last_bytes_ = 0;
      }
      last_bytes_ += bytes;
      AppendAliased(item, *(last().*field)());
    }
  }

  std::vector<Parcel<v1::Delivery>> Take() { return std::move(chunks_); }

 private:
  const Parcel<v1::Updates>& source_;
  size_t max_bytes_;
  std::vector<Parcel<v1::Delivery>> chunks_;
  size_t last_bytes_ = 0;
};

std::vector<Parcel<v1::Delivery>> SplitUpdates(const Parcel<v1::Updates>& whole, size_t max_bytes) {
  UpdatesChunker chunker(whole, max_bytes);
  v1::Updates& first = chunker.last();
  if (whole->has_cause()) *first.mutable_cause() = whole->cause();
  first.set_run(whole->run());
  first.set_reconnected(whole->reconnected());
  first.set_joined(whole->joined());
  if (whole->has_total()) *first.mutable_total() = whole->total();
  chunker.Add(whole->placements(), &v1::Updates::mutable_placements);
  chunker.Add(whole->launches(), &v1::Updates::mutable_launches);
  chunker.Add(whole->resizes(), &v1::Updates::mutable_resizes);
  chunker.Add(whole->evictions(), &v1::Updates::mutable_evictions);
  chunker.Add(whole->nominations(), &v1::Updates::mutable_nominations);
  chunker.Add(whole->kills(), &v1::Updates::mutable_kills);
  chunker.Add(whole->ended(), &v1::Updates::mutable_ended);
  chunker.Add(whole->offers(), &v1::Updates::mutable_offers);
  chunker.Add(whole->inverse_offers(), &v1::Updates::mutable_inverse_offers);
  chunker.Add(whole->rescinds(), &v1::Updates::mutable_rescinds);
  chunker.Add(whole->task_events(), &v1::Updates::mutable_task_events);
  if (whole->has_dismissed()) *chunker.last().mutable_dismissed() = whole->dismissed();
  return chunker.Take();
}

}  // namespace

ChunkedMessage<v1::Delivery> ToDeliveries(const Parcel<v1::Updates>& updates, size_t max_bytes) {
  const size_t bytes = updates->ByteSizeLong();
  if (bytes > max_bytes) return {SplitUpdates(updates, max_bytes), bytes};
  Parcel<v1::Delivery> delivery = MakeAliasingDelivery(updates);
  delivery.edit().unsafe_arena_set_allocated_updates(const_cast<v1::Updates*>(&*updates));
  return {{std::move(delivery)}, bytes};
}

ChunkedMessage<v1::Delivery> ToDeliveries(const Parcel<v1::Reply>& reply) {
  Parcel<v1::Delivery> delivery = MakeAliasingDelivery(reply);
  delivery.edit().unsafe_arena_set_allocated_reply(const_cast<v1::Reply*>(&*reply));
  return {{std::move(delivery)}, reply->ByteSizeLong()};
}

}  // namespace allot
