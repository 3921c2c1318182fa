#include "kubernetes/api/api_client.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <curl/curl.h>
#include <glog/logging.h>

namespace allot::kubernetes {

// With the watches, this stays below the server's 100 streams for a connection. Larger bursts
// overflow the buffers of the server's watchers.
constexpr size_t kMaxRequestsInFlight = 32;
constexpr long kUploadBufferBytes = 16'384;  // libcurl's minimum; each request allocates it

template <auto kFree>
struct CurlDeleter {
  void operator()(auto* pointer) const { kFree(pointer); }
};
template <class Type, auto kFree>
using CurlPointer = std::unique_ptr<Type, CurlDeleter<kFree>>;

struct Transfer {
  ApiRequest request;
  ApiClient::Callback on_response;
  std::string request_body;
  std::string received;
  std::array<char, CURL_ERROR_SIZE> error{};
  CurlPointer<curl_slist, curl_slist_free_all> headers;
  CurlPointer<CURL, curl_easy_cleanup> handle{curl_easy_init()};

  void AddHeader(const std::string& line) {
    headers.reset(curl_slist_append(headers.release(), line.c_str()));
  }

  int GetStatus() const {
    long status = 0;
    curl_easy_getinfo(handle.get(), CURLINFO_RESPONSE_CODE, &status);
    return static_cast<int>(status);
  }

  // Returns false if the watch is to end.
  bool DeliverLines() {
    if (GetStatus() != 200) return true;
    const size_t size = received.rfind('\n') + 1;
    const bool continues = request.on_lines({received.data(), size});
    received.erase(0, size);
    return continues;
  }
};

namespace {

size_t AppendReceived(char* data, size_t /*one*/, size_t size, void* received) {
  static_cast<std::string*>(received)->append(data, size);
  return size;
}

void SetBlobOption(CURL* handle, CURLoption option, const std::string& data) {
  if (data.empty()) return;
  curl_blob blob{const_cast<char*>(data.data()), data.size(), CURL_BLOB_COPY};
  curl_easy_setopt(handle, option, &blob);
}

std::string GetUrlPart(CURLU* url, CURLUPart part) {
  char* text = nullptr;
  curl_url_get(url, part, &text, 0);
  return text == nullptr ? "" : CurlPointer<char, curl_free>(text).get();
}

}  // namespace

bool ApiResponse::IsBlockedByDisruptionBudget() const {
  return status == 429 && absl::StrContains(body, "DisruptionBudget");
}

std::string ApiResponse::FormatError() const {
  if (status == 0) return body;
  const Json document = ParseJson(body).value_or(nullptr);
  const absl::string_view message = JsonView(document)["message"].AsStringView();
  return absl::StrCat("HTTP ", status, message.empty() ? "" : ": ", message);
}

std::string EscapeQueryValue(const std::string& value) {
  return CurlPointer<char, curl_free>(curl_easy_escape(nullptr, value.c_str(), 0)).get();
}

class ApiClient::Impl {
 public:
  explicit Impl(CredentialProvider& credential_provider)
      : credential_provider_(credential_provider), base_url_(credential_provider.config().server) {
    curl_global_init(CURL_GLOBAL_DEFAULT);
    multi_.reset(curl_multi_init());
    const CurlPointer<CURLU, curl_url_cleanup> url(curl_url());
    curl_url_set(url.get(), CURLUPART_URL, base_url_.c_str(), 0);
    const std::string host = GetUrlPart(url.get(), CURLUPART_HOST);
    // libcurl verifies the URL's host name, so the real host goes into CURLOPT_CONNECT_TO.
    if (const std::string& name = credential_provider.config().tls_server_name; !name.empty()) {
      connect_to_.reset(curl_slist_append(nullptr, absl::StrCat("::", host, ":").c_str()));
      base_url_.replace(base_url_.find(host, base_url_.find("//")), host.size(), name);
    }
    is_loopback_ = host == "localhost" || host == "[::1]" || host == "127.0.0.1";
  }

  ~Impl() {
    for (const auto& [handle, transfer] : transfers_)
      curl_multi_remove_handle(multi_.get(), handle);
  }

  void Send(ApiRequest request, Callback on_response) {
    auto transfer = std::make_unique<Transfer>(std::move(request), std::move(on_response));
    CURL* handle = CHECK_NOTNULL(transfer->handle.get());
    SetConnectionOptions(*transfer);
    SetRequestOptions(*transfer);
    curl_multi_add_handle(multi_.get(), handle);
    if (transfer->request.on_lines) watches_.push_back(transfer.get());
    transfers_.emplace(handle, std::move(transfer));
  }

  size_t GetRequestCount() const { return transfers_.size() - watches_.size(); }

  bool HasCapacity() const {
    return GetRequestCount() < kMaxRequestsInFlight && Clock::now() >= resume_time_;
  }

  void Poll(std::chrono::milliseconds timeout) {
    int count = 0;
    curl_multi_poll(multi_.get(), nullptr, 0, static_cast<int>(timeout.count()), nullptr);
    curl_multi_perform(multi_.get(), &count);
    for (Transfer* watch : std::vector(watches_)) {
      if (!watch->DeliverLines()) Complete(watch->handle.get(), CURLE_OK);
    }
    while (const CURLMsg* message = curl_multi_info_read(multi_.get(), &count)) {
      Complete(message->easy_handle, message->data.result);
    }
  }

 private:
  void SetConnectionOptions(Transfer& transfer) {
    CURL* handle = transfer.handle.get();
    const ClusterConfig& config = credential_provider_.config();
    const Credentials& credentials = credential_provider_.GetCredentials();
    curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "https,http");
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_PIPEWAIT, 1L);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, 10L);
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPIDLE, 15L);
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPINTVL, 3L);
    curl_easy_setopt(handle, CURLOPT_CONNECT_TO, connect_to_.get());
    // As for kubectl, $https_proxy does not apply to loopback.
    if (is_loopback_ || !config.proxy_url.empty()) {
      curl_easy_setopt(handle, CURLOPT_PROXY, config.proxy_url.c_str());
    }
    if (config.skips_tls_verification) {
      curl_easy_setopt(handle, CURLOPT_SSL_VERIFYPEER, 0L);
      curl_easy_setopt(handle, CURLOPT_SSL_VERIFYHOST, 0L);
    }
    if (!credentials.certificate_authority.empty()) {
      curl_easy_setopt(handle, CURLOPT_CAPATH, nullptr);  // trusts no other authority
    }
    SetBlobOption(handle, CURLOPT_CAINFO_BLOB, credentials.certificate_authority);
    SetBlobOption(handle, CURLOPT_SSLCERT_BLOB, credentials.client_certificate);
    SetBlobOption(handle, CURLOPT_SSLKEY_BLOB, credentials.client_key);
    // As for kubectl, a token is never sent without TLS.
    if (!credentials.token.empty() && absl::StartsWithIgnoreCase(base_url_, "https:")) {
      transfer.AddHeader("Authorization: Bearer " + credentials.token);
    }
  }

  void SetRequestOptions(Transfer& transfer) const {
    CURL* handle = transfer.handle.get();
    const ApiRequest& request = transfer.request;
    curl_easy_setopt(handle, CURLOPT_URL, (base_url_ + request.path).c_str());
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request.method);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "allot");
    curl_easy_setopt(handle, CURLOPT_TIMEOUT, static_cast<long>(request.timeout.count()));
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, transfer.error.data());
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, AppendReceived);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, &transfer.received);
    if (!request.body.is_null()) {
      transfer.request_body = boost::json::serialize(request.body);
      curl_easy_setopt(handle, CURLOPT_UPLOAD_BUFFERSIZE, kUploadBufferBytes);
      curl_easy_setopt(handle, CURLOPT_POSTFIELDS, transfer.request_body.c_str());
      transfer.AddHeader(absl::string_view(request.method) == "PATCH"
                             ? "Content-Type: application/strategic-merge-patch+json"
                             : "Content-Type: application/json");
    }
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, transfer.headers.get());
  }

  void Complete(CURL* handle, CURLcode result) {
    const std::unique_ptr<Transfer> transfer = std::move(transfers_.extract(handle).mapped());
    std::erase(watches_, transfer.get());
    curl_off_t retry_after_seconds = 0;
    curl_easy_getinfo(handle, CURLINFO_RETRY_AFTER, &retry_after_seconds);
    ApiResponse response{transfer->GetStatus(), std::move(transfer->received),
                         std::chrono::seconds(std::clamp<curl_off_t>(retry_after_seconds, 0, 60))};
    if (result != CURLE_OK) {
      response = {0, transfer->error[0] != 0 ? transfer->error.data() : curl_easy_strerror(result)};
    }
    curl_multi_remove_handle(multi_.get(), handle);
    if (response.status == 401) credential_provider_.Invalidate();
    if (response.status == 0 || response.status == 401 ||
        (response.status == 429 && !response.IsBlockedByDisruptionBudget())) {
      resume_time_ = std::max(resume_time_, response.GetRetryTime(1));
    }
    transfer->on_response(response);
  }

  CredentialProvider& credential_provider_;
  std::string base_url_;
  bool is_loopback_ = false;
  CurlPointer<curl_slist, curl_slist_free_all> connect_to_;
  CurlPointer<CURLM, curl_multi_cleanup> multi_;
  absl::flat_hash_map<CURL*, std::unique_ptr<Transfer>> transfers_;
  std::vector<Transfer*> watches_;
  Clock::time_point resume_time_;  // of bulk writes
};

ApiClient::ApiClient(CredentialProvider& credential_provider)
    : impl_(std::make_unique<Impl>(credential_provider)) {}
ApiClient::~ApiClient() = default;

void ApiClient::Send(ApiRequest request, Callback on_response) {
  impl_->Send(std::move(request), std::move(on_response));
}
bool ApiClient::HasCapacity() const { return impl_->HasCapacity(); }
size_t ApiClient::GetRequestCount() const { return impl_->GetRequestCount(); }
void ApiClient::Poll(std::chrono::milliseconds timeout) { impl_->Poll(timeout); }

}  // namespace allot::kubernetes
