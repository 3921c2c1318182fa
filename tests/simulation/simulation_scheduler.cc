#include "tests/simulation/simulation_scheduler.h"

#include <algorithm>

namespace allot::simulation {

bool SimulationScheduler::SelectNextEvent(Time end, bool stalls) {
  auto& jobs = coordinator().jobs;
  if (!jobs.empty() && !(stalls && OneIn(6))) {
    std::swap(jobs.front(), jobs[UniformInt(jobs.size())]);
    return true;
  }
  if (!actions_.empty() && actions_.begin()->first <= elapsed()) {
    actions_.extract(actions_.begin()).mapped()();
    return false;
  }
  auto next = start_ + (jobs.empty() ? end : std::min(end, elapsed() + Duration(20)));
  if (!actions_.empty()) next = std::min(next, start_ + actions_.begin()->first);
  const auto& timers = coordinator().clock().schedule();
  if (!timers.empty()) next = std::min(next, timers.begin()->first);
  coordinator().advance_time(std::max(next, now()) - now());
  return false;
}

bool SimulationScheduler::IsNext(const caf::actor& actor) {
  return dynamic_cast<caf::abstract_actor*>(coordinator().jobs.front()) ==
         caf::actor_cast<caf::abstract_actor*>(actor);
}

bool SimulationScheduler::IsIdle() {
  return !coordinator().has_job() && (actions_.empty() || actions_.begin()->first > elapsed());
}

void SimulationScheduler::RunActorUntil(const caf::actor& actor,
                                        const std::function<bool()>& done) {
  while (!done() && coordinator().prioritize(actor)) coordinator().run_once();
}

bool SimulationScheduler::IsAlive(const caf::actor& actor) {
  return actor && !actor->getf(caf::abstract_actor::is_terminated_flag);
}

}  // namespace allot::simulation
