#include "examples/database_scheduler.h"

#include <absl/strings/substitute.h>
#include <allot/translate.h>

namespace allot::examples {
namespace {

// How long a scheduler that knows of no volume looks for one before it makes one.
constexpr Duration kSearchTime = std::chrono::seconds(3);

}  // namespace

DatabaseScheduler::DatabaseScheduler(Identity identity) : Scheduler(std::move(identity)) {
  const std::string owner = this->identity().role + "@database";
  unreserved_ = Parse("cpus:1;mem:1024;disk:1024");
  reserved_ = Parse(absl::Substitute("cpus($0):1;mem($0):1024;disk($0):1024", owner));
  volume_ = Parse(absl::Substitute("disk($0)[volume=data]:1024", owner));
  task_size_ = Parse(absl::Substitute("cpus($0):1;mem($0):1024", owner)) + volume_;
}

void DatabaseScheduler::OnJoined() { search_until_ = now() + kSearchTime; }

std::vector<v1::Step> DatabaseScheduler::OnOffer(const v1::Offer& offer, Resources offered) {
  if (!IsDown() || (!volume_agent_.empty() && volume_agent_ != offer.agent())) return {};
  if (offered.Contains(task_size_)) {
    log_callback("is back at its volume on " + offer.agent());
    return {MakeLaunchStep("server", task_size_)};
  }
  if (now() < search_until_ || !offered.Contains(unreserved_)) return {};
  log_callback("creates its volume on " + offer.agent());
  v1::Step reserve;
  ToMessages(reserved_, *reserve.mutable_reserve()->mutable_resources());
  v1::Step create;
  ToMessages(volume_, *create.mutable_create()->mutable_resources());
  return {reserve, create, MakeLaunchStep("server", task_size_)};
}

}  // namespace allot::examples
