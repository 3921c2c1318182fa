#include <allot/actor_system.h>
#include <glog/logging.h>

#include <caf/actor_system.hpp>
#include <caf/scheduled_actor.hpp>

namespace allot {

SystemConfig::SystemConfig() { set("scheduler.policy", caf::atom("sharing")); }

void InstallHandlers(caf::scheduled_actor& self) {
  self.set_default_handler(
      [](caf::scheduled_actor* actor, caf::message_view&) -> caf::result<caf::message> {
        LOG(WARNING) << actor->name() << " dropped a message of an unexpected type";
        if (actor->current_message_id().is_request()) return caf::sec::unexpected_message;
        return caf::make_message();
      });
  self.set_error_handler([](caf::scheduled_actor* actor, caf::error& error) {
    VLOG(1) << actor->name() << " dropped an error: " << actor->system().render(error);
  });
  self.set_exception_handler([](caf::scheduled_actor* actor, std::exception_ptr& thrown) {
    std::string what = "an unknown exception";
    try {
      std::rethrow_exception(thrown);
    } catch (const std::exception& exception) {
      what = exception.what();
    } catch (...) {  // NOLINT(bugprone-empty-catch): `what` says all that is known
    }
    LOG(ERROR) << actor->name() << " ends because of " << what;
    return caf::make_error(caf::sec::runtime_error, std::move(what));
  });
}

}  // namespace allot
