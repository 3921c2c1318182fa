#include "allocator/placement/agent_search.h"

#include <cmath>

#include "allocator/constraints/taints.h"

namespace allot {
namespace {

// For each unit of GetPackingEffort(), `pack` compares this many distinct agent states: for each
// whole number of free devices, and in all.
constexpr int kStatesPerDeviceCount = 3;
constexpr int kStatesPerSearch = 24;
// Once it has a candidate, a search ends after this many rejections, for each unit of effort.
constexpr int kRejectionsPerSearch = 64;
// If no agent meets all preferences, this many are compared for each one, and as many for none.
constexpr int kMaxAgentsPerPreference = 64;
constexpr int kMaxPreferenceRejections = 1024;

}  // namespace

bool AgentSearch::Candidate::IsBetterThan(const Candidate& other) const {
  if (other.agent == nullptr) return true;
  if (has_untolerated_taint != other.has_untolerated_taint) return other.has_untolerated_taint;
  if (preference_score != other.preference_score) return preference_score > other.preference_score;
  if (std::abs(cost.value - other.cost.value) > cost.tolerance + other.cost.tolerance) {
    return cost.value < other.cost.value;
  }
  const auto get_tie_breakers = [](const Candidate& candidate) {
    const AgentScore& key = candidate.score;
    return std::tie(key.has_devices, key.free_device_amount, key.utilization, candidate.agent->id);
  };
  return get_tie_breakers(*this) < get_tie_breakers(other);
}

bool AgentSearch::IsMatch(Agent& agent, Preferences preferences) const {
  return (preferences == Preferences::kIgnore || MeetsAllPreferences(ask_, agent)) &&
         Fits(state_, query_, agent);
}

Agent* AgentSearch::FindFirstIgnoringDomainRules() {
  const FitQuery query{query_.ask_class, query_.role};
  return index_.FindFirst(query, {}, class_cursor_,
                          [&](Agent& agent) { return Fits(state_, query, agent); });
}

AgentSearch::Matches AgentSearch::FindMatches(Preferences preferences, Agent& first_with_capacity) {
  if (preferences == Preferences::kIgnore && !HasDomainRules(state_, ask_)) {
    return {.cursor = &class_cursor_, .first = &first_with_capacity};
  }
  DomainRuleCursor& cursor = !ask_.rules                           ? own_cursor_.emplace()
                             : preferences == Preferences::kIgnore ? ask_.rules->cursor
                                                                   : ask_.rules->preferred_cursor;
  auto signature = ComputeRuleSignature(state_, ask_, preferences);
  const RefPtr<RolePath>& role = ask_.membership->role->path;
  if (cursor.ask_class != ask_.ask_class || cursor.role != role || cursor.signature != signature) {
    cursor = {ask_.ask_class, role, std::move(signature), class_cursor_};
  }
  Matches matches{preferences, MakeTagQuery(index_.tags(), ask_, preferences), &cursor.position};
  matches.first = index_.FindFirst(query_, matches.tags, cursor.position,
                                   [&](Agent& agent) { return IsMatch(agent, preferences); });
  return matches;
}

Agent* AgentSearch::FindAny() {
  Agent* last_match =
      class_cursor_.has_match ? state_.agents.At(class_cursor_.agent_slot) : nullptr;
  if (last_match != nullptr && Fits(state_, query_, *last_match) && accept_(*last_match))
    return last_match;
  return Search();
}

Agent* AgentSearch::Search() {
  Agent* first = FindFirstIgnoringDomainRules();
  if (first == nullptr) return nullptr;
  if (const auto agents = HasDomainRules(state_, ask_) ? ListConfiningAgents(ask_) : std::nullopt) {
    for (Agent* agent : *agents) {
      if (!Fits(state_, query_, *agent) || !accept_(*agent)) continue;
      if (!needs_best_) return agent;
      Compare(index_.GetEntry(*agent));
    }
    return best_.agent;
  }
  if (!needs_best_ || !ask_.rules || !ask_.rules->HasPreferences()) {
    CompareInPolicyOrder(FindMatches(Preferences::kIgnore, *first));
    return best_.agent;
  }
  CompareInPolicyOrder(FindMatches(Preferences::kRequire, *first));
  if (best_.agent == nullptr || best_.has_untolerated_taint) {
    CompareByPreference(FindMatches(Preferences::kIgnore, *first));
  }
  return best_.agent;
}

Agent* AgentSearch::FindBest() {
  needs_best_ = true;
  return Search();
}

void AgentSearch::CompareInPolicyOrder(const Matches& matches) {
  if (matches.first == nullptr) return;
  if (best_.agent == nullptr && !(needs_best_ && matches.cursor->score.has_devices) &&
      !matches.cursor->score.has_soft_taint && accept_(*matches.first)) {
    best_.agent = matches.first;
    return;
  }
  const int effort = GetPackingEffort(state_);
  int rejection_count = 0;
  int state_count = 0;
  int32_t device_count = -1;
  int states_with_device_count = 0;
  index_.VisitCandidates(
      query_, matches.tags, *matches.cursor,
      [&](const AgentIndex::Entry& entry, auto& skip_through) {
        const AgentScore& score = entry.score;
        if (state_count > 0 && score.has_soft_taint && !best_.score.has_soft_taint) return true;
        if (!IsMatch(*entry.agent, matches.preferences) || !accept_(*entry.agent)) {
          return state_count > 0 && ++rejection_count > effort * kRejectionsPerSearch;
        }
        Compare(entry);
        if (!needs_best_ || !score.has_devices || ++state_count == effort * kStatesPerSearch)
          return true;
        const int32_t ceiling = (score.free_device_amount + int32_t{kUnit} - 1) / int32_t{kUnit};
        if (std::exchange(device_count, ceiling) != ceiling) states_with_device_count = 0;
        skip_through = score;
        if (++states_with_device_count == effort * kStatesPerDeviceCount) {
          skip_through = {score.has_soft_taint, true, ceiling * int32_t{kUnit},
                          /*utilization=*/HUGE_VAL};
        }
        return false;
      });
}

void AgentSearch::CompareByPreference(const Matches& matches) {
  if (matches.first == nullptr) return;
  const auto compare_if = [&](const TagQuery& tags, const auto& is_preferred) {
    int match_count = 0;
    int rejection_count = 0;
    index_.VisitCandidates(
        query_, tags, *matches.cursor, [&](const AgentIndex::Entry& entry, auto&) {
          Agent& agent = *entry.agent;
          if (!is_preferred(agent) || !Fits(state_, query_, agent) || !accept_(agent)) {
            return best_.agent != nullptr && ++rejection_count > kMaxPreferenceRejections;
          }
          Compare(entry);
          return ++match_count == kMaxAgentsPerPreference;
        });
  };
  compare_if(matches.tags, [](const Agent&) { return true; });
  for (const WeightedFilter& preference : ask_.rules->preferred_agents) {
    TagQuery tags = matches.tags;
    tags.filter_bits |= index_.tags().GetFilterBit(preference.filter.get());
    compare_if(tags,
               [&](const Agent& agent) { return preference.filter->Matches(agent.properties()); });
  }
  for (const DomainRule& rule : ask_.rules->preferred_domains) {
    TagQuery tags = matches.tags;
    AddRuleTags(index_.tags(), ask_, rule, tags);
    compare_if(tags, [&](const Agent& agent) { return SatisfiesRuleOn(ask_, rule, agent); });
  }
}

void AgentSearch::Compare(const AgentIndex::Entry& entry) {
  Candidate candidate{.agent = entry.agent, .score = entry.score};
  if (entry.score.has_soft_taint) {
    candidate.has_untolerated_taint = HasUntoleratedSoftTaint(
        entry.agent->properties().agent_class->taints, query_.ask_class.selector->tolerations,
        ask_.rules ? ask_.rules->spec->tolerations : std::span<const Toleration>());
  }
  if (ask_.rules) candidate.preference_score = ComputePreferenceScore(ask_, *entry.agent);
  if (needs_best_ && entry.score.has_devices)
    candidate.cost = devices_.ComputeCost(entry, ask_.request().vector);
  if (candidate.IsBetterThan(best_)) best_ = candidate;
}

}  // namespace allot
