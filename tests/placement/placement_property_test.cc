// Random mixes of all placement rules, against PlacementModel.
#include "tests/allocator/test_allocator.h"
#include "tests/placement/placement_model.h"

namespace allot::test {
namespace {

using TestKind = Constraint::Test;

class RandomPlacementRun {
 public:
  // With `has_contention`, asks hold, reserve and preempt, so an ask that fits may have to wait.
  RandomPlacementRun(int seed, bool has_contention)
      : random_(seed), has_contention_(has_contention), allocator_(MakeOptions()) {
    allocator_.AddAskFramework("f0", "r0");
    allocator_.AddAskFramework("f1", "r1", {.preemptible = true});
    if (has_contention) allocator_.SetGuarantee("r0", "cpus:16;gpus:4", /*lend=*/true);
    for (int i = 0; i < 8; ++i) AddAgent();
  }

  void RunStep() {
    for (int i = random_.UniformInt(1, 4); i > 0; --i) ApplyRandomEvent();
    allocator_.Advance(10s);
    const Effects effects = allocator_.RunAndAudit();
    for (const PlacedTask& placed : effects.placements) CheckPlacement(placed);
    for (const Eviction& eviction : effects.evictions) Finish(eviction.task);
    for (const auto& [id, task] : model_.tasks) {
      if (task.agent.empty()) CheckWaitingAsk(id, task);
    }
  }

  int placement_count() const { return placement_count_; }

 private:
  Options MakeOptions() {
    Options options{.placement = random_.PickOne({Placement::kPack, Placement::kPack,
                                                  Placement::kSpread, Placement::kFirstFit}),
                    .topology = {"zone", "rack"}};
    options.hold_after = options.preempt_after =
        has_contention_ ? std::optional<Duration>(20s) : std::nullopt;
    if (has_contention_) {
      options.preemption = {PreemptionPolicy::kGuarantee, PreemptionPolicy::kPriority,
                            PreemptionPolicy::kFairShare};
    }
    return options;
  }

  void DrawProperties(const std::string& id, Attributes& attributes, std::vector<Taint>& taints) {
    if (!random_.DrawOneIn(8)) attributes["zone"] = StrCat("z", random_.UniformInt(1, 2));
    if (!random_.DrawOneIn(8)) attributes["rack"] = StrCat("r", random_.UniformInt(1, 3));
    attributes["generation"] = random_.PickOne({"1", "2", "10"});
    if (random_.DrawOneIn(5))
      taints.push_back({"spot", "", static_cast<TaintEffect>(random_.UniformInt(0, 2))});
    ModelAgent& agent = model_.agents[id];
    agent.attributes = attributes;
    agent.attributes["@hostname"] = id;
    agent.taints = taints;
  }

  void AddAgent() {
    AgentSpec spec{.id = StrCat("n", next_id_++)};
    DrawProperties(spec.id, spec.attributes, spec.taints);
    ModelAgent& agent = model_.agents[spec.id];
    agent.cpus = random_.PickOne({4, 8}) * kUnit;
    agent.gpu_count = random_.PickOne({0, 1, 2, 4});
    spec.resources = allocator_.ParseTestResources(
        StrCat("cpus:", agent.cpus, "m;gpus:", agent.gpu_count, ";ports:[80-82]"));
    EXPECT_OK(allocator_.AddAgent(spec));
  }

  Attributes DrawLabels() {
    return random_.DrawOneIn(4) ? Attributes()
                                : Attributes{{"app", random_.PickOne({"a", "b", "c"})}};
  }

  template <class Rule>
  Rule DrawDomainRule() {
    Rule rule{.topology_key = random_.PickOne({"@hostname", "zone", "rack"})};
    const std::string app = random_.PickOne({"a", "b", "c"});
    rule.selector.where = {
        {random_.PickOne<Constraint>({{"app", TestKind::kEquals, app},
                                      {"app", TestKind::kEquals, app},
                                      {"app", TestKind::kIn, "", {"a", app}},
                                      {"app", TestKind::kNotIn, "", {"a", app}}})}};
    rule.selector.all_frameworks = random_.DrawOneIn(3);
    rule.weight = random_.DrawOneIn(5) ? 10 : 0;
    return rule;
  }

  PlacementRules DrawRules() {
    PlacementRules rules{.labels = DrawLabels()};
    const auto draw_term = [&] {
      return random_.PickOne<Constraint>({{"zone", TestKind::kEquals, "z1"},
                                          {"rack", TestKind::kDiffers, "r2"},
                                          {"rack", TestKind::kExists},
                                          {"generation", TestKind::kGreater, "1"},
                                          {"@hostname", TestKind::kNotIn, "", {"n0", "n1"}}});
    };
    while (random_.DrawOneIn(4)) rules.where.push_back({draw_term(), draw_term()});
    if (random_.DrawOneIn(6)) rules.preferences.push_back({{draw_term()}, 5});
    if (random_.DrawOneIn(3))
      rules.tolerations.push_back({random_.PickOne({"spot", "*", "other"})});
    if (random_.DrawOneIn(8)) rules.ports.push_back({81, 81});
    if (random_.DrawOneIn(8)) rules.port_count = random_.UniformInt(1, 2);
    if (random_.DrawOneIn(5)) rules.affinity.push_back(DrawDomainRule<AffinityRule>());
    while (random_.DrawOneIn(5)) rules.anti_affinity.push_back(DrawDomainRule<AffinityRule>());
    if (random_.DrawOneIn(3)) {
      SpreadRule& rule = rules.spread.emplace_back(DrawDomainRule<SpreadRule>());
      rule.max_skew = random_.UniformInt(1, 2);
      rule.min_domains = random_.PickOne({0, 0, 3});
      rule.honor_taints = random_.DrawOneIn(3);
      if (random_.DrawOneIn(3)) rule.eligible_agents.emplace();
    }
    return rules;
  }

  void SubmitAsks() {
    // Asks with repeated rules share a search cursor.
    if (!rules_ || !random_.DrawOneIn(3))
      rules_ = random_.DrawOneIn(6) ? PlacementRules() : DrawRules();
    ModelTask task{.framework = random_.PickOne({"f0", "f1"}), .rules = *rules_};
    if (random_.DrawOneIn(5)) {
      task.gang = StrCat("g", next_id_++);
      (random_.DrawOneIn(3) ? task.rules.preferred_topology : task.rules.required_topology) =
          random_.PickOne({"zone", "rack"});
    }
    std::optional<Duration> time_limit;
    if (has_contention_ && random_.DrawOneIn(2)) time_limit = random_.UniformInt(3, 20) * 10s;
    for (int i = random_.UniformInt(1, 3); i > 0; --i) {
      if (task.cpus == 0 || random_.DrawOneIn(3)) {
        task.cpus = random_.PickOne({1, 1, 2}) * kUnit;
        task.gpus = random_.PickOne({0, 0, 0, 0, 300, 600, 1000, 1500, 2000});
      }
      const std::string id = StrCat("t", next_id_++);
      model_.tasks[id] = task;
      AskSpec ask{task.framework, id, {{"cpus", task.cpus}, {"gpus", task.gpus}}};
      ask.gang = task.gang;
      ask.time_limit = time_limit;
      if (task.rules != PlacementRules()) ask.rules = std::make_shared<PlacementRules>(task.rules);
      EXPECT_OK(allocator_.Ask(ask));
    }
  }

  void Finish(const std::string& id) {
    EXPECT_OK(allocator_.Finish(model_.tasks.at(id).framework, id));
    model_.tasks.erase(id);
  }

  void ApplyRandomEvent() {
    const int choice = random_.UniformInt(0, 19);
    const std::string agent = random_.PickOne(model_.agents).first;
    if (choice < 6 || model_.tasks.empty()) return SubmitAsks();
    const auto [id, task] = random_.PickOne(model_.tasks);
    if (choice < 16) return Finish(id);
    if (choice == 16 && !task.agent.empty()) {
      EXPECT_OK(allocator_.UpdateTask(task.framework, id,
                                      {.labels = model_.tasks[id].rules.labels = DrawLabels()}));
    } else if (choice == 17) {
      AgentUpdate update;
      DrawProperties(agent, update.attributes.emplace(), update.taints.emplace());
      EXPECT_OK(allocator_.UpdateAgent(agent, update));
    } else if (choice == 18 && model_.agents.size() > 4) {
      EXPECT_OK(allocator_.RemoveAgent(agent));
      std::erase_if(model_.tasks, [&](const auto& entry) { return entry.second.agent == agent; });
      model_.agents.erase(agent);
    } else if (choice == 19) {
      AddAgent();
    }
  }

  void CheckPlacement(const PlacedTask& placed) {
    ++placement_count_;
    ModelTask& task = model_.tasks.at(placed.task);
    ASSERT_EQ(model_.FindViolation(task, placed.agent), "")
        << placed.task << " on " << placed.agent;
    for (const Resource& resource : placed.resources) {
      for (const Range& range : resource.ToSpec().ranges) {
        for (uint64_t port = range.begin; port <= range.end; ++port) task.ports.insert(port);
      }
    }
    // Nominations may keep the lowest ports.
    if (!has_contention_) {
      EXPECT_EQ(task.ports, model_.SelectPorts(task, placed.agent));
    }
    EXPECT_EQ(task.ports.size(), task.rules.port_count + task.rules.ports.size());
    if (!placed.devices.empty()) task.devices = placed.devices.front().indexes;
    EXPECT_EQ(std::ssize(task.devices), (task.gpus + kUnit - 1) / kUnit);
    CheckTopology(task, placed.agent);
    task.agent = placed.agent;
    EXPECT_THAT(model_.GetFreeDevices(placed.agent), testing::Each(testing::Ge(0)));
  }

  void CheckTopology(const ModelTask& member, const std::string& agent_id) {
    if (member.rules.required_topology.empty()) return;
    const Attributes& attributes = model_.agents.at(agent_id).attributes;
    const bool needs_rack = member.rules.required_topology == "rack";
    ASSERT_TRUE(attributes.contains("zone") && (!needs_rack || attributes.contains("rack")));
    const std::string domain = attributes.at("zone") + (needs_rack ? attributes.at("rack") : "");
    EXPECT_EQ(gang_domains_.try_emplace(member.gang, domain).first->second, domain) << member.gang;
  }

  void CheckWaitingAsk(const std::string& id, const ModelTask& ask) {
    if (random_.DrawOneIn(4)) {
      EXPECT_THAT(allocator_.GetReasonLines(ask.framework, id), testing::Not(IsEmpty())) << id;
    }
    if (has_contention_ || !ask.gang.empty()) return;
    for (const auto& [agent_id, agent] : model_.agents) {
      EXPECT_NE(model_.FindViolation(ask, agent_id), "") << id << " waits, but fits " << agent_id;
    }
  }

  RandomGenerator random_;
  const bool has_contention_;
  TestAllocator allocator_;
  PlacementModel model_;
  std::optional<PlacementRules> rules_;  // of the last ask
  std::map<std::string, std::string> gang_domains_;
  int next_id_ = 0;
  int placement_count_ = 0;
};

void RunSeeds(bool has_contention) {
  int placement_count = 0;
  ForSeeds(30, [&](int seed) {
    RandomPlacementRun run(seed, has_contention);
    for (int step = 0; step < 50 && !testing::Test::HasFailure(); ++step) run.RunStep();
    placement_count += run.placement_count();
  });
  EXPECT_GT(placement_count, 0);
}

TEST(PlacementProperty, BreaksNoRuleAndPlacesEveryAskThatFits) {
  RunSeeds(/*has_contention=*/false);
}

TEST(PlacementProperty, BreaksNoRuleWithHoldsAndPreemption) { RunSeeds(/*has_contention=*/true); }

}  // namespace
}  // namespace allot::test
