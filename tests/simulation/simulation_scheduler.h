// Time, randomness and the order of delivery in a simulation, all decided by one seed.
#pragma once

#include <allot/events.h>

#include <functional>
#include <map>
#include <random>

#include "tests/support/virtual_system.h"

namespace allot::simulation {

class SimulationScheduler : public test::VirtualSystem {
 public:
  explicit SimulationScheduler(uint64_t seed) : random_(seed) {}

  // The standard's distributions differ between libraries, so these are spelled out.
  int UniformInt(size_t bound) { return static_cast<int>(random_() % bound); }
  bool OneIn(size_t bound) { return UniformInt(bound) == 0; }
  Duration UniformDuration(Duration maximum) { return Duration(UniformInt(maximum.count() + 1)); }

  Time elapsed() { return std::chrono::floor<Time>(now() - start_); }
  // Actions for the same time keep their order.
  void At(Time time, std::function<void()> action) { actions_.emplace(time, std::move(action)); }
  void After(Duration delay, std::function<void()> action) {
    At(elapsed() + delay, std::move(action));
  }

  // Makes some actor that has messages the next to run, or does what is due, or moves the clock.
  // Only in the first case it returns true. While `stalls`, time also passes over waiting actors.
  bool SelectNextEvent(Time end, bool stalls);
  bool IsNext(const caf::actor& actor);
  bool IsIdle();
  // Runs one actor until its mailbox is empty or `done`, ahead of all others.
  void RunActorUntil(const caf::actor& actor, const std::function<bool()>& done);
  static bool IsAlive(const caf::actor& actor);

 private:
  std::mt19937_64 random_;
  caf::actor_clock::time_point start_ = now();
  std::multimap<Time, std::function<void()>> actions_;
};

}  // namespace allot::simulation
