// The subcommands that run a master or talk to one.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace allot::cli {

// An omitted flag is empty.
struct AddressFlags {
  std::string socket;
  std::string tcp;  // --listen or --connect
  std::string ca;
  std::string cert;
  std::string key;
};

struct HttpFlags {
  std::string http = "127.0.0.1:7070";
  bool http_public = false;
};

struct ServeFlags : HttpFlags {
  std::string file;
  AddressFlags address;
  std::string state;
  bool local_agent = false;
  std::string resources;
  // In seconds.
  std::optional<std::string> offer_timeout;  // or "off"
  std::optional<double> agent_reregister_timeout;
  std::optional<double> failover_timeout;
  std::optional<double> eviction_grace;
  std::optional<double> rejoin_time;
};
int Run(const ServeFlags& flags);

struct KubernetesFlags : HttpFlags {
  std::string kubeconfig;
  std::vector<std::string> scheduler_names = {"allot"};
  std::string namespace_name = "kube-system";
  std::string socket;
};
int Run(const KubernetesFlags& flags);

struct CallFlags {
  AddressFlags address;
  double timeout = 10;  // seconds
};

struct StatusFlags : CallFlags {
  bool json = false;
};
int Run(const StatusFlags& flags);

struct ExplainFlags : CallFlags {
  std::string framework;
  std::string task;
  bool json = false;
};
int Run(const ExplainFlags& flags);

struct ApplyFlags : CallFlags {
  std::string file;
};
int Run(const ApplyFlags& flags);

}  // namespace allot::cli
