#include "messages/effect_messages.h"

#include <absl/container/flat_hash_map.h>

#include "base/prefetch.h"
#include "messages/placement_messages.h"

namespace allot {
namespace {

void WriteOffers(const std::vector<Offer>& offers, ResourceWriter& writer,
                 google::protobuf::RepeatedPtrField<v1::Offer>& messages) {
  messages.Reserve(static_cast<int>(offers.size()));
  for (size_t i = 0; i < offers.size(); ++i) {
    PrefetchPipeline(
        i, offers.size(), [&](size_t at) { offers[at].resources.Prefetch(); },
        [&](size_t at) { offers[at].resources.PrefetchKinds(); });
    const Offer& offer = offers[i];
    v1::Offer& message = *messages.Add();
    message.set_id(offer.id);
    message.set_framework(offer.framework);
    message.set_role(offer.role);
    message.set_agent(offer.agent);
    writer.Write(offer.resources, *message.mutable_resources());
  }
}

template <class Task, class Message>
Message& WriteTaskIds(const Task& task, Message& message) {
  message.set_framework(task.framework);
  message.set_task(task.task);
  message.set_agent(task.agent);
  return message;
}

}  // namespace

void ToMessage(const Unavailability& when, v1::Unavailability& message) {
  message.set_start_seconds(ToSeconds(when.start));
  if (when.duration) message.set_duration_seconds(ToSeconds(*when.duration));
}

void ToMessage(const PlacedTask& task, v1::Task& message) {
  WriteTaskIds(task, message);
  message.set_role(task.role);
  message.set_priority(task.priority);
  if (!task.gang.empty()) message.set_gang(task.gang);
  message.set_loan(task.loan);
  message.set_preemptible(task.preemptible);
  message.set_non_preemptible(task.non_preemptible);
  message.set_min_members(task.min_members);
  if (task.time_limit) message.set_time_limit_seconds(ToSeconds(*task.time_limit));
  message.set_elapsed_seconds(ToSeconds(task.elapsed));
  message.set_waited_seconds(ToSeconds(task.waited));
  if (task.rules != nullptr && !message.has_rules()) {
    WritePlacementRules(*task.rules, *message.mutable_rules());
  }
  for (const DeviceAssignment& devices : task.devices)
    WriteDevices(devices, *message.add_devices());
}

Parcel<v1::Updates> ToUpdates(const Effects& effects, ResourceMessageCache& cache,
                              Parcel<v1::Updates> parcel) {
  v1::Updates& updates = parcel.edit();
  if (effects.empty()) return parcel;
  ResourceWriter writer(cache, parcel);
  WriteOffers(effects.offers, writer, *updates.mutable_offers());
  WriteOffers(effects.rescinds, writer, *updates.mutable_rescinds());
  for (const InverseOffer& inverse : effects.inverse_offers) {
    v1::InverseOffer& message = *updates.add_inverse_offers();
    message.set_framework(inverse.framework);
    message.set_agent(inverse.agent);
    ToMessage(inverse.unavailability, *message.mutable_unavailability());
  }
  updates.mutable_placements()->Reserve(static_cast<int>(effects.placements.size()));
  // Placements with the same rules share one message, which the parcel's arena owns.
  absl::flat_hash_map<const PlacementRules*, v1::PlacementRules*> rule_messages;
  for (const PlacedTask& task : effects.placements) {
    v1::Task& message = *updates.add_placements();
    if (task.rules != nullptr) {
      message.unsafe_arena_set_allocated_rules(rule_messages[task.rules.get()]);
    }
    ToMessage(task, message);
    if (task.rules != nullptr) rule_messages[task.rules.get()] = message.mutable_rules();
    writer.Write(task.resources, *message.mutable_resources());
  }
  for (const PlacedTask& task : effects.launches) {
    v1::Task& message = *updates.add_launches()->mutable_task();
    ToMessage(task, message);
    writer.Write(task.resources, *message.mutable_resources());
  }
  for (const EndedTask& task : effects.ended) WriteTaskIds(task, *updates.add_ended());
  for (const Eviction& eviction : effects.evictions) {
    static_assert(static_cast<int>(Eviction::Reason::kMaintenance) == v1::Eviction::Reason_MAX);
    v1::Eviction& message = WriteTaskIds(eviction, *updates.add_evictions());
    message.set_reason(static_cast<v1::Eviction::Reason>(eviction.reason));
    message.set_for_role(eviction.for_role);
    message.set_for_framework(eviction.for_framework);
    message.set_for_task(eviction.for_task);
  }
  for (const NominatedAsk& ask : effects.nominations) WriteTaskIds(ask, *updates.add_nominations());
  for (const ResizedTask& task : effects.resizes) {
    v1::Task& message = WriteTaskIds(task, *updates.add_resizes());
    writer.Write(task.resources, *message.mutable_resources());
    for (const DeviceAssignment& devices : task.devices)
      WriteDevices(devices, *message.add_devices());
  }
  return parcel;
}

}  // namespace allot
