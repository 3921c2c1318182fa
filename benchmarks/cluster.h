// A whole master on real threads, with its metrics on: 50,000 agents and 1,000 frameworks.
#pragma once

#include <absl/strings/str_cat.h>
#include <allot/master.h>
#include <allot/scenario.h>
#include <glog/logging.h>

#include <caf/actor_system.hpp>
#include <caf/scoped_actor.hpp>

namespace allot::bench {

inline constexpr int kAgents = 50'000;
inline constexpr int kFrameworks = 1000;
inline constexpr const char* kAgentSize = "cpus:32;mem:131072";

inline std::string RoleOf(int framework) {
  return absl::StrCat("org", framework % 10, "/team", framework % 100);
}

// `count` scenario lines.
template <class Line>
std::string Lines(int count, const Line& line) {
  std::string text;
  for (int i = 0; i < count; ++i) absl::StrAppend(&text, line(i), "\n");
  return text;
}

inline std::string AgentLines(int count) {
  return Lines(count,
               [](int i) { return absl::StrCat("agent add ", i, " resources=", kAgentSize); });
}

inline std::string IdleFrameworkLines(int count) {
  return Lines(count, [](int i) {
    return absl::StrCat("framework add idle", i, " roles=", RoleOf(i), " suppressed=", RoleOf(i));
  });
}

inline std::string QuotaLines(int count) {
  return Lines(count, [](int i) { return absl::StrCat("quota q", i, " guarantees=cpus:1"); });
}

inline Parcel<v1::Request> OperatorRequest(const std::string& scenario) {
  Parcel<v1::Request> request = ParseScenario(scenario, "benchmark").value().request;
  request.edit().set_as_operator(true);
  return request;
}

template <class Answer, class Question>
Parcel<Answer> Call(const caf::scoped_actor& self, const caf::actor& actor,
                    const Parcel<Question>& question) {
  Parcel<Answer> result;
  self->request(actor, caf::infinite, question)
      .receive([&](const Parcel<Answer>& answer) { result = answer; },
               [](const caf::error&) { LOG(FATAL) << "no answer"; });
  return result;
}

struct Cluster {
  virtual ~Cluster() { self->send_exit(master.facade, caf::exit_reason::user_shutdown); }
  // Where a new scheduler sends its requests.
  virtual caf::actor GetEndpoint() { return master.facade; }
  void ApplyScenario(const std::string& scenario) const {
    CHECK(Call<v1::Reply>(self, master.facade, OperatorRequest(scenario))->refusals().empty());
  }

  SystemConfig config;
  caf::actor_system system{config};
  caf::scoped_actor self{system};
  Master master = SpawnMaster(system).value();
};

}  // namespace allot::bench
