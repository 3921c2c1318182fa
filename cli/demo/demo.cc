// `allot demo`: runs the script against a real master, and shows what its metrics say.
#include <allot/master.h>
#include <unistd.h>

#include <caf/actor_system.hpp>
#include <caf/scoped_actor.hpp>
#include <csignal>
#include <iostream>

#include "cli/commands.h"
#include "cli/demo/bar_chart.h"
#include "examples/demo_script.h"

namespace allot::cli {
namespace {

constexpr timespec kFrameTime = {.tv_sec = 0, .tv_nsec = 50'000'000};

// The story scrolls by, and on a terminal the bars stay below it.
class TerminalRenderer {
 public:
  void PrintCaption(const std::string& text) {
    PrintLine(is_terminal_ ? "\033[1m" + text + "\033[0m" : text);
  }
  void PrintLine(const std::string& line) {
    EraseBars();
    std::cout << line << '\n';
  }
  void RenderState(const v1::Report& state) {
    if (is_terminal_) {
      EraseBars();
      const std::vector<std::string> bars = FormatBarChart(state);
      // With wrapping off, so that a narrow window doesn't change the number of rows.
      for (const std::string& bar : bars) std::cout << "\033[?7l" << bar << "\033[?7h\n";
      bar_rows_ = bars.size();
    }
    std::cout.flush();
  }

 private:
  void EraseBars() {
    if (bar_rows_ > 0) std::cout << "\033[" << bar_rows_ << "F\033[J";
    bar_rows_ = 0;
  }

  bool is_terminal_ = isatty(STDOUT_FILENO) != 0;
  size_t bar_rows_ = 0;
};

v1::Report QueryState(const caf::scoped_actor& self, const caf::actor& metrics) {
  v1::Report state;
  self->request(metrics, caf::infinite, Parcel<v1::MetricsQuery>())
      .receive([&](const Parcel<v1::Metrics>& answer) { state = answer->state(); },
               [](const caf::error&) {});
  return state;
}

// Until the script ends or one of the signals comes.
void RunDemoScript(const caf::scoped_actor& self, const Master& master, const sigset_t& signals) {
  TerminalRenderer renderer;
  examples::DemoScript script(self->system(), master.facade);
  v1::Report state;
  auto step_end = std::chrono::steady_clock::now();
  for (const examples::DemoScript::DemoStep& step : script.GetSteps()) {
    renderer.PrintCaption(step.caption);
    step.begin();
    for (step_end += step.length; std::chrono::steady_clock::now() < step_end;) {
      for (const std::string& line : script.TakeLogLines()) renderer.PrintLine("  " + line);
      renderer.RenderState(state = QueryState(self, master.metrics));
      if (sigtimedwait(&signals, nullptr, &kFrameTime) > 0) return;
    }
    renderer.PrintLine("  " + FormatShares(state));
  }
  renderer.RenderState(state);
}

}  // namespace

int Run(const DemoFlags& /*flags*/) {
  // Before any thread starts, so that only sigtimedwait() sees them.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  SystemConfig config;
  caf::actor_system system(config);
  const Master master = SpawnMaster(system, examples::DemoScript::Options()).value();
  const caf::scoped_actor self(system);
  RunDemoScript(self, master, signals);
  self->send_exit(master.facade, caf::exit_reason::user_shutdown);
  return 0;
}

}  // namespace allot::cli
