// Ending a program cleanly at SIGTERM or Ctrl-C.
#pragma once

#include <unistd.h>

#include <caf/actor.hpp>
#include <csignal>

namespace allot::examples {

// Make it before any thread starts: they inherit its blocking of the signals.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    for (const int signal : {SIGINT, SIGTERM, kActorEnded}) sigaddset(&signals_, signal);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }

  // True at a signal, and false if the actor ends first.
  bool Wait(const caf::actor& actor) const {
    actor->attach_functor([] { kill(getpid(), kActorEnded); });
    int signal = 0;
    sigwait(&signals_, &signal);
    return signal != kActorEnded;
  }

 private:
  static constexpr int kActorEnded = SIGUSR2;
  sigset_t signals_{};
};

}  // namespace allot::examples
