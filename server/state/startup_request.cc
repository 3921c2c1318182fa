#include "server/state/startup_request.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_cat.h>
#include <allot/translate.h>
#include <glog/logging.h>

#include "server/state/settings_file.h"

namespace allot {
namespace {

v1::Event& AddEvent(StartupRequest& startup, std::string location) {
  startup.locations.push_back(std::move(location));
  return *startup.request.edit().add_events();
}

void AddStoredAgents(const StateOptions& options, const AgentsFile& agents,
                     StartupRequest& startup) {
  v1::AwaitAgents await;
  await.set_timeout_seconds(ToSeconds(options.rejoin_time));
  await.set_includes_unknown(agents.is_incomplete());
  for (const auto& [id, agent] : agents.agents()) {
    if (agent.registered()) await.add_agents(id);
    if (!agent.has_active()) continue;
    v1::SetAgentActive& setting = *AddEvent(startup, agents.path()).mutable_restore_agent_active();
    setting.set_agent(id);
    setting.set_active(agent.active());
  }
  if (await.agents().empty() && !await.includes_unknown()) return;
  LOG(INFO) << "granting nothing for up to " << await.timeout_seconds()
            << " s, until the previous master's agents have registered again";
  *AddEvent(startup, "rejoin_time").mutable_await_agents() = await;
}

}  // namespace

// The stored settings precede the scenario's agents, against whose resource names a quota is
// checked for misspellings: what was once accepted must load again.
StartupRequest BuildStartupRequest(const StateOptions& options, const Scenario& settings,
                                   const std::string& settings_path, const AgentsFile& agents) {
  StartupRequest startup;
  startup.request.edit().set_transient(true);
  absl::flat_hash_set<std::string> stored_keys;
  for (int i = 0; i < settings.request->events_size(); ++i) {
    const v1::Event& stored = settings.request->events(i);
    stored_keys.insert(GetSettingKey(stored));
    v1::Event& event = AddEvent(startup, absl::StrCat(settings_path, ":", settings.lines[i]));
    if (stored.has_set_maintenance()) {
      *event.mutable_restore_maintenance() = stored.set_maintenance();
    } else {
      event = stored;
    }
  }
  const Scenario& scenario = options.scenario;
  for (int i = 0; i < scenario.request->events_size(); ++i) {
    const v1::Event& event = scenario.request->events(i);
    if (stored_keys.contains(GetSettingKey(event))) continue;
    const size_t line = i < std::ssize(scenario.lines) ? scenario.lines[i] : 0;
    AddEvent(startup, absl::StrCat(options.scenario_name, ":", line)) = event;
  }
  AddStoredAgents(options, agents, startup);
  return startup;
}

}  // namespace allot
