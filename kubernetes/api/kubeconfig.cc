#include "kubernetes/api/kubeconfig.h"

#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <yaml-cpp/yaml.h>

#include <cstring>
#include <fstream>
#include <map>

#include "base/status.h"

namespace allot::kubernetes {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxConfigFileBytes = size_t{16} << 20;

absl::StatusOr<std::string> ReadConfigFile(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::array<char, 4096> buffer{};
  while (file && text.size() <= kMaxConfigFileBytes) {
    text.append(buffer.data(), file.read(buffer.data(), buffer.size()).gcount());
  }
  if (text.size() > kMaxConfigFileBytes) {
    return OutOfRangeError(path.string(), " exceeds the limit of ", kMaxConfigFileBytes, " bytes");
  }
  if (!file.eof()) return NotFoundError("cannot read ", path.string(), ": ", std::strerror(errno));
  return text;
}

std::string GetEnvironmentVariable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// A cluster, a user or a context.
struct ConfigEntry {
  YAML::Node fields;
  fs::path directory;  // of its file, which its paths are relative to

  std::string GetString(const char* key) const {
    const YAML::Node field = fields[key];
    return field && !field.IsNull() ? field.as<std::string>() : "";
  }

  fs::path GetPath(const char* key) const {
    const std::string path = GetString(key);
    return path.empty() ? fs::path() : directory / path;
  }

  // The base64 field `key`-data, or the file at `key`.
  absl::StatusOr<DataSource> GetPemSource(const char* key) const {
    DataSource source{.path = GetPath(key)};
    if (!absl::Base64Unescape(GetString(absl::StrCat(key, "-data").c_str()), &source.data)) {
      return InvalidArgumentError(key, "-data is not base64");
    }
    return source;
  }
};

// Several kubeconfig files, in which the first definition of each name wins.
class MergedKubeconfig {
 public:
  void AddFile(const std::string& text, const fs::path& path) {
    const ConfigEntry file{YAML::Load(text), fs::absolute(path).parent_path()};
    if (current_context_.empty()) current_context_ = file.GetString("current-context");
    for (const std::string type : {"cluster", "user", "context"}) {
      for (const YAML::Node& item : file.fields[type + "s"]) {
        entries_.try_emplace({type, item["name"].as<std::string>("")},
                             item[type] ? item[type] : YAML::Node(), file.directory);
      }
    }
  }

  absl::StatusOr<ClusterConfig> Resolve() const {
    if (current_context_.empty()) return InvalidArgumentError("current-context is not set");
    ALLOT_ASSIGN_OR_RETURN(context, FindEntry("context", current_context_));
    ALLOT_ASSIGN_OR_RETURN(cluster, FindEntry("cluster", context.GetString("cluster")));
    ClusterConfig config;
    ALLOT_RETURN_IF_ERROR(ReadCluster(cluster, config));
    if (context.GetString("user").empty()) return config;
    ALLOT_ASSIGN_OR_RETURN(user, FindEntry("user", context.GetString("user")));
    ALLOT_RETURN_IF_ERROR(ReadUser(user, config));
    return config;
  }

 private:
  absl::StatusOr<ConfigEntry> FindEntry(const std::string& type, const std::string& name) const {
    const auto entry = entries_.find({type, name});
    if (entry == entries_.end()) return NotFoundError("no ", type, " is named \"", name, "\"");
    return entry->second;
  }

  static absl::Status ReadCluster(const ConfigEntry& cluster, ClusterConfig& config) {
    config.server = std::string(absl::StripSuffix(cluster.GetString("server"), "/"));
    if (config.server.empty()) return InvalidArgumentError("the cluster has no server");
    if (!absl::StrContains(config.server, "://")) config.server.insert(0, "https://");
    config.tls_server_name = cluster.GetString("tls-server-name");
    config.proxy_url = cluster.GetString("proxy-url");
    config.skips_tls_verification = cluster.fields["insecure-skip-tls-verify"].as<bool>(false);
    ALLOT_ASSIGN_OR_RETURN(authority, cluster.GetPemSource("certificate-authority"));
    config.certificate_authority = authority;
    return absl::OkStatus();
  }

  static absl::Status ReadUser(const ConfigEntry& user, ClusterConfig& config) {
    for (const char* key : {"auth-provider", "username", "as"}) {
      if (user.fields[key] && !user.fields[key].IsNull()) {
        return InvalidArgumentError("the user's field ", key,
                                    " is not supported: use token, client-certificate or exec");
      }
    }
    config.token.path = user.GetPath("tokenFile");
    if (config.token.path.empty()) config.token.data = user.GetString("token");
    ALLOT_ASSIGN_OR_RETURN(certificate, user.GetPemSource("client-certificate"));
    ALLOT_ASSIGN_OR_RETURN(key, user.GetPemSource("client-key"));
    config.client_certificate = certificate;
    config.client_key = key;
    if (const YAML::Node exec = user.fields["exec"]; exec && !exec.IsNull()) {
      config.exec_plugin = ReadExecPlugin({exec, user.directory});
    }
    return absl::OkStatus();
  }

  static ExecPlugin ReadExecPlugin(const ConfigEntry& exec) {
    const std::string command = exec.GetString("command");
    ExecPlugin plugin{
        .api_version = exec.GetString("apiVersion"),
        .arguments = {absl::StrContains(command, '/') ? exec.GetPath("command").string() : command},
        .provides_cluster_info = exec.fields["provideClusterInfo"].as<bool>(false)};
    for (const YAML::Node& argument : exec.fields["args"]) {
      plugin.arguments.push_back(argument.as<std::string>());
    }
    for (const YAML::Node& fields : exec.fields["env"]) {
      const ConfigEntry variable{fields};
      plugin.environment.push_back(variable.GetString("name") + "=" + variable.GetString("value"));
    }
    return plugin;
  }

  std::string current_context_;
  std::map<std::pair<std::string, std::string>, ConfigEntry> entries_;  // by type and name
};

// `path_list` is for error messages.
absl::StatusOr<ClusterConfig> LoadKubeconfigs(const std::vector<std::string>& paths,
                                              const std::string& path_list) {
  absl::StatusOr<ClusterConfig> config;
  try {
    MergedKubeconfig kubeconfig;
    for (const std::string& path : paths) {
      ALLOT_ASSIGN_OR_RETURN(text, ReadConfigFile(path));
      kubeconfig.AddFile(text, path);
    }
    config = kubeconfig.Resolve();
  } catch (const YAML::Exception& exception) {
    config = InvalidArgumentError("not a kubeconfig: ", exception.what());
  }
  if (!config.ok()) return InvalidArgumentError(path_list, ": ", config.status().message());
  return config;
}

ClusterConfig MakeInClusterConfig(std::string host, const fs::path& directory) {
  if (absl::StrContains(host, ':')) host = "[" + host + "]";
  return {.server = "https://" + host + ":" + GetEnvironmentVariable("KUBERNETES_SERVICE_PORT"),
          .certificate_authority = {.path = directory / "ca.crt"},
          .token = {.path = directory / "token"}};
}

}  // namespace

absl::StatusOr<std::string> DataSource::Read() const {
  if (!data.empty() || path.empty()) return data;
  return ReadConfigFile(path);
}

absl::StatusOr<ClusterConfig> LoadClusterConfig(const std::string& kubeconfig_path,
                                                const fs::path& service_account_directory) {
  if (!kubeconfig_path.empty()) return LoadKubeconfigs({kubeconfig_path}, kubeconfig_path);
  if (const std::string path_list = GetEnvironmentVariable("KUBECONFIG"); !path_list.empty()) {
    std::vector<std::string> paths = absl::StrSplit(path_list, ':');
    std::erase_if(paths, [](const std::string& path) { return !fs::exists(path); });
    if (paths.empty()) return NotFoundError("no file in KUBECONFIG=", path_list, " exists");
    return LoadKubeconfigs(paths, path_list);
  }
  if (const std::string host = GetEnvironmentVariable("KUBERNETES_SERVICE_HOST"); !host.empty()) {
    return MakeInClusterConfig(host, service_account_directory);
  }
  const std::string default_path = GetEnvironmentVariable("HOME") + "/.kube/config";
  if (!fs::exists(default_path)) {
    return NotFoundError("not in a pod, and ", default_path, " does not exist: pass --kubeconfig");
  }
  return LoadKubeconfigs({default_path}, default_path);
}

}  // namespace allot::kubernetes
