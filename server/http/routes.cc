#include "server/http/routes.h"

#include <allot/json.h>

#include "base/status.h"
#include "server/http/page_files.h"
#include "server/http/prometheus.h"
#include "server/http/state.h"

namespace allot {
namespace {

using Body = absl::StatusOr<std::string>;

Body GetMetrics(const MasterClient& master, const HttpQuery& /*query*/) {
  ALLOT_ASSIGN_OR_RETURN(metrics, master.ReadMetrics());
  return ToPrometheusText(*metrics);
}

// Sends a cheap query that only the allocator can answer, so it checks the facade too.
Body CheckHealth(const MasterClient& master, const HttpQuery& /*query*/) {
  v1::Event event;
  event.mutable_list_inverse_offers();
  ALLOT_RETURN_IF_ERROR(master.Query(event).status());
  return "ok\n";
}

Body GetState(const MasterClient& master, const HttpQuery& query) {
  ALLOT_ASSIGN_OR_RETURN(state, ReadState(master, query));
  return ToJson(state);
}

Body GetExplanation(const MasterClient& master, const HttpQuery& query) {
  const auto framework = GetQueryValue(query, "framework");
  if (!framework) return InvalidArgumentError("use /explain?framework=F, with &task=T for an ask");
  v1::Event event;
  event.mutable_explain()->set_framework(*framework);
  event.mutable_explain()->set_task(GetQueryValue(query, "task").value_or(""));
  ALLOT_ASSIGN_OR_RETURN(answer, master.Query(event));
  return ToJson(answer.explanation());
}

HttpRoute MakeStaticRoute(const std::string& type, const char* text) {
  return {type + "; charset=utf-8", [text](const HttpQuery&, HttpRoute::Deadline) { return text; }};
}

}  // namespace

HttpRoutes MakeRoutes(const MasterClient& master) {
  const auto bind_master = [&](auto handler) {
    return [master, handler](const HttpQuery& query, HttpRoute::Deadline deadline) {
      return handler(master.WithDeadline(deadline), query);
    };
  };
  constexpr size_t kThreadCount = 2;
  return {{"/metrics",
           {.content_type = "text/plain; version=0.0.4; charset=utf-8",
            .handler = bind_master(GetMetrics),
            .thread_count = kThreadCount,
            .is_public = true}},
          {"/healthz",
           {.content_type = "text/plain; charset=utf-8",
            .handler = bind_master(CheckHealth),
            .thread_count = kThreadCount,
            .timeout = limits::kMaxHealthCheckTime,
            .is_public = true}},
          {"/state", {"application/json", bind_master(GetState), kThreadCount}},
          {"/explain", {"application/json", bind_master(GetExplanation), kThreadCount}},
          {"/", MakeStaticRoute("text/html", kPageHtml)},
          {"/status.css", MakeStaticRoute("text/css", kPageCss)},
          {"/status.js", MakeStaticRoute("text/javascript", kPageJs)}};
}

}  // namespace allot
