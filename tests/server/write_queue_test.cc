#include "server/rpc/write_queue.h"

#include <gtest/gtest.h>

#include "server/rpc/message_chunker.h"

namespace allot {
namespace {

constexpr WriteQueue<v1::Request>::Time kStart;

ChunkedMessage<v1::Request> MakeMessage(std::initializer_list<uint64_t> ids, size_t bytes = 1) {
  ChunkedMessage<v1::Request> message{{}, bytes};
  for (const uint64_t id : ids) message.parcels.emplace_back().edit().set_id(id);
  return message;
}

TEST(WriteQueue, WritesOneChunkAtATimeInOrder) {
  WriteQueue<v1::Request> queue;
  ASSERT_TRUE(queue.Push(MakeMessage({1, 2})).ok());
  ASSERT_TRUE(queue.Push(MakeMessage({3})).ok());
  for (const uint64_t id : {1, 2, 3}) {
    EXPECT_EQ(queue.BeginWrite(kStart)->id(), id);
    EXPECT_EQ(queue.BeginWrite(kStart), nullptr);
    EXPECT_FALSE(queue.idle());
    queue.EndWrite();
  }
  EXPECT_TRUE(queue.idle());
}

TEST(WriteQueue, BacklogLimitExcludesFirstMessage) {
  WriteQueue<v1::Request> queue;
  ASSERT_TRUE(queue.Push(MakeMessage({1}, 10 * limits::kMaxStreamBacklogBytes)).ok());
  ASSERT_TRUE(queue.Push(MakeMessage({2}, limits::kMaxStreamBacklogBytes)).ok());
  EXPECT_TRUE(queue.Push(MakeMessage({3})).ok());
  EXPECT_TRUE(absl::IsResourceExhausted(queue.Push(MakeMessage({4}))));
}

TEST(WriteQueue, ReportsStallAtTimeout) {
  WriteQueue<v1::Request> queue;
  const auto deadline = kStart + limits::kMaxStreamStall;
  ASSERT_TRUE(queue.Push(MakeMessage({1})).ok());
  queue.BeginWrite(kStart);
  EXPECT_TRUE(queue.CheckStall(deadline - std::chrono::milliseconds(1)).ok());
  EXPECT_TRUE(absl::IsResourceExhausted(queue.CheckStall(deadline)));
  queue.EndWrite();
  EXPECT_TRUE(queue.CheckStall(deadline).ok());
}

// Iterates over the descriptor, so that it covers each field that is added to Updates.
TEST(Deliveries, SplitUpdatesMergeToTheWhole) {
  Parcel<v1::Updates> whole;
  const auto& reflection = *whole->GetReflection();
  for (int i = 0; i < whole->GetDescriptor()->field_count(); ++i) {
    const auto* field = whole->GetDescriptor()->field(i);
    if (field->is_repeated()) {
      for (int item = 0; item < 5; ++item) reflection.AddMessage(&whole.edit(), field);
    } else if (field->message_type() != nullptr) {
      reflection.MutableMessage(&whole.edit(), field);
    } else {
      reflection.SetBool(&whole.edit(), field, true);
    }
  }
  for (uint64_t id = 1; id <= 100; ++id) whole.edit().add_offers()->set_id(id);

  const auto chunks = ToDeliveries(whole, 40).parcels;
  ASSERT_GT(chunks.size(), 10);
  v1::Updates merged;
  for (const auto& chunk : chunks) {
    EXPECT_LE(chunk->ByteSizeLong(), 40);
    EXPECT_EQ(chunk->updates().joined(), &chunk == &chunks.front());
    EXPECT_EQ(chunk->updates().has_dismissed(), &chunk == &chunks.back());
    EXPECT_TRUE(chunk->updates().offers().empty() || merged.rescinds().empty());
    merged.MergeFrom(chunk->updates());
  }
  EXPECT_EQ(merged.DebugString(), whole->DebugString());
}

TEST(Deliveries, SmallUpdatesAreNotCopied) {
  Parcel<v1::Updates> updates;
  updates.edit().add_offers()->set_id(1);
  const auto chunks = ToDeliveries(updates).parcels;
  ASSERT_EQ(chunks.size(), 1);
  EXPECT_EQ(&chunks[0]->updates(), &*updates);
}

}  // namespace
}  // namespace allot
