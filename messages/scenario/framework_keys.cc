#include "messages/scenario/framework_keys.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/strip.h>
#include <allot/translate.h>

#include <array>

#include "base/status.h"
#include "messages/scenario/placement_keys.h"

namespace allot {
namespace {

using absl::string_view;

void ReadCapability(Tokenizer& tokens, string_view name, v1::Capabilities& can) {
  using Can = v1::Capabilities;
  constexpr std::array kSetters = {&Can::set_gpus,   &Can::set_revocable, &Can::set_shared,
                                   &Can::set_remote, &Can::set_refined,   &Can::set_preemptible};
  const size_t choice =
      tokens.Choose(name, {"gpus", "revocable", "shared", "remote", "refined", "preemptible"});
  (can.*kSetters[choice])(true);
}

void ReadMinimums(Tokenizer& tokens, string_view text, v1::Subscription& subscription) {
  if (subscription.has_minimums())
    tokens.Fail(InvalidArgumentError("a role's min. is given twice"));
  v1::Minimums& minimums = *subscription.mutable_minimums();
  for (const string_view option : SplitList(text, '|')) {
    ToMessages(tokens.Unwrap(ParseQuantities(option)),
               *minimums.add_options()->mutable_quantities());
  }
}

}  // namespace

void ReadFrameworkKeys(Tokenizer& tokens, v1::Framework& framework) {
  absl::flat_hash_map<string_view, v1::Subscription*> roles;
  for (const string_view role : SplitList(tokens.Require("roles"), ',')) {
    v1::Subscription*& subscription = roles[role];
    if (subscription != nullptr) continue;
    subscription = framework.add_roles();
    subscription->set_role(std::string(role));
  }
  const auto subscribed = [&](string_view role) -> v1::Subscription& {
    v1::Subscription*& subscription = roles[role];
    if (subscription == nullptr) {
      tokens.Fail(FailedPreconditionError("the role ", Quoted(role), " is not in roles="));
      subscription = framework.add_roles();
    }
    return *subscription;
  };

  for (const string_view role : SplitList(tokens.Find("suppressed").value_or(""), ',')) {
    subscribed(role).set_suppressed(true);
  }
  for (const string_view name : SplitList(tokens.Find("can").value_or(""), ',')) {
    ReadCapability(tokens, name, *framework.mutable_can());
  }
  framework.set_user(tokens.GetString("user"));
  framework.set_group(tokens.GetString("group"));
  ParseTolerations(tokens, tokens.Find("tolerate").value_or(""), *framework.mutable_tolerations());
  for (Tokenizer::Pair& pair : tokens.pairs()) {
    string_view role = pair.key;
    if (absl::ConsumePrefix(&role, "min.")) {
      ReadMinimums(tokens, pair.value, subscribed(role));
      pair.is_consumed = true;
    } else if (absl::ConsumePrefix(&role, "where.")) {
      ParseTerms(tokens, pair.value, *subscribed(role).add_where()->mutable_all());
      pair.is_consumed = true;
    }
  }
}

}  // namespace allot
