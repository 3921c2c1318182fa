// The command line. This is the only file that includes CLI11, which is slow to compile.
#include <glog/logging.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <functional>
#include <memory>

#include "base/spelling.h"
#include "cli/commands.h"

namespace allot::cli {
namespace {

// Returns the subcommands of `command`, and its long options with their dashes.
std::vector<std::string> ListKnownWords(const CLI::App& command) {
  std::vector<std::string> words;
  for (const CLI::App* subcommand : command.get_subcommands(nullptr)) {
    words.push_back(subcommand->get_name());
  }
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) words.push_back("--" + name);
  }
  return words;
}

// Names an unknown subcommand or option, and suggests the one that it is a misspelling of.
std::string FormatParseError(const CLI::App* root, const CLI::Error& error) {
  const CLI::App* command = root;
  while (!command->get_subcommands().empty()) command = command->get_subcommands().front();
  for (const std::string& argument : command->remaining()) {
    const std::string word = argument.substr(0, argument.find('='));
    const bool is_option = word.starts_with('-');
    if (!is_option && command != root) continue;
    std::string message =
        std::string("allot: unknown ") + (is_option ? "option '" : "command '") + word + "'";
    for (const std::string& known : ListKnownWords(*command)) {
      if (IsMisspelling(word, known)) return message.append("; did you mean '" + known + "'?\n");
    }
    return message + "\nRun with --help for more information.\n";
  }
  return CLI::FailureMessage::simple(root, error);
}

// A key of a scenario's `ask` line, as a flag of `allot submit`.
struct AskFlag {
  const char* key;
  const char* type_name;
  const char* help;
};

constexpr auto kAskFlags = std::to_array<AskFlag>({
    {"count", "N", "Queue N jobs, with ALLOT_RANK from 0"},
    {"gang", "NAME", "Start the jobs of --count together"},
    {"min_members", "N", "Start the gang once N jobs can run"},
    {"priority", "N", "A higher priority goes first [0]"},
    {"time_limit", "TIME", "Stop a job that has run this long, such as 2h"},
    {"preemptible", "on|off", "Whether it may be evicted, and queued again [off]"},
    {"may_preempt", "on|off", "Whether it may evict others [on]"},
    {"waited", "TIME", "The time that it has already waited"},
    {"ports", "N|[A-B]", "Ports, which it finds in ALLOT_PORTS"},
    {"labels", "K:V;K:V", "Labels that other jobs' rules select"},
    {"where", "TERMS", "What the agent must match"},
    {"tolerate", "TAINTS", "The taints that it tolerates"},
    {"affinity", "KEY:TERMS", "Only in a domain that has a matching task"},
    {"anti_affinity", "KEY:TERMS", "Never in a domain that has a matching task"},
    {"spread", "KEY:TERMS", "Balance the matching tasks over the domains"},
    {"max_skew", "N", "For --spread"},
    {"min_domains", "N", "For --spread"},
    {"scope", "cluster", "TERMS select the tasks of all frameworks"},
    {"prefer_where", "TERMS", "--where, as a preference"},
    {"prefer_affinity", "KEY:TERMS", "--affinity, as a preference"},
    {"prefer_anti_affinity", "KEY:TERMS", "--anti-affinity, as a preference"},
    {"prefer_spread", "KEY:TERMS", "--spread, as a preference"},
    {"required_topology", "LEVEL", "Keep the gang in one domain"},
    {"preferred_topology", "LEVEL", "--required-topology, as a preference"},
});

class CommandLine {
 public:
  explicit CommandLine(char** argv) : argv_(argv) {
    app_.set_version_flag("--version", "allot " ALLOT_VERSION);
    app_.require_subcommand(1);
    app_.failure_message(FormatParseError);
    Add<DemoFlags>("demo", "Watch teams share a small simulated cluster, for 13 seconds");
    AddReplay();
    AddSimulate();
    AddServe();
    AddSubmit();
    AddLogs();
    AddCancel();
    AddHistory();
    AddUsage();
    AddKubernetes();
    AddStatus();
    AddExplain();
    AddApply();
    Add<LauncherFlags>("launcher", "Start the jobs of a master").first.group("");  // hidden
  }

  int Execute(int argc) {
    // CLI11 would interpret some of a job's arguments, such as [1,2].
    if (argc > 1 && std::string_view(argv_[1]) == "submit") {
      char** const end = argv_ + argc;
      char** const separator = std::find(argv_, end, std::string_view("--"));
      if (separator != end) submitted_command_->assign(separator + 1, end);
      argc = static_cast<int>(separator - argv_);
    }
    try {
      app_.parse(argc, argv_);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : kBadInput;
    }
    return selected_command_();
  }

 private:
  // Adds a subcommand, and returns it with the flags that its options fill in.
  template <class Flags>
  std::pair<CLI::App&, Flags&> Add(const std::string& name, const std::string& description) {
    auto flags = std::make_shared<Flags>();
    CLI::App& command = *app_.add_subcommand(name, description);
    command.callback(
        [this, flags] { selected_command_ = [this, flags] { return Start(*flags); }; });
    return {command, *flags};
  }

  template <class Flags>
  int Start(const Flags& flags) {
    if constexpr (std::is_constructible_v<NetworkCommand, Flags>) {
      return RunNetworkCommand(flags, argv_);
    } else {
      return Run(flags);
    }
  }

  void AddReplay() {
    auto [command, flags] = Add<ReplayFlags>("replay", "Run a scenario file through an allocator");
    command.add_option("FILE", flags.file, "The scenario, or - for standard input")->required();
    command.add_flag("--check", flags.check, "Compare the output with the file's > lines");
    command.add_flag("--summary", flags.summary, "Print only the run and refused lines");
    command.add_flag("--devices", flags.devices, "Append device indexes to place lines");
    command.add_flag("--preemption", flags.preemption,
                     "Print nominations, and the reason for each eviction");
    command.footer(
        "Exit status: 0, or 1 if a line was refused (with --check: if the output differs),\n"
        "or 2 at the first malformed line.");
  }

  void AddSimulate() {
    auto [command, flags] =
        Add<SimulateFlags>("simulate", "Replay a job trace under other policies");
    command.add_option("TRACE", flags.traces, "SWF, sacct, openb or CSV files, gzipped or not");
    command.add_option("--history", flags.history, "Replay the finished tasks of a master")
        ->type_name("STATE_DIRECTORY");
    command
        .add_option("--config", flags.configs,
                    "A scenario of options, agents and quota; may repeat")
        ->type_name("FILE")
        ->allow_extra_args(false);
    command.add_option("--role", flags.role,
                       "A job's role, from {user} and {account}; by default {user}, or its "
                       "recorded role with --history");
    command.add_option("--load", flags.load, "Multiply the arrival rate")->capture_default_str();
    command.add_option("--eviction-grace", flags.eviction_grace, "How long a victim keeps running")
        ->type_name("SECONDS")
        ->capture_default_str();
    command.add_flag("--json", flags.json, "Print JSON instead of the table");
    command.add_option("--jobs-csv", flags.jobs_csv, "Write each job's start time")
        ->type_name("FILE");
    command.add_option("--report", flags.report, "Write an HTML page with charts")
        ->type_name("FILE");
    command.footer(
        "Example: allot simulate jobs.swf.gz --config today.scn --config proposal.scn --report "
        "report.html");
  }

  void AddServe() {
    auto [command, flags] = Add<ServeFlags>("serve", "Run a master for other processes to join");
    command.add_option("FILE", flags.file, "A scenario of options and events, applied at start");
    AddAddress(command, flags.address, "--listen", "Also serve gRPC on TCP, with mutual TLS");
    AddHttp(command, flags);
    command.add_option("--state", flags.state, "Where to keep settings [$XDG_STATE_HOME/allot]")
        ->type_name("DIR");
    command.add_option("--resources", flags.resources, "Override what the local agent detects")
        ->type_name("R")
        ->needs(command.add_flag("--local-agent", flags.local_agent,
                                 "Run the jobs of `allot submit` on this machine"));
    const auto add_time = [](CLI::App& to, const char* name, auto& seconds, const char* help) {
      to.add_option(name, seconds, help)->type_name("SECONDS");
    };
    add_time(command, "--offer-timeout", flags.offer_timeout,
             "Rescind an offer that is unanswered this long, or `off` [60]");
    add_time(command, "--agent-reregister-timeout", flags.agent_reregister_timeout,
             "Remove an agent that is away this long [600]");
    add_time(command, "--failover-timeout", flags.failover_timeout,
             "Remove a framework whose scheduler is away this long [600]");
    add_time(command, "--eviction-grace", flags.eviction_grace, "Then kill an evicted task [30]");
    add_time(command, "--rejoin-time", flags.rejoin_time,
             "After a restart, wait at most this long for agents [60]");
    command.footer(
        "With no flags it serves gRPC on a Unix socket that only your user can reach, and\n"
        "read-only HTTP on loopback. A TCP port for gRPC always needs mutual TLS. Other users\n"
        "and other hosts can read only /metrics and /healthz. SIGTERM or Ctrl-C ends it.");
  }

  void AddSubmit() {
    auto [command, flags] = Add<SubmitFlags>("submit", "Queue a command, and print its job id");
    submitted_command_ = &flags.command;
    command.add_option("COMMAND", flags.command, "The program and its arguments, after --")
        ->check([](const std::string&) { return std::string("put -- before the command"); });
    command.add_option("--resources", flags.resources, "What each job needs")
        ->capture_default_str();
    command.add_option("--role", flags.role, "The role to charge")->capture_default_str();
    command.add_option("--user", flags.user, "The user to charge [your login name]");
    command.add_option("--group", flags.group, "The group to charge");
    command.add_option("--retries", flags.retries, "Run a failed job again, up to this many times");
    command.add_option("--env", flags.environment, "Set a variable; may repeat")
        ->type_name("NAME=VALUE")
        ->allow_extra_args(false);
    command.add_flag("--wait", flags.wait, "Wait for the job, and exit with its status");
    for (const AskFlag& flag : kAskFlags) {
      std::string name = std::string("--") + flag.key;
      std::ranges::replace(name, '_', '-');
      command.add_option(name, flags.ask_keys[flag.key], flag.help)
          ->type_name(flag.type_name)
          ->allow_extra_args(false)
          ->group("Keys of the ask");
    }
    AddSocket(command, flags.socket);
  }

  void AddLogs() {
    auto [command, flags] = Add<LogsFlags>("logs", "Print a job's output");
    command.add_option("JOB", flags.job, "The job id")->required();
    command.add_flag("-f,--follow", flags.follow, "Keep printing until the job has finished");
    AddSocket(command, flags.socket);
  }

  void AddCancel() {
    auto [command, flags] = Add<CancelFlags>("cancel", "Stop jobs, and print their ids");
    command.add_option("JOB", flags.jobs, "Job ids");
    command.add_option("--role", flags.role, "The jobs of this role and its subroles");
    command.add_option("--user", flags.user, "The jobs of this user");
    AddSocket(command, flags.socket);
  }

  void AddHistory() {
    auto [command, flags] = Add<HistoryFlags>("history", "List past and present tasks");
    command.add_option("FRAMEWORK", flags.framework, "Only its tasks; `jobs` means all jobs");
    command.add_option("TASK", flags.task, "Only this task or job id");
    command.add_option("--limit", flags.limit, "List the last N")->capture_default_str();
    AddReportFlags(command, flags);
  }

  void AddUsage() {
    auto [command, flags] = Add<UsageFlags>("usage", "Sum the resource-hours that tasks have used");
    command.add_option("--by", flags.by, "The key of each row")
        ->check(CLI::IsMember({"role", "user", "group"}))
        ->capture_default_str();
    AddReportFlags(command, flags);
  }

  static void AddReportFlags(CLI::App& command, ReportFlags& flags) {
    command.add_option("--since", flags.since, "Only this recent period, such as 7d")
        ->type_name("TIME");
    command.add_flag("--csv", flags.csv, "Print CSV")
        ->excludes(command.add_flag("--json", flags.json, "Print JSON"));
    AddSocket(command, flags.socket);
  }

  void AddKubernetes() {
    auto [command, flags] = Add<KubernetesFlags>("kubernetes", "Run as a Kubernetes scheduler");
    command
        .add_option("--kubeconfig", flags.kubeconfig,
                    "[$KUBECONFIG, the pod's service account, or ~/.kube/config]")
        ->type_name("FILE");
    command.add_option("--scheduler-name", flags.scheduler_names, "The schedulerName; may repeat")
        ->type_name("NAME")
        ->capture_default_str();
    command.add_option("--namespace", flags.namespace_name, "Of the ConfigMap and the Lease allot")
        ->type_name("NS")
        ->capture_default_str();
    AddHttp(command, flags);
    AddSocket(command, flags.socket);
    command.footer("Replicas elect one leader. SIGTERM or Ctrl-C hands over to the next at once.");
  }

  void AddStatus() {
    auto [command, flags] = Add<StatusFlags>("status", "Print a running master's role tree");
    command.add_flag("--json", flags.json, "Print JSON, with users, groups and frameworks too");
    AddCall(command, flags);
  }

  void AddExplain() {
    auto [command, flags] = Add<ExplainFlags>("explain", "Ask a running master why work waits");
    command.add_option("FRAMEWORK", flags.framework, "Why it gets no offers")->required();
    command.add_option("TASK", flags.task, "Instead, why this ask of it waits");
    command.add_flag("--json", flags.json, "Print JSON, with each reason's code and details");
    AddCall(command, flags);
  }

  void AddApply() {
    auto [command, flags] = Add<ApplyFlags>("apply", "Send events, such as a quota, to a master");
    command.add_option("FILE", flags.file, "Scenario lines, or - for standard input")->required();
    AddCall(command, flags);
  }

  static void AddCall(CLI::App& command, CallFlags& flags) {
    AddAddress(command, flags.address, "--connect", "A master's TCP port, with mutual TLS");
    command.get_option("--connect")->excludes("--socket");
    command.add_option("--timeout", flags.timeout, "How long to wait for the answer")
        ->type_name("SECONDS")
        ->capture_default_str();
    command.footer("Exit status: 0, or 1 if refused, 2 for bad input, 3 if no master answers.");
  }

  static void AddHttp(CLI::App& command, HttpFlags& flags) {
    command.add_option("--http", flags.http, "Where to serve HTTP; port 0 picks a free one")
        ->type_name("HOST:PORT")
        ->capture_default_str();
    command.add_flag("--http-public", flags.http_public,
                     "Serve the status page, /state and /explain to every client");
  }

  static void AddSocket(CLI::App& command, std::string& path) {
    command.add_option("--socket", path, "The Unix socket [$XDG_RUNTIME_DIR/allot.sock]")
        ->type_name("PATH");
  }

  static void AddAddress(CLI::App& command, AddressFlags& flags, const std::string& tcp_flag,
                         const std::string& tcp_help) {
    AddSocket(command, flags.socket);
    CLI::Option* tcp = command.add_option(tcp_flag, flags.tcp, tcp_help)->type_name("HOST:PORT");
    for (CLI::Option* file : {command.add_option("--ca", flags.ca, "The authority's certificate"),
                              command.add_option("--cert", flags.cert, "This side's certificate"),
                              command.add_option("--key", flags.key, "Its key")}) {
      tcp->needs(file->type_name("FILE")->needs(tcp));
    }
  }

  char** argv_;
  std::vector<std::string>* submitted_command_ = nullptr;
  CLI::App app_{"allot shares out a cluster's resources among its schedulers.", "allot"};
  std::function<int()> selected_command_;
};

}  // namespace
}  // namespace allot::cli

int main(int argc, char** argv) {
  FLAGS_logtostderr = true;
  google::InitGoogleLogging("allot");
  try {
    return allot::cli::CommandLine(argv).Execute(argc);
  } catch (const std::exception& exception) {
    std::fprintf(stderr, "allot: %s\n", exception.what());
    return allot::cli::kBadInput;
  }
}
