#include "actors/facade/event_table.h"

#include <array>

#include "actors/facade/agent_events.h"
#include "actors/facade/ask_records.h"
#include "actors/facade/framework_events.h"
#include "actors/facade/observer_events.h"
#include "actors/facade/offer_events.h"
#include "actors/facade/permissions.h"
#include "actors/facade/registration.h"
#include "actors/facade/rejoin.h"
#include "actors/facade/setting_events.h"
#include "actors/facade/task_events.h"

namespace allot::facade {
namespace {

using Event = v1::Event;

template <auto kGetMessage>
std::string* GetFrameworkField(Event& event) {
  return (event.*kGetMessage)()->mutable_framework();
}

template <auto kGetMessage>
std::string* GetAgentField(Event& event) {
  return (event.*kGetMessage)()->mutable_agent();
}

std::string* GetUpdatedFrameworkId(Event& event) {
  return event.mutable_update_framework()->mutable_framework()->mutable_id();
}

// Indexed by field number in v1::Event. master.proto and docs/embedding.md list the same senders.
std::array<EventDescriptor, 128> BuildEventTable() {
  constexpr SenderMask kSchedulerOrOperator = kScheduler | kOperator;
  constexpr SenderMask kAgentOrOperator = kAgent | kOperator;
  std::array<EventDescriptor, 128> table;

  table[Event::kSubscribe] = {.senders = kUnregistered,
                              .translate = TranslateSubscribe,
                              .on_applied = BindScheduler,
                              .on_refused = CancelJoin};
  table[Event::kRegisterAgent] = {.senders = kUnregistered,
                                  .translate = TranslateRegisterAgent,
                                  .on_applied = BindAgent,
                                  .on_refused = CancelJoin};
  table[Event::kWatchTasks] = {.senders = kUnregistered, .translate = TranslateWatchTasks};
  table[Event::kAwaitAgents] = {.translate = TranslateAwaitAgents};
  table[Event::kResume] = {.translate = TranslateResume};

  table[Event::kAddAgent] = {.translate = TranslateAddAgent, .on_applied = OnAgentAdded};
  table[Event::kUpdateAgent] = {.senders = kAgentOrOperator,
                                .get_agent_id = GetAgentField<&Event::mutable_update_agent>,
                                .translate = TranslateTotalChange,
                                .on_applied = OnAgentUpdated};
  table[Event::kGrowAgent] = {.senders = kAgentOrOperator,
                              .get_agent_id = GetAgentField<&Event::mutable_grow_agent>,
                              .translate = TranslateTotalChange};
  table[Event::kOperate] = {.translate = TranslateTotalChange};
  table[Event::kRemoveAgent] = {.senders = kAgentOrOperator,
                                .get_agent_id = GetAgentField<&Event::mutable_remove_agent>,
                                .translate = TranslateRemoveAgent,
                                .on_applied = OnAgentRemoved};

  for (const int setting :
       {Event::kSetQuota, Event::kSetWeight, Event::kSetLimit, Event::kSetWhitelist}) {
    table[setting] = {.translate = TranslateSetting, .on_applied = SaveSetting};
  }
  for (const int setting : {Event::kSetAgentActive, Event::kSetMaintenance}) {
    table[setting] = {.translate = TranslateAgentSetting, .on_applied = StoreAgentSetting};
  }
  for (const int setting : {Event::kRestoreAgentActive, Event::kRestoreMaintenance}) {
    table[setting] = {.translate = TranslateRestoredAgentSetting};
  }

  table[Event::kAddFramework] = {.translate = TranslateAddFramework,
                                 .on_applied = OnFrameworkAdded};
  table[Event::kUpdateFramework] = {.senders = kSchedulerOrOperator,
                                    .get_framework_id = GetUpdatedFrameworkId,
                                    .translate = TranslateUpdateFramework,
                                    .on_applied = OnFrameworkUpdated};
  table[Event::kRemoveFramework] = {
      .senders = kSchedulerOrOperator,
      .get_framework_id = GetFrameworkField<&Event::mutable_remove_framework>,
      .on_applied = OnFrameworkRemoved};
  table[Event::kSuppress] = {kSchedulerOrOperator, GetFrameworkField<&Event::mutable_suppress>};
  table[Event::kRevive] = {kSchedulerOrOperator, GetFrameworkField<&Event::mutable_revive>};
  table[Event::kExplain] = {kSchedulerOrOperator, GetFrameworkField<&Event::mutable_explain>};
  table[Event::kListTasks] = {kSchedulerOrOperator, GetFrameworkField<&Event::mutable_list_tasks>};

  table[Event::kAccept] = {.senders = kSchedulerOrOperator,
                           .authorize = AuthorizeOffers,
                           .translate = TranslateAccept,
                           .on_applied = OnOffersAccepted};
  table[Event::kDecline] = {.senders = kSchedulerOrOperator,
                            .authorize = AuthorizeOffers,
                            .translate = TranslateDecline,
                            .on_applied = OnOffersDeclined};
  table[Event::kAnswerInverseOffer] = {kSchedulerOrOperator,
                                       GetFrameworkField<&Event::mutable_answer_inverse_offer>};

  table[Event::kAsk] = {.senders = kSchedulerOrOperator,
                        .get_framework_id = GetFrameworkField<&Event::mutable_ask>,
                        .authorize = AuthorizeAsk,
                        .translate = TranslateAsk,
                        .on_applied = OnAskAdded};
  table[Event::kRestore] = {.on_refused = OnRestoreRefused};
  table[Event::kResize] = {.senders = kScheduler | kAgentOrOperator,
                           .get_framework_id = GetFrameworkField<&Event::mutable_resize>,
                           .authorize = AuthorizeResize};
  table[Event::kRequeue] = {.senders = kScheduler | kAgentOrOperator,
                            .get_framework_id = GetFrameworkField<&Event::mutable_requeue>,
                            .authorize = AuthorizeRequeue,
                            .on_applied = OnTaskRequeued};
  table[Event::kUpdateTask] = {.on_applied = OnTaskUpdated};
  table[Event::kRefuseEviction] = {.translate = TranslateRefuseEviction,
                                   .on_applied = OnEvictionRefused};
  table[Event::kKill] = {.senders = kSchedulerOrOperator,
                         .get_framework_id = GetFrameworkField<&Event::mutable_kill>,
                         .translate = TranslateKill};
  table[Event::kFinish] = {.senders = kSchedulerOrOperator,
                           .get_framework_id = GetFrameworkField<&Event::mutable_finish>,
                           .translate = TranslateFinish};
  table[Event::kTaskEnded] = {
      .senders = kAgent, .authorize = AuthorizeTaskEnded, .translate = TranslateTaskEnded};
  return table;
}

}  // namespace

const EventDescriptor& GetEventDescriptor(const v1::Event& event) {
  // Not constexpr: with optimization, g++ 12 zeroes the entries that keep their default values.
  static const auto table = BuildEventTable();
  return table.at(event.event_case());
}

}  // namespace allot::facade
