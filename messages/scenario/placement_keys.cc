#include "messages/scenario/placement_keys.h"

#include <absl/strings/match.h>
#include <absl/strings/strip.h>
#include <allot/catalog.h>

#include <array>

#include "base/status.h"

namespace allot {
namespace {

using absl::string_view;

absl::Status ParseTerm(string_view term, v1::Constraint& constraint) {
  constexpr std::array<std::pair<string_view, v1::Constraint::Test>, 8> kOperators = {{
      {"==", v1::Constraint::EQUALS},
      {"!=", v1::Constraint::DIFFERS},
      {"=~", v1::Constraint::MATCHES},
      {"!~", v1::Constraint::MISMATCHES},
      {"=in{", v1::Constraint::IN},
      {"!in{", v1::Constraint::NOT_IN},
      {">", v1::Constraint::GREATER},
      {"<", v1::Constraint::LESS},
  }};
  string_view rest = term;
  const bool negated = absl::ConsumePrefix(&rest, "!");
  const string_view key = rest.substr(0, rest.find_first_of("=!<>"));
  rest.remove_prefix(key.size());
  constraint.set_key(std::string(key));
  if (!key.empty() && rest.empty()) {
    constraint.set_test(negated ? v1::Constraint::ABSENT : v1::Constraint::EXISTS);
    return absl::OkStatus();
  }
  for (const auto& [symbol, test] : kOperators) {
    if (key.empty() || negated || !absl::ConsumePrefix(&rest, symbol)) continue;
    constraint.set_test(test);
    if (symbol.size() == 1 && absl::StartsWith(rest, "=")) break;
    if (symbol.back() != '{') {
      constraint.set_operand(std::string(rest));
      return absl::OkStatus();
    }
    if (!absl::ConsumeSuffix(&rest, "}")) break;
    for (const string_view value : SplitList(rest, ',')) constraint.add_values(std::string(value));
    return absl::OkStatus();
  }
  return InvalidArgumentError(
      "the constraint ", Quoted(term),
      " is not k, !k, k==v, k!=v, k=~regex, k!~regex, k=in{a,b}, k!in{a,b}, k>n or k<n");
}

template <class Message>
void ParseTaintList(Tokenizer& tokens, string_view text, MessageList<Message>& field) {
  for (string_view item : SplitList(text, ',')) {
    Message& message = *field.Add();
    if (const size_t colon = item.rfind(':'); colon != string_view::npos) {
      message.set_effect(static_cast<v1::Taint::Effect>(
          tokens.Choose(item.substr(colon + 1), {"NoSchedule", "PreferNoSchedule", "NoExecute"})));
      item = item.substr(0, colon);
    }
    const size_t equals = item.find('=');
    message.set_key(std::string(item.substr(0, equals)));
    if (equals != string_view::npos) message.set_value(std::string(item.substr(equals + 1)));
  }
}

class PlacementKeyReader {
 public:
  PlacementKeyReader(Tokenizer& tokens, v1::PlacementRules& rules)
      : tokens_(tokens),
        rules_(rules),
        all_frameworks_(tokens.Choose(tokens.Find("scope").value_or("framework"),
                                      {"framework", "cluster"}) == 1) {}

  // Returns whether `key` is a repeatable placement key.
  bool ReadKey(string_view key, string_view value) {
    if (key == "where") {
      ParseTerms(tokens_, value, *rules_.add_where()->mutable_all());
    } else if (key == "tolerate") {
      ParseTolerations(tokens_, value, *rules_.mutable_tolerations());
    } else if (key == "labels") {
      ParseAttributes(tokens_, value, *rules_.mutable_labels());
    } else if (key == "ports") {
      ReadPorts(value);
    } else if (key == "max_skew" || key == "min_domains") {
      if (rules_.spread().empty()) return false;
      ReadSpreadOption(key, value);
    } else if (absl::ConsumePrefix(&key, "prefer_")) {
      return ReadPreference(key, value);
    } else {
      return ReadDomainRule(key, value, /*weight=*/0);
    }
    return true;
  }

 private:
  bool ReadPreference(string_view key, string_view value) {
    uint32_t weight = 1;
    if (const size_t dot = key.find('.'); dot != string_view::npos) {
      weight = tokens_.ParseUnsigned("weight", key.substr(dot + 1), kMaxPreferenceWeight);
      if (weight == 0) tokens_.Fail(OutOfRangeError("a preference's weight must be at least 1"));
      key = key.substr(0, dot);
    }
    if (key != "where") return ReadDomainRule(key, value, weight);
    v1::AgentPreference& preference = *rules_.add_preferences();
    preference.set_weight(weight);
    ParseTerms(tokens_, value, *preference.mutable_all());
    return true;
  }

  bool ReadDomainRule(string_view key, string_view value, uint32_t weight) {
    const auto parse = [&](auto& rule) {
      const size_t colon = value.find(':');
      if (colon == string_view::npos) {
        return tokens_.Fail(InvalidArgumentError(key, "=", Quoted(value),
                                                 " is not KEY:TERMS, such as @zone:app==web"));
      }
      rule.set_topology_key(std::string(value.substr(0, colon)));
      rule.set_weight(weight);
      v1::TaskSelector& selector = *rule.mutable_selector();
      selector.set_all_frameworks(all_frameworks_);
      const string_view terms = value.substr(colon + 1);
      if (!terms.empty()) ParseTerms(tokens_, terms, *selector.add_where()->mutable_all());
    };
    if (key == "affinity") {
      parse(*rules_.add_affinity());
    } else if (key == "anti_affinity") {
      parse(*rules_.add_anti_affinity());
    } else if (key == "spread") {
      parse(*rules_.add_spread());
    } else {
      return false;
    }
    return true;
  }

  // Applies to the last spread rule read.
  void ReadSpreadOption(string_view key, string_view value) {
    v1::SpreadRule& rule = *rules_.mutable_spread()->rbegin();
    const bool is_skew = key == "max_skew";
    if (is_skew ? rule.has_max_skew() : rule.min_domains() != 0) {
      tokens_.Fail(InvalidArgumentError(key, "= is given twice for one spread="));
    }
    const uint32_t count = tokens_.ParseUnsigned<uint32_t>(key, value);
    is_skew ? rule.set_max_skew(count) : rule.set_min_domains(count);
  }

  void ReadPorts(string_view value) {
    if (!absl::StartsWith(value, "[")) {
      if (rules_.port_count() != 0) tokens_.Fail(InvalidArgumentError("ports=N is given twice"));
      return rules_.set_port_count(tokens_.ParseUnsigned<uint32_t>("port count", value));
    }
    ResourceSpec spec;
    tokens_.Fail(ParseResource(absl::StrCat("ports:", value), spec));
    for (const Range& range : spec.ranges) WriteRange(range, *rules_.add_ports());
  }

  Tokenizer& tokens_;
  v1::PlacementRules& rules_;
  bool all_frameworks_;
};

}  // namespace

void ParseAttributes(Tokenizer& tokens, string_view text, MessageList<v1::Attribute>& field) {
  for (const string_view item : SplitList(text, ';')) {
    const size_t colon = item.find(':');
    if (colon == string_view::npos) {
      return tokens.Fail(
          InvalidArgumentError(Quoted(item), " is not an attribute or label such as rack:r1"));
    }
    v1::Attribute& attribute = *field.Add();
    attribute.set_name(item.data(), colon);
    attribute.set_value(item.data() + colon + 1, item.size() - colon - 1);
  }
}

void ParseTerms(Tokenizer& tokens, string_view text, MessageList<v1::Constraint>& field) {
  for (const string_view term : absl::StrSplit(text, '&'))
    tokens.Fail(ParseTerm(term, *field.Add()));
}

void ParseTaints(Tokenizer& tokens, string_view text, MessageList<v1::Taint>& field) {
  ParseTaintList(tokens, text, field);
}

void ParseTolerations(Tokenizer& tokens, string_view text, MessageList<v1::Toleration>& field) {
  ParseTaintList(tokens, text, field);
}

void ParseDevices(Tokenizer& tokens, string_view text, MessageList<v1::DeviceAssignment>& field) {
  for (const string_view item : SplitList(text, ';')) {
    const size_t colon = item.find(':');
    if (colon == string_view::npos) {
      return tokens.Fail(
          InvalidArgumentError(Quoted(item), " is not a list of devices such as gpus:0,3"));
    }
    v1::DeviceAssignment& devices = *field.Add();
    devices.set_name(item.data(), colon);
    for (const string_view index : SplitList(item.substr(colon + 1), ',')) {
      devices.add_indexes(tokens.ParseUnsigned<uint32_t>("device index", index));
    }
  }
}

void ReadPlacementKeys(Tokenizer& tokens, v1::PlacementRules& rules) {
  PlacementKeyReader reader(tokens, rules);
  // The second pass reads a max_skew= that precedes its spread=.
  for (int pass = 0; pass < 2; ++pass) {
    for (Tokenizer::Pair& pair : tokens.pairs()) {
      if (!pair.is_consumed) pair.is_consumed = reader.ReadKey(pair.key, pair.value);
    }
  }
  rules.set_required_topology(tokens.GetString("required_topology"));
  rules.set_preferred_topology(tokens.GetString("preferred_topology"));
}

}  // namespace allot
