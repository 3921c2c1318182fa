// Loading the configuration and the credentials. Nothing here connects to a server.
#include <gmock/gmock.h>

#include <fstream>

#include "kubernetes/api/credentials.h"

namespace allot::kubernetes {
namespace {

class KubeconfigTest : public testing::Test {
 protected:
  void SetUp() override {
    std::string path = testing::TempDir() + "allot-kubeconfig-XXXXXX";
    directory_ = mkdtemp(path.data());
    setenv("HOME", directory_.c_str(), /*replace=*/1);
    unsetenv("KUBECONFIG");
    unsetenv("KUBERNETES_SERVICE_HOST");
  }
  void TearDown() override { std::filesystem::remove_all(directory_); }

  std::string WriteFile(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((directory_ / name).parent_path());
    std::ofstream(directory_ / name) << text;
    return directory_ / name;
  }

  static std::string MakeKubeconfig(const std::string& user) {
    return "current-context: c\n"
           "contexts: [{name: c, context: {cluster: k, user: u}}]\n"
           "clusters: [{name: k, cluster: {server: 'https://127.0.0.1:1/'}}]\n"
           "users: [{name: u, user: " +
           user + "}]\n";
  }

  absl::StatusOr<Credentials> LoadCredentials(const std::string& path = "") const {
    absl::StatusOr<ClusterConfig> config = LoadClusterConfig(path, directory_ / "account");
    if (!config.ok()) return config.status();
    absl::StatusOr<CredentialProvider> provider = CredentialProvider::Create(*config);
    if (!provider.ok()) return provider.status();
    return provider->GetCredentials();
  }

  std::filesystem::path directory_;
};

TEST_F(KubeconfigTest, PrefersTheFlagThenTheVariableThenThePodThenTheHomeDirectory) {
  WriteFile(".kube/config", MakeKubeconfig("{token: home}"));
  EXPECT_EQ(LoadCredentials().value().token, "home");

  WriteFile("account/token", "pod\n");
  WriteFile("account/ca.crt", "authority");
  setenv("KUBERNETES_SERVICE_HOST", "::1", 1);
  setenv("KUBERNETES_SERVICE_PORT", "1", 1);
  EXPECT_EQ(LoadClusterConfig("", directory_).value().server, "https://[::1]:1");
  EXPECT_EQ(LoadCredentials().value().token, "pod");
  EXPECT_EQ(LoadCredentials().value().certificate_authority, "authority");

  setenv("KUBECONFIG", WriteFile("variable", MakeKubeconfig("{token: variable}")).c_str(), 1);
  EXPECT_EQ(LoadCredentials().value().token, "variable");
  EXPECT_EQ(LoadCredentials(WriteFile("flag", MakeKubeconfig("{token: flag}"))).value().token,
            "flag");
}

TEST_F(KubeconfigTest, MergesFilesAndResolvesPathsRelativeToEach) {
  WriteFile("first/token", "first");
  const std::string paths =
      WriteFile("first/config", "\xEF\xBB\xBFusers:\r\n- name: u\r\n  user: {tokenFile: token}") +
      ":" + (directory_ / "absent").string() + ":" + WriteFile("empty", "") + ":" +
      WriteFile("second", MakeKubeconfig("{token: second}"));
  setenv("KUBECONFIG", paths.c_str(), 1);
  EXPECT_EQ(LoadCredentials().value().token, "first");
  EXPECT_EQ(LoadClusterConfig("").value().server, "https://127.0.0.1:1");
}

TEST_F(KubeconfigTest, NamesTheCauseOfAnError) {
  for (const auto& [text, expected] : std::map<std::string, std::string>{
           {"", "current-context is not set"},
           {"{", "not a kubeconfig"},
           {"current-context: x", "no context is named \"x\""},
           {MakeKubeconfig("{auth-provider: {name: oidc}}"), "auth-provider is not supported"},
           {MakeKubeconfig("{client-key-data: '%'}"), "client-key-data is not base64"},
           {MakeKubeconfig("{tokenFile: absent}"), "absent: No such file"},
           {MakeKubeconfig("{token: \"a\\nb\"}"), "line break"},
           {MakeKubeconfig("{exec: {command: ./absent}}"), "cannot run"},
           {MakeKubeconfig("{exec: {command: 'false'}}"), "false failed with exit status 1"},
           {MakeKubeconfig("{exec: {command: echo, args: [text]}}"), "no ExecCredential"}}) {
    EXPECT_THAT(std::string(LoadCredentials(WriteFile("config", text)).status().message()),
                testing::HasSubstr(expected));
  }
  EXPECT_THAT(std::string(LoadCredentials().status().message()),
              testing::HasSubstr("--kubeconfig"));
}

}  // namespace
}  // namespace allot::kubernetes
