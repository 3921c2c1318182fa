#include "messages/scenario/command_parser.h"

#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <array>

#include "base/status.h"
#include "messages/numbers.h"
#include "messages/scenario/framework_keys.h"
#include "messages/scenario/placement_keys.h"
#include "messages/scenario/task_keys.h"

namespace allot {
namespace {

using absl::string_view;
using google::protobuf::RepeatedPtrField;

std::optional<string_view> ParseOptionalId(string_view wildcard, string_view word) {
  return word == wildcard ? std::nullopt : std::optional(word);
}

// Has one method for each command in docs/scenarios.md, named after it.
class CommandParser {
 public:
  CommandParser(Tokenizer& tokens, RequestBuilder& request)
      : tokens_(tokens),
        request_(request),
        event_(request.NewEvent()),
        command_{.event = &event_} {}

  Command Parse() {
    using Entry = std::pair<string_view, void (CommandParser::*)()>;
    static constexpr auto kCommands = std::to_array<Entry>({
        {"agent", &CommandParser::Agent},
        {"framework", &CommandParser::Framework},
        {"restore", &CommandParser::Restore},
        {"ask", &CommandParser::Ask},
        {"finish", &CommandParser::Finish},
        {"accept", &CommandParser::Accept},
        {"decline", &CommandParser::Decline},
        {"fill", &CommandParser::FillOffers},
        {"allocate", &CommandParser::Allocate},
        {"advance", &CommandParser::Advance},
        {"resize", &CommandParser::Resize},
        {"requeue", &CommandParser::Requeue},
        {"refuse_eviction", &CommandParser::RefuseEviction},
        {"update_task", &CommandParser::UpdateTask},
        {"suppress", &CommandParser::Suppress},
        {"revive", &CommandParser::Revive},
        {"weight", &CommandParser::Weight},
        {"quota", &CommandParser::Quota},
        {"limit", &CommandParser::Limit},
        {"whitelist", &CommandParser::Whitelist},
        {"operate", &CommandParser::Operate},
        {"maintenance", &CommandParser::Maintenance},
        {"answer", &CommandParser::Answer},
        {"explain", &CommandParser::Explain},
        {"show", &CommandParser::Show},
    });
    const string_view name = tokens_.Next("a command");
    const Entry* entry = std::ranges::find(kCommands, name, &Entry::first);
    if (entry == kCommands.end()) {
      tokens_.Fail(InvalidArgumentError("the command ", Quoted(name), " is unknown"));
    } else {
      (this->*entry->second)();
    }
    return command_;
  }

 private:
  enum class Verb : uint8_t { kAdd, kUpdate, kActivate, kDeactivate, kRemove };

  Verb NextVerb() {
    return static_cast<Verb>(tokens_.Choose(tokens_.Next("a word such as \"add\""),
                                            {"add", "update", "activate", "deactivate", "remove"}));
  }
  std::string NextAgent() { return std::string(tokens_.Next("the agent id")); }
  std::string NextFramework() { return std::string(tokens_.Next("the framework id")); }
  std::string NextRole() { return std::string(tokens_.Next("the role")); }

  template <class Message>
  Message& NextTask(Message& message) {
    message.set_framework(NextFramework());
    message.set_task(std::string(tokens_.Next("the task id")));
    return message;
  }

  // Sets the field only if `key` is present, since an empty string would allocate too.
  template <class Message>
  void ReadString(string_view key, Message& message, std::string* (Message::*field)()) {
    if (const auto text = tokens_.Find(key)) (message.*field)()->assign(text->data(), text->size());
  }

  void ReadResources(string_view text, ResourceMessages& field) {
    RequestBuilder::AppendAllAliased(tokens_.Unwrap(request_.GetResources(text)), field);
  }

  void ReadQuantities(string_view text, QuantityMessages& field) {
    ToMessages(tokens_.Unwrap(ParseQuantities(text)), field);
  }

  void ReadList(string_view text, RepeatedPtrField<std::string>& field) {
    for (const string_view item : SplitList(text, ',')) field.Add(std::string(item));
  }

  template <class Message>
  void ReadRefuseSeconds(Message& message) {
    const auto text = tokens_.Find("refuse");
    if (!text) return;
    message.set_refuse_seconds(tokens_.ParseSeconds(*text));
    // Validated here, since a line that matches no offer sends no event.
    tokens_.Unwrap(ToFilterTime(message.refuse_seconds()));
  }

  void ReadConversion(string_view text, v1::Step::Convert& convert) {
    const size_t arrow = text.find("=>");
    if (arrow == string_view::npos)
      return tokens_.Fail(InvalidArgumentError("convert= lacks its \"=>\""));
    ReadResources(text.substr(0, arrow), *convert.mutable_consumed());
    ReadResources(text.substr(arrow + 2), *convert.mutable_converted());
  }

  void ReadSteps(RepeatedPtrField<v1::Step>& steps) {
    for (Tokenizer::Pair& pair : tokens_.pairs()) {
      string_view key = pair.key;
      if (absl::ConsumePrefix(&key, "launch.")) {
        v1::Step::Launch& launch = *steps.Add()->mutable_launch();
        launch.set_task(std::string(key));
        ReadResources(pair.value, *launch.mutable_resources());
      } else if (key == "reserve") {
        ReadResources(pair.value, *steps.Add()->mutable_reserve()->mutable_resources());
      } else if (key == "unreserve") {
        ReadResources(pair.value, *steps.Add()->mutable_unreserve()->mutable_resources());
      } else if (key == "create") {
        ReadResources(pair.value, *steps.Add()->mutable_create()->mutable_resources());
      } else if (key == "destroy") {
        ReadResources(pair.value, *steps.Add()->mutable_destroy()->mutable_resources());
      } else if (key == "convert") {
        ReadConversion(pair.value, *steps.Add()->mutable_convert());
      } else {
        continue;
      }
      pair.is_consumed = true;
    }
  }

  void Agent() {
    const Verb verb = NextVerb();
    std::string id = NextAgent();
    if (verb == Verb::kAdd) {
      v1::AddAgent& agent = *event_.mutable_add_agent();
      agent.set_agent(std::move(id));
      ReadResources(tokens_.Require("resources"), *agent.mutable_resources());
      ReadString("hostname", agent, &v1::AddAgent::mutable_hostname);
      ReadString("region", agent, &v1::AddAgent::mutable_region);
      ReadString("zone", agent, &v1::AddAgent::mutable_zone);
      if (const auto text = tokens_.Find("attributes")) {
        ParseAttributes(tokens_, *text, *agent.mutable_attributes());
      }
      if (const auto text = tokens_.Find("taints"))
        ParseTaints(tokens_, *text, *agent.mutable_taints());
    } else if (verb == Verb::kUpdate) {
      v1::UpdateAgent& update = *event_.mutable_update_agent();
      update.set_agent(std::move(id));
      if (const auto text = tokens_.Find("resources")) {
        ReadResources(*text, *update.mutable_total()->mutable_resources());
      }
      if (const auto text = tokens_.Find("attributes")) {
        ParseAttributes(tokens_, *text, *update.mutable_attributes()->mutable_attributes());
      }
      if (const auto text = tokens_.Find("taints")) {
        ParseTaints(tokens_, *text, *update.mutable_taints()->mutable_taints());
      }
    } else if (verb == Verb::kRemove) {
      event_.mutable_remove_agent()->set_agent(std::move(id));
    } else {
      event_.mutable_set_agent_active()->set_agent(std::move(id));
      event_.mutable_set_agent_active()->set_active(verb == Verb::kActivate);
    }
  }

  void Framework() {
    const Verb verb = NextVerb();
    std::string id = NextFramework();
    if (verb == Verb::kAdd || verb == Verb::kUpdate) {
      v1::Framework& framework = verb == Verb::kAdd
                                     ? *event_.mutable_add_framework()->mutable_framework()
                                     : *event_.mutable_update_framework()->mutable_framework();
      framework.set_id(std::move(id));
      ReadFrameworkKeys(tokens_, framework);
    } else if (verb == Verb::kRemove) {
      event_.mutable_remove_framework()->set_framework(std::move(id));
    } else {
      event_.mutable_set_framework_active()->set_framework(std::move(id));
      event_.mutable_set_framework_active()->set_active(verb == Verb::kActivate);
    }
  }

  template <class Message>
  void ReadFrameworkRoles(Message& message) {
    message.set_framework(NextFramework());
    const auto roles = tokens_.Find("roles");
    ReadList(roles.value_or(""), *message.mutable_roles());
    if (roles && message.roles().empty())
      tokens_.Fail(FailedPreconditionError("roles= names no role"));
  }
  void Suppress() { ReadFrameworkRoles(*event_.mutable_suppress()); }
  void Revive() { ReadFrameworkRoles(*event_.mutable_revive()); }

  void Whitelist() {
    v1::SetWhitelist& whitelist = *event_.mutable_set_whitelist();
    if (tokens_.ConsumeIf("off")) return whitelist.set_off(true);
    string_view part;
    do {
      part = tokens_.Next("the list of hostnames");
      ReadList(part, *whitelist.mutable_hostnames());
    } while (!tokens_.Peek().empty() && (part.back() == ',' || tokens_.Peek().front() == ','));
  }

  void Weight() {
    v1::SetWeight& weight = *event_.mutable_set_weight();
    weight.set_role(NextRole());
    weight.set_weight(tokens_.ParseNumber(tokens_.Next("the weight")));
  }

  void Quota() {
    v1::SetQuota& quota = *event_.mutable_set_quota();
    quota.set_role(NextRole());
    ReadQuantities(tokens_.Find("guarantees").value_or(""), *quota.mutable_guarantees());
    ReadQuantities(tokens_.Find("limits").value_or(""), *quota.mutable_limits());
    quota.set_lend(tokens_.ConsumeIf("lend"));
  }

  void Limit() {
    v1::SetLimit& limit = *event_.mutable_set_limit();
    limit.set_role(NextRole());
    const auto user = tokens_.Find("user");
    const auto group = tokens_.Find("group");
    if (user.has_value() == group.has_value()) {
      tokens_.Fail(InvalidArgumentError("a limit has either user= or group="));
    }
    if (user) limit.mutable_tenant()->set_user(std::string(*user));
    if (group) limit.mutable_tenant()->set_group(std::string(*group));
    ReadQuantities(tokens_.Find("limits").value_or(""), *limit.mutable_limits());
  }

  void ReadOfferPattern(string_view wildcard) {
    command_.offers.framework = ParseOptionalId(wildcard, tokens_.Next("the framework id"));
    command_.offers.agent = ParseOptionalId(wildcard, tokens_.Next("the agent id"));
    command_.offers.role = ParseOptionalId("", tokens_.Find("role").value_or(""));
  }

  void Decline() {
    ReadOfferPattern("*");
    ReadRefuseSeconds(*event_.mutable_decline());
  }

  void Accept() {
    ReadOfferPattern(/*wildcard=*/"");
    ReadSteps(*event_.mutable_accept()->mutable_steps());
    ReadRefuseSeconds(*event_.mutable_accept());
  }

  void FillOffers() {
    Fill& fill = command_.fill.emplace(Fill{.size = tokens_.Next("the size of a task")});
    v1::Accept& accept = *event_.mutable_accept();
    ReadResources(fill.size, *accept.add_steps()->mutable_launch()->mutable_resources());
    if (const auto text = tokens_.Find("count")) {
      fill.count = tokens_.ParseUnsigned("count", *text, limits::kMaxAskCount);
    }
    ReadRefuseSeconds(accept);
  }

  void Operate() {
    v1::Operate& operate = *event_.mutable_operate();
    operate.set_agent(NextAgent());
    if (tokens_.pairs().empty()) tokens_.Fail(InvalidArgumentError("a step is missing"));
    ReadSteps(*operate.mutable_steps());
  }

  void Restore() {
    v1::Task& task = NextTask(*event_.mutable_restore());
    task.set_agent(std::string(tokens_.Require("agent")));
    ReadResources(tokens_.Require("resources"), *task.mutable_resources());
    ReadRestoreKeys(tokens_, task);
  }

  void Finish() { NextTask(*event_.mutable_finish()); }
  void Requeue() { NextTask(*event_.mutable_requeue()); }
  void RefuseEviction() { NextTask(*event_.mutable_refuse_eviction()); }

  void UpdateTask() {
    v1::UpdateTask& update = NextTask(*event_.mutable_update_task());
    if (const auto text = tokens_.Find("labels")) {
      ParseAttributes(tokens_, *text, *update.mutable_labels()->mutable_attributes());
    }
    update.set_terminating(tokens_.ConsumeIf("terminating"));
  }

  void Ask() {
    v1::Ask& ask = NextTask(*event_.mutable_ask());
    ReadQuantities(tokens_.Next("the size"), *ask.mutable_size());
    ReadAskKeys(tokens_, ask);
  }

  void Resize() {
    v1::Resize& resize = NextTask(*event_.mutable_resize());
    ReadQuantities(tokens_.Next("the size"), *resize.mutable_size());
    resize.set_force(tokens_.ConsumeIf("force"));
  }

  void Maintenance() {
    v1::SetMaintenance& maintenance = *event_.mutable_set_maintenance();
    maintenance.set_agent(NextAgent());
    if (tokens_.ConsumeIf("off")) return;
    v1::Unavailability& when = *maintenance.mutable_unavailability();
    when.set_start_seconds(tokens_.ParseSeconds(tokens_.Require("start")));
    if (const auto text = tokens_.Find("duration"))
      when.set_duration_seconds(tokens_.ParseSeconds(*text));
  }

  void Answer() {
    v1::AnswerInverseOffer& answer = *event_.mutable_answer_inverse_offer();
    answer.set_framework(NextFramework());
    answer.set_agent(NextAgent());
    answer.set_accept(tokens_.Choose(tokens_.Next("accept or decline"), {"accept", "decline"}) ==
                      0);
    ReadRefuseSeconds(answer);
  }

  void Allocate() { event_.mutable_allocate(); }
  void Advance() {
    event_.mutable_advance()->set_seconds(tokens_.ParseSeconds(tokens_.Next("the time")));
  }
  void Show() { event_.mutable_describe(); }

  void Explain() {
    v1::Explain& explain = *event_.mutable_explain();
    explain.set_framework(NextFramework());
    if (!tokens_.Peek().empty()) explain.set_task(std::string(tokens_.Next("the task id")));
  }

  Tokenizer& tokens_;
  RequestBuilder& request_;
  v1::Event& event_;
  Command command_;
};

}  // namespace

Command ParseCommand(Tokenizer& tokens, RequestBuilder& request) {
  return CommandParser(tokens, request).Parse();
}

}  // namespace allot
