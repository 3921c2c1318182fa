// A master in one page: it starts allot, adds an agent, and runs a task for a scheduler.
#include <allot/master.h>
#include <allot/scenario.h>
#include <allot/translate.h>

#include <caf/all.hpp>
#include <iostream>

using allot::Parcel;
namespace v1 = allot::v1;

// A scheduler is any actor that subscribes. This one launches a task on its first offer.
static caf::behavior Scheduler(caf::event_based_actor* self, const caf::actor& master) {
  allot::InstallHandlers(*self);
  Parcel<v1::Request> hello;
  v1::Framework* framework = hello.edit().add_events()->mutable_subscribe()->mutable_framework();
  framework->set_id("hello");
  framework->add_roles()->set_role("eng");
  self->send(master, hello);
  return {
      [=](const Parcel<v1::Updates>& updates) {
        for (const v1::Offer& offer : updates->offers()) {
          std::cout << "offered " << allot::ToText(offer.resources()) << '\n';
          Parcel<v1::Request> request;
          v1::Accept* accept = request.edit().add_events()->mutable_accept();
          accept->add_offers(offer.id());
          v1::Step::Launch* launch = accept->add_steps()->mutable_launch();
          launch->set_task("greet");
          *launch->mutable_resources() = offer.resources();
          self->send(master, request);
        }
        for (const v1::Launch& launch : updates->launches()) {
          std::cout << launch.task().task() << " runs on " << launch.task().agent() << '\n';
          self->quit();
        }
      },
      [](const Parcel<v1::Reply>& reply) {
        for (const v1::Refusal& refusal : reply->refusals()) std::cerr << refusal.reason() << '\n';
      },
  };
}

int main() {
  allot::SystemConfig config;
  caf::actor_system system(config);
  const allot::Master master = allot::SpawnMaster(system).value();
  const caf::scoped_actor self(system);

  // An operator's events, here from text. A real agent is an actor that sends RegisterAgent.
  const char* const setup = R"(
      quota eng limits=cpus:4
      agent add node1 resources=cpus:16;mem:4096)";
  Parcel<v1::Request> request = allot::ParseScenario(setup, "setup").value().request;
  request.edit().set_as_operator(true);
  self->send(master.facade, request);

  self->wait_for(system.spawn(Scheduler, master.facade));
  self->send_exit(master.facade, caf::exit_reason::user_shutdown);
}
