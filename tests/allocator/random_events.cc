#include "tests/allocator/random_events.h"

#include <absl/strings/str_split.h>

namespace allot::test {
namespace {

constexpr std::array kEventRoles = {"a", "a/x", "a/x/deep", "a/y", "b", "b/x", "c"};
const std::array<TenantId, 4> kEventTenants = {{{TenantId::Type::kUser, "u0"},
                                                {TenantId::Type::kUser, "*"},
                                                {TenantId::Type::kGroup, "g0"},
                                                {TenantId::Type::kGroup, "*"}}};

Options RandomOptions(RandomGenerator& random) {
  Options options{
      .gpu_filter = random.DrawOneIn(2),
      .region = "here",
      .role_sorter = random.PickOne({Sorter::kHdrf, Sorter::kHdrf, Sorter::kDrf, Sorter::kRandom}),
      .framework_sorter = random.PickOne({Sorter::kDrf, Sorter::kDrf, Sorter::kRandom}),
      .seed = static_cast<uint64_t>(random.UniformInt(0, 1000)),
      .agent_order =
          random.PickOne({AgentOrder::kShuffle, AgentOrder::kShuffle, AgentOrder::kById}),
      .placement = random.PickOne({Placement::kPack, Placement::kSpread, Placement::kFirstFit}),
      .preempt_after = random.PickOne({0s, 5s, 30s}),
      .hold_after = random.PickOne({0s, 10s, 60s})};
  if (random.DrawOneIn(2)) options.preemption.push_back(PreemptionPolicy::kPriority);
  if (random.DrawOneIn(2)) options.preemption.push_back(PreemptionPolicy::kFairShare);
  if (random.DrawOneIn(4)) options.min_runtime = 20s;
  if (random.DrawOneIn(4)) options.exclude = {"gpus"};
  if (random.DrawOneIn(4)) options.min_allocatable = {};
  return options;
}

}  // namespace

RandomEvents::RandomEvents(int seed) : random_(seed), allocator_(RandomOptions(random_)) {}

RandomEvents::Event RandomEvents::DrawEvent() {
  const int type = ++events_ < 10 ? events_ % 2 * 2 : random_.UniformInt(0, 19);
  if (type < 2) return DrawAgentEvent();
  if (type < 4) return DrawFrameworkEvent();
  if (type < 6) return DrawPolicyEvent();
  if (type < 9 && !offers_.empty()) return DrawOfferEvent();
  return type < 15 ? DrawTaskEvent() : DrawClockEvent();
}

Lines RandomEvents::CollectEffects() {
  const Effects effects = allocator_.TakeEffects();
  for (const Offer& offer : effects.offers) offers_[offer.id] = offer;
  for (const Offer& offer : effects.rescinds) offers_.erase(offer.id);
  return ToLines(effects);
}

Lines RandomEvents::ApplyEvents(int count) {
  Lines all;
  for (int i = 0; i < count; ++i) {
    DrawEvent().apply().IgnoreError();
    std::ranges::move(CollectEffects(), std::back_inserter(all));
  }
  return all;
}

void RandomEvents::Clear() {
  for (const FrameworkReport& framework : allocator_.Describe().frameworks) {
    EXPECT_OK(allocator_.RemoveFramework(framework.id));
  }
  for (const AgentReport& report : allocator_.ListAgents()) {
    EXPECT_OK(allocator_.RemoveAgent(report.agent.id));
  }
  for (const TenantId& tenant : kEventTenants) {
    EXPECT_OK(allocator_.SetTenantLimit("/", tenant, {}));
    for (const char* role : kEventRoles) EXPECT_OK(allocator_.SetTenantLimit(role, tenant, {}));
  }
  for (const char* role : kEventRoles) {
    EXPECT_OK(allocator_.SetWeight(role, 1));
    EXPECT_OK(allocator_.SetQuota(role, {}));
  }
  CollectEffects();
  offers_.clear();
}

RandomEvents::Event RandomEvents::DrawAgentEvent() {
  Allocator* a = &allocator_;
  const std::string id = DrawAgentId();
  const std::optional<AgentReport> known = a->DescribeAgent(id);
  const Attributes attributes = {{"rack", StrCat("r", random_.UniformInt(0, 2))}};
  const Resources resources = DrawAgentResources();
  const bool yes = !random_.DrawOneIn(3);
  switch (known || random_.DrawOneIn(9) ? random_.UniformInt(0, 10) : 0) {
    case 0: {
      const AgentSpec spec{id, resources, "", random_.DrawOneIn(6) ? "there" : "here",
                           "", attributes};
      return {"agent add", [=] { return a->AddAgent(spec); }};
    }
    case 1:
      return {"agent update", [=] { return a->UpdateAgent(id, {.resources = resources}); }};
    case 2:
      return {"agent attributes", [=] { return a->UpdateAgent(id, {.attributes = attributes}); }};
    case 3:
      return {"agent grow", [=, more = DrawSubset(resources)] { return a->GrowAgent(id, more); }};
    case 4:
      return {"agent activate", [=] { return a->SetAgentActive(id, yes); }};
    case 5:
      return {"agent remove", [=] { return a->RemoveAgent(id); }};
    case 6: {
      const auto list = yes ? std::nullopt : std::optional(Lines{id, DrawAgentId(), DrawAgentId()});
      return {"whitelist", [=] { return a->SetWhitelist(list); }};
    }
    case 7:
    case 8: {
      const auto when = yes ? std::optional(Unavailability{100s}) : std::nullopt;
      return {"maintenance", [=] { return a->SetMaintenance(id, when); }};
    }
    default: {
      const auto steps = DrawSteps(known ? known->agent.resources : resources,
                                   random_.PickOne(kEventRoles), false);
      return {"operate", [=] { return a->Operate(id, steps); }};
    }
  }
}

RandomEvents::Event RandomEvents::DrawFrameworkEvent() {
  Allocator* a = &allocator_;
  const std::string id = DrawFrameworkId();
  const FrameworkSpec spec = DrawFrameworkSpec(id);
  const std::string role = DrawRoleOf(id);
  const Lines roles = random_.DrawOneIn(2) ? Lines() : Lines{role};
  const bool yes = !random_.DrawOneIn(3);
  switch (!role.empty() || random_.DrawOneIn(9) ? random_.UniformInt(0, 9) : 0) {
    case 0:
      return {"framework add", [=] { return a->AddFramework(spec); }};
    case 1:
      return {"framework update", [=] { return a->UpdateFramework(spec); }};
    case 2:
    case 3:
      return {"framework activate", [=] { return a->SetFrameworkActive(id, yes); }};
    case 4:
      return {"framework remove", [=] { return a->RemoveFramework(id); }};
    case 5:
    case 6:
      return {"suppress", [=] { return a->Suppress(id, roles); }};
    case 7:
      return {"revive", [=] { return a->Revive(id, roles); }};
    default: {
      const auto inverse = a->InverseOfferStatuses();
      const InverseOfferStatus to =
          inverse.empty() ? InverseOfferStatus{id, DrawAgentId()} : random_.PickOne(inverse);
      return {"answer", [=] { return a->AnswerInverseOffer(to.framework, to.agent, yes); }};
    }
  }
}

RandomEvents::Event RandomEvents::DrawPolicyEvent() {
  Allocator* a = &allocator_;
  const std::string role = random_.PickOne(kEventRoles);
  const Quantities limits = random_.DrawOneIn(3) ? DrawSize(4) : Quantities();
  switch (random_.UniformInt(0, 4)) {
    case 0: {
      const double weight = random_.PickOne({0.0, 0.001, 1.0, 2.0, 3.0, 1e7});
      return {"weight", [=] { return a->SetWeight(role, weight); }};
    }
    case 1: {
      const std::string where = random_.DrawOneIn(3) ? "/" : role;
      const TenantId tenant = random_.PickOne(kEventTenants);
      return {"limit", [=] { return a->SetTenantLimit(where, tenant, limits); }};
    }
    default: {
      const Quota quota{random_.DrawOneIn(4) ? Quantities() : DrawSize(3), limits,
                        random_.DrawOneIn(2)};
      return {"quota", [=] { return a->SetQuota(role, quota); }};
    }
  }
}

RandomEvents::Event RandomEvents::DrawOfferEvent() {
  Allocator* a = &allocator_;
  const Offer offer = random_.PickOne(offers_).second;
  std::vector<OfferId> ids = {offer.id};
  if (random_.DrawOneIn(6)) ids.push_back(random_.PickOne(offers_).first);
  if (random_.DrawOneIn(2)) offers_.erase(offer.id);
  const Duration refuse = random_.PickOne({0s, 5s, 1000s});
  if (random_.DrawOneIn(3)) return {"decline", [=] { return a->Decline(ids, refuse); }};
  const auto steps = DrawSteps(offer.resources, offer.role, true);
  return {"accept", [=] { return a->Accept(ids, steps, refuse); }};
}

RandomEvents::Event RandomEvents::DrawTaskEvent() {
  Allocator* a = &allocator_;
  const std::string framework = DrawFrameworkId();
  const std::string gang = random_.DrawOneIn(3) ? StrCat("gang", random_.UniformInt(0, 2)) : "";
  const int priority = random_.UniformInt(0, 2);
  switch (random_.UniformInt(0, 9)) {
    case 0: {
      const std::optional<AgentReport> agent = a->DescribeAgent(DrawAgentId());
      const RestoredTask task{framework,
                              DrawTaskId(),
                              agent ? agent->agent.id : "none",
                              random_.PickOne(kEventRoles),
                              DrawSubset(agent ? agent->agent.resources : DrawAgentResources()),
                              priority,
                              gang,
                              random_.DrawOneIn(3)};
      return {"restore", [=] { return a->Restore(task); }};
    }
    case 1:
    case 2: {
      const auto task = DrawExistingTask();
      const Quantities size = DrawSize();
      const bool force = random_.DrawOneIn(3);
      return {"resize", [=] { return a->Resize(task.first, task.second, size, force); }};
    }
    case 3:
    case 4:
    case 5: {
      auto task = DrawExistingTask();
      if (random_.DrawOneIn(6))
        return {"requeue", [=] { return a->Requeue(task.first, task.second); }};
      for (const TaskReport& report : a->ListTasks()) {
        if (!report.victim || !random_.DrawOneIn(4)) continue;
        return {"refuse_eviction",
                [=] { return a->RefuseEviction(report.task.framework, report.task.task); }};
      }
      if (random_.DrawOneIn(20)) (random_.DrawOneIn(2) ? task.first : task.second) = "*";
      return {"finish", [=] { return a->Finish(task.first, task.second); }};
    }
    default: {
      AskSpec ask{framework, DrawTaskId(), DrawSize(), DrawRoleOf(framework), {}, priority, gang};
      if (random_.DrawOneIn(2)) ask.count = random_.UniformInt(0, 4);
      if (!gang.empty() && random_.DrawOneIn(2)) ask.min_members = 2;
      if (random_.DrawOneIn(4)) ask.preemptible = random_.DrawOneIn(2);
      ask.may_preempt = !random_.DrawOneIn(8);
      return {"ask", [=] { return a->Ask(ask); }};
    }
  }
}

RandomEvents::Event RandomEvents::DrawClockEvent() {
  const Duration wait = random_.PickOne({0s, 0s, 1s, 1s, 6s, 31s, 61s, 601s});
  const bool run = !random_.DrawOneIn(5);
  return {run ? "run" : "advance", [=, this] {
            allocator_.Advance(wait);
            if (run) allocator_.Run();
            return absl::OkStatus();
          }};
}

std::string RandomEvents::DrawRoleOf(const std::string& framework) {
  for (const FrameworkReport& report : allocator_.Describe().frameworks) {
    if (report.id == framework) return random_.PickOne(report.roles);
  }
  return "";
}

std::pair<std::string, std::string> RandomEvents::DrawExistingTask() {
  const std::vector<TaskReport> tasks = allocator_.ListTasks();
  if (tasks.empty() || random_.DrawOneIn(20)) return {"f0", DrawTaskId()};
  const auto victim = std::ranges::find(tasks, true, &TaskReport::victim);
  const PlacedTask task =
      (victim != tasks.end() && random_.DrawOneIn(2) ? *victim : random_.PickOne(tasks)).task;
  return {task.framework, task.task};
}

Quantities RandomEvents::DrawSize(int scale) {
  Quantities size;
  if (!random_.DrawOneIn(6)) size.push_back({"cpus", random_.UniformInt(1, 8 * scale) * kUnit / 2});
  if (random_.DrawOneIn(2)) size.push_back({"mem", random_.UniformInt(1, 4 * scale) * kUnit * 32});
  if (random_.DrawOneIn(8))
    size.push_back({random_.PickOne({"gpus", "disk"}), random_.UniformInt(0, 2) * kUnit});
  return size;
}

Resources RandomEvents::DrawAgentResources() {
  std::string text = StrCat("cpus:", random_.PickOne({2, 4, 8}));
  absl::StrAppend(&text, ";mem:", random_.PickOne({128, 256}));
  for (const char* more : {"gpus:2", "disk:8", "disk(a@ops):8", "disk(b)[mount=/m]:4",
                           "ports:[1-9]", "zones:{p,q}", "cpus(a):2", "cpus(a,a/x@ops):1",
                           "mem(b):64", "cpus[revocable]:2", "disk(a@ops)[shared,volume=s]:2"}) {
    if (random_.DrawOneIn(5)) absl::StrAppend(&text, ";", more);
  }
  return allocator_.ParseTestResources(text);
}

FrameworkSpec RandomEvents::DrawFrameworkSpec(const std::string& id) {
  FrameworkSpec spec{.id = id,
                     .user = StrCat("u", id.back() % 3),
                     .group = StrCat("g", id.back() % 2),
                     .can = {random_.DrawOneIn(2), random_.DrawOneIn(2), random_.DrawOneIn(2),
                             random_.DrawOneIn(2), random_.DrawOneIn(2), !random_.DrawOneIn(4)}};
  for (int count = random_.UniformInt(1, 2); count > 0; --count) {
    Subscription& to = spec.roles.emplace_back(Subscription{
        random_.DrawOneIn(12) ? "*" : random_.PickOne(kEventRoles), !random_.DrawOneIn(3)});
    if (random_.DrawOneIn(6)) to.minimums = {DrawSize()};
    if (random_.DrawOneIn(6)) to.where = {{{"rack", Constraint::Test::kMatches, "r[01]"}}};
  }
  return spec;
}

Resources RandomEvents::DrawSubset(const Resources& pool) {
  std::vector<Resource> parts;
  for (const std::string& item : std::vector<std::string>(absl::StrSplit(pool.ToString(), ';'))) {
    if (item.empty() || random_.DrawOneIn(3)) continue;
    Resource& part = parts.emplace_back(*allocator_.ParseTestResources(item).begin());
    if (!part.kind->Has(Kind::kIndivisible | Kind::kDiscrete))
      part.amount /= random_.UniformInt(1, 4);
  }
  return Resources::Sum(parts);
}

std::vector<Step> RandomEvents::DrawSteps(const Resources& pool, const std::string& role,
                                          bool may_launch) {
  const Lines items = absl::StrSplit(pool.ToString(), ';');
  std::vector<Step> steps;
  if (!pool.empty() && (!may_launch || random_.DrawOneIn(2))) {
    const Resources item = allocator_.ParseTestResources(random_.PickOne(items));
    ResourceSpec spec = item.begin()->ToSpec();
    const auto changed = [&] {
      return allocator_.catalog().Make(std::span(&spec, 1)).value_or(Resources());
    };
    KindSpec& kind = spec.kind;
    if (kind.volume) {
      steps.push_back({Step::Type::kDestroy, item});
    } else if (kind.name == "disk" && random_.DrawOneIn(4)) {
      kind.source = DiskSource{.root = "/d"};
      steps.push_back({.type = Step::Type::kConvert, .resources = item, .converted = changed()});
    } else if (kind.name == "disk" && !kind.reservations.empty()) {
      kind.volume = Volume{StrCat("v", random_.UniformInt(0, 3))};
      kind.shared = random_.DrawOneIn(2);
      steps.push_back({Step::Type::kCreate, changed()});
    } else if (!kind.reservations.empty() && random_.DrawOneIn(2)) {
      steps.push_back({Step::Type::kUnreserve, item});
    } else {
      kind.reservations.push_back({role, true, "ops"});
      spec.amount /= 2;
      steps.push_back({Step::Type::kReserve, changed()});
    }
  }
  if (may_launch && (steps.empty() || random_.DrawOneIn(3))) {
    steps.push_back({Step::Type::kLaunch, DrawSubset(pool), DrawTaskId()});
  }
  return steps;
}

}  // namespace allot::test
