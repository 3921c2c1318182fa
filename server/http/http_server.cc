#include <allot/http_server.h>

#include "server/http/routes.h"

namespace allot {

absl::StatusOr<std::unique_ptr<HttpServer>> StartHttpServer(const Master& master,
                                                            const HostPort& address,
                                                            const HttpOptions& options) {
  HttpRoutes routes = MakeRoutes(MasterClient(master));
  for (auto& [path, route] : routes) route.is_public |= options.is_public;
  return ServeHttp(address, std::move(routes));
}

}  // namespace allot
