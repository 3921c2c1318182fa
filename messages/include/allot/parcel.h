// A protobuf message on its own arena, which actors send without copying it.
#pragma once

#include <google/protobuf/arena.h>
#include <google/protobuf/repeated_field.h>

#include <memory>

namespace allot {

// Copies of a parcel share one message. Fill it through edit() before it is sent; from then on it
// is only read, from any thread.
template <class Message>
class Parcel {
 public:
  Parcel() : arena_(NewArena()), message_(Create<Message>()) {}
  explicit Parcel(const Message& message) : Parcel() { *message_ = message; }
  // A part of another parcel's message, which it keeps alive.
  template <class Parent>
  Parcel(const Parcel<Parent>& parent, Message* part) : arena_(parent.arena_), message_(part) {}

  const Message& operator*() const { return *message_; }
  const Message* operator->() const { return message_; }
  Message& edit() { return *message_; }

  // A message that lives as long as this parcel, which any number of its fields may alias.
  template <class Part>
  Part* Create() {
    return google::protobuf::Arena::CreateMessage<Part>(arena_.get());
  }

  // Keeps `owner` alive, so that this parcel may alias its parts.
  template <class Other>
  void KeepAlive(const Parcel<Other>& owner) {
    google::protobuf::Arena::Create<Parcel<Other>>(arena_.get(), owner);
  }

 private:
  template <class Other>
  friend class Parcel;

  static std::shared_ptr<google::protobuf::Arena> NewArena() {
    google::protobuf::ArenaOptions options;
    options.start_block_size = 1024;
    options.max_block_size = size_t{64} * 1024;
    return std::make_shared<google::protobuf::Arena>(options);
  }

  std::shared_ptr<google::protobuf::Arena> arena_;
  Message* message_;
};

// Appends `part` to a repeated field of a parcel without copying it. The part belongs to that
// parcel or to one that it keeps alive, and is not modified afterwards.
template <class Part>
void AppendAliased(const Part& part, google::protobuf::RepeatedPtrField<Part>& field) {
  field.UnsafeArenaAddAllocated(const_cast<Part*>(&part));
}

}  // namespace allot
