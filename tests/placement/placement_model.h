// The placement rules of docs/placement.md, evaluated by brute force on plain data.
#pragma once

#include <allot/reports.h>

#include <map>
#include <set>

namespace allot::test {

struct ModelAgent {
  Amount cpus = 0;
  int gpu_count = 0;
  Attributes attributes;  // has "@hostname" too
  std::vector<Taint> taints;
};

struct ModelTask {
  std::string framework;
  Amount cpus = 0;
  Amount gpus = 0;
  PlacementRules rules;
  std::string gang;
  // Of a running task.
  std::string agent;
  std::vector<uint32_t> devices;
  std::set<uint64_t> ports;
};

class PlacementModel {
 public:
  // Every agent has these ports.
  static constexpr Range kPorts = {80, 82};

  // The rule that keeps `ask` off `agent_id`, or an empty string if it fits.
  std::string FindViolation(const ModelTask& ask, const std::string& agent_id) const {
    const ModelAgent& agent = agents.at(agent_id);
    if (!Matches(ask.rules.where, agent.attributes)) return "where";
    if (!Tolerates(ask, agent)) return "taint";
    if (GetFreeCpus(agent_id) < ask.cpus) return "cpus";
    if (!HasDevices(ask, agent_id)) return "devices";
    if (!SelectPorts(ask, agent_id)) return "ports";
    for (const AffinityRule& rule : ask.rules.affinity) {
      if (rule.weight == 0 && !SatisfiesAffinity(ask, rule, agent)) return "affinity";
    }
    for (const SpreadRule& rule : ask.rules.spread) {
      if (rule.weight == 0 && !SatisfiesSpread(ask, rule, agent)) return "spread";
    }
    for (const auto& [id, task] : tasks) {
      if (task.agent.empty()) continue;
      if (Repels(ask, task, agent, agents.at(task.agent)) ||
          Repels(task, ask, agent, agents.at(task.agent))) {
        return "anti_affinity";
      }
    }
    return "";
  }

  std::vector<Amount> GetFreeDevices(const std::string& agent_id) const {
    std::vector<Amount> free(agents.at(agent_id).gpu_count, kUnit);
    for (const auto& [id, task] : tasks) {
      if (task.agent != agent_id) continue;
      for (const uint32_t index : task.devices) free.at(index) -= std::min(task.gpus, kUnit);
    }
    return free;
  }

  std::optional<std::set<uint64_t>> SelectPorts(const ModelTask& ask,
                                                const std::string& agent_id) const {
    std::set<uint64_t> free;
    std::set<uint64_t> selected;
    for (uint64_t port = kPorts.begin; port <= kPorts.end; ++port) free.insert(port);
    for (const auto& [id, task] : tasks) {
      if (task.agent == agent_id)
        std::erase_if(free, [&](uint64_t port) { return task.ports.contains(port); });
    }
    for (const Range& range : ask.rules.ports) {
      if (free.erase(range.begin) == 0) return std::nullopt;
      selected.insert(range.begin);
    }
    if (free.size() < ask.rules.port_count) return std::nullopt;
    selected.insert(free.begin(), std::next(free.begin(), ask.rules.port_count));
    return selected;
  }

  std::map<std::string, ModelAgent> agents;
  std::map<std::string, ModelTask> tasks;  // waiting and running

 private:
  static bool Matches(const Constraint& term, const Attributes& attributes) {
    const auto found = attributes.find(term.key);
    const bool exists = found != attributes.end();
    const bool is_listed = exists && (found->second == term.operand ||
                                      std::ranges::count(term.values, found->second) > 0);
    switch (term.test) {
      using enum Constraint::Test;
      case kExists:
        return exists;
      case kEquals:
      case kIn:
        return is_listed;
      case kGreater:
        return exists && std::stoi(found->second) > std::stoi(term.operand);
      default:  // the tests use only kDiffers and kNotIn besides
        return !is_listed;
    }
  }

  static bool Matches(const ConstraintGroups& groups, const Attributes& attributes) {
    return groups.empty() || std::ranges::any_of(groups, [&](const auto& group) {
             return std::ranges::all_of(
                 group, [&](const Constraint& term) { return Matches(term, attributes); });
           });
  }

  static bool Selects(const ModelTask& owner, const TaskSelector& selector, const ModelTask& task) {
    return (selector.all_frameworks || task.framework == owner.framework) &&
           Matches(selector.where, task.rules.labels);
  }

  static bool Tolerates(const ModelTask& ask, const ModelAgent& agent) {
    return std::ranges::all_of(agent.taints, [&](const Taint& taint) {
      return taint.effect == TaintEffect::kPreferNoSchedule ||
             std::ranges::any_of(ask.rules.tolerations, [&](const Toleration& toleration) {
               return toleration.key == "*" || toleration.key == taint.key;
             });
    });
  }

  static bool AreInOneDomain(const std::string& key, const ModelAgent& left,
                             const ModelAgent& right) {
    return left.attributes.contains(key) && right.attributes.contains(key) &&
           left.attributes.at(key) == right.attributes.at(key);
  }

  static bool Repels(const ModelTask& owner, const ModelTask& other, const ModelAgent& left,
                     const ModelAgent& right) {
    return std::ranges::any_of(owner.rules.anti_affinity, [&](const AffinityRule& rule) {
      return rule.weight == 0 && Selects(owner, rule.selector, other) &&
             AreInOneDomain(rule.topology_key, left, right);
    });
  }

  Amount GetFreeCpus(const std::string& agent_id) const {
    Amount free = agents.at(agent_id).cpus;
    for (const auto& [id, task] : tasks) free -= task.agent == agent_id ? task.cpus : 0;
    return free;
  }

  bool HasDevices(const ModelTask& ask, const std::string& agent_id) const {
    if (ask.gpus > kUnit && ask.gpus % kUnit != 0) return false;
    const auto has_room = [&](Amount free) { return free >= std::min(ask.gpus, kUnit); };
    return std::ranges::count_if(GetFreeDevices(agent_id), has_room) * kUnit >= ask.gpus;
  }

  bool SatisfiesAffinity(const ModelTask& ask, const AffinityRule& rule,
                         const ModelAgent& agent) const {
    bool has_any_match = false;
    for (const auto& [id, task] : tasks) {
      if (task.agent.empty() || !Selects(ask, rule.selector, task)) continue;
      if (AreInOneDomain(rule.topology_key, agent, agents.at(task.agent))) return true;
      has_any_match = has_any_match || agents.at(task.agent).attributes.contains(rule.topology_key);
    }
    return !has_any_match && agent.attributes.contains(rule.topology_key) &&
           Selects(ask, rule.selector, ask);
  }

  bool SatisfiesSpread(const ModelTask& ask, const SpreadRule& rule,
                       const ModelAgent& candidate) const {
    if (!candidate.attributes.contains(rule.topology_key)) return false;
    std::map<std::string, int64_t> counts;
    for (const auto& [agent_id, agent] : agents) {
      if (!agent.attributes.contains(rule.topology_key) ||
          !Matches(rule.eligible_agents.value_or(ask.rules.where), agent.attributes) ||
          (rule.honor_taints && !Tolerates(ask, agent))) {
        continue;
      }
      int64_t& count = counts[agent.attributes.at(rule.topology_key)];
      for (const auto& [id, task] : tasks)
        count += task.agent == agent_id && Selects(ask, rule.selector, task) ? 1 : 0;
    }
    int64_t minimum = counts.size() < rule.min_domains ? 0 : INT32_MAX;
    for (const auto& [domain, count] : counts) minimum = std::min(minimum, count);
    const int64_t own = Selects(ask, rule.selector, ask) ? 1 : 0;
    return counts.at(candidate.attributes.at(rule.topology_key)) + own - minimum <= rule.max_skew;
  }
};

}  // namespace allot::test
