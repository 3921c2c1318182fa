// Every other feature of the library, at two sizes.
#include "benchmarks/library.h"

namespace allot::bench::library {
namespace {

void OfferEveryAgent(benchmark::State& state, BenchmarkAllocator& allocator) {
  TimeIteration(state,
                [&] { CHECK_EQ(allocator.Allocate().offers.size(), allocator.agent_count()); });
}

void PlaceEveryAsk(benchmark::State& state, BenchmarkAllocator& allocator) {
  TimeIteration(state, [&] { allocator.Allocate(); });
  CHECK_EQ(allocator.Describe().cluster.asks, 0U);
}

// Each of the frameworks, one for every 50 agents, asks for four tasks on each of its 50.
void AskForHalf(BenchmarkAllocator& allocator, int agents) {
  allocator.AddAgents(agents);
  allocator.AddAskFrameworks(agents / 50);
  for (int i = 0; i < agents / 50; ++i) {
    allocator.AskFor(StrCat("f", i), StrCat("cpus:4;mem:", 1024 * (1 + i % 8)), 200);
  }
}

void RandomSorter(benchmark::State& state, int agents) {
  BenchmarkAllocator allocator(
      {.role_sorter = Sorter::kRandom, .framework_sorter = Sorter::kRandom});
  allocator.AddAgents(agents);
  for (int i = 0; i < agents / 50; ++i)
    CheckOk(allocator.AddFramework({StrCat("f", i), {{StrCat(i)}}}));
  OfferEveryAgent(state, allocator);
}
BENCHMARK_AT_TWO_SIZES(RandomSorter, 5000);

// A binary tree, twelve deep, with 20 asks in each leaf that is used.
void HdrfOnADeepTree(benchmark::State& state, int leaves) {
  BenchmarkAllocator allocator;
  allocator.AddAgents(leaves * 2, "cpus:8;gpus:8");
  for (int i = 0; i < leaves; ++i) {
    std::string role = "top";
    for (int bit = 0; bit < 12; ++bit) absl::StrAppend(&role, "/", i >> bit & 1);
    allocator.AddAskFramework(StrCat("f", i), role);
    allocator.AskFor(StrCat("f", i), i % 3 == 0 ? "gpus:1" : "cpus:1", 20);
  }
  PlaceEveryAsk(state, allocator);
}
BENCHMARK_AT_TWO_SIZES(HdrfOnADeepTree, 200);

void HdrfOnAWideTree(benchmark::State& state, int parents) {
  BenchmarkAllocator allocator;
  allocator.AddAgents(parents);
  for (int i = 0; i < 2 * parents; ++i) {
    allocator.AddAskFramework(StrCat("f", i), StrCat("org", i / 2, "/", i % 2));
    allocator.AskFor(StrCat("f", i), "cpus:1", 5);
  }
  PlaceEveryAsk(state, allocator);
}
BENCHMARK_AT_TWO_SIZES(HdrfOnAWideTree, 300);

template <Placement kPolicy>
void Place(benchmark::State& state, int agents) {
  BenchmarkAllocator allocator({.placement = kPolicy});
  AskForHalf(allocator, agents);
  PlaceEveryAsk(state, allocator);
}
const bool kPack = RegisterAtTwoSizes("Pack", Place<Placement::kPack>, 2000);
const bool kSpread = RegisterAtTwoSizes("Spread", Place<Placement::kSpread>, 2000);
const bool kFirstFit = RegisterAtTwoSizes("FirstFit", Place<Placement::kFirstFit>, 2000);

void AsksOfDistinctSizes(benchmark::State& state, int asks) {
  BenchmarkAllocator allocator;
  allocator.AddAgents(asks / 2);
  allocator.AddAskFrameworks(10);
  for (int i = 0; i < asks; ++i) {
    allocator.AskFor(StrCat("f", i % 10), StrCat("cpus:12;mem:", 1024 + i), 1, StrCat("t", i));
  }
  PlaceEveryAsk(state, allocator);
}
BENCHMARK_AT_TWO_SIZES(AsksOfDistinctSizes, 2000);

void GangsOfEight(benchmark::State& state, int gangs) {
  BenchmarkAllocator allocator;
  allocator.AddAgents(2 * gangs);
  allocator.AddAskFrameworks(20);
  for (int i = 0; i < gangs; ++i) {
    allocator.AskFor(StrCat("f", i % 20), "cpus:8;mem:1024", 8, StrCat("t", i), StrCat("g", i));
  }
  PlaceEveryAsk(state, allocator);
}
BENCHMARK_AT_TWO_SIZES(GangsOfEight, 500);

void OneLargeGang(benchmark::State& state, int members) {
  BenchmarkAllocator allocator;
  allocator.AddAgents(members / 4);
  allocator.AddAskFrameworks(1);
  allocator.AskFor("f0", "cpus:8;mem:1024", members, "t", "gang");
  PlaceEveryAsk(state, allocator);
}
BENCHMARK_AT_TWO_SIZES(OneLargeGang, 4000);

template <class Event>
void ForEachOf(benchmark::State& state, int count, const Event& event) {
  TimeIteration(state, [&] {
    for (int i = 0; i < count; ++i) CheckOk(event(i));
  });
}

void ResizeTasksAndAsks(benchmark::State& state, int agents) {
  BenchmarkAllocator allocator({.placement = Placement::kSpread});
  AskForHalf(allocator, agents);
  allocator.Allocate();
  allocator.AskFor("f0", "cpus:64", agents, "waiting");
  ForEachOf(state, agents, [&](int i) {
    CheckOk(allocator.Resize("f0", StrCat("waiting-", i + 1), ParseTestQuantities("cpus:65")));
    return allocator.Resize(StrCat("f", i / 50), StrCat("t-", 1 + i % 50),
                            ParseTestQuantities("cpus:5;mem:512"));
  });
}
BENCHMARK_AT_TWO_SIZES(ResizeTasksAndAsks, 2000);

// One question about an ask, and one about offers.
void Explain(benchmark::State& state, int agents) {
  BenchmarkAllocator allocator;
  allocator.AddAgents(agents);
  allocator.AddOfferFrameworks(agents / 50);
  allocator.Allocate();
  allocator.AskFor("f0", "cpus:1", 1);
  ForEachOf(state, 2, [&](int i) { return allocator.Explain("f0", i == 0 ? "t-1" : "").status(); });
}
BENCHMARK_AT_TWO_SIZES(Explain, 5000);

// Each change is followed by a run.
void ChangeQuotasAndWeights(benchmark::State& state, int roles) {
  BenchmarkAllocator allocator;
  allocator.AddAgents(roles * 10);
  for (int i = 0; i < roles; ++i)
    CheckOk(allocator.AddFramework({StrCat("f", i), {{StrCat("r", i)}}}));
  allocator.Allocate();
  ForEachOf(state, roles, [&](int i) {
    CheckOk(allocator.SetQuota(StrCat("r", i),
                               {ParseTestQuantities("cpus:32"), ParseTestQuantities("cpus:1000")}));
    CheckOk(allocator.SetWeight(StrCat("r", i), 2 + i % 3));
    allocator.Run();
    return absl::OkStatus();
  });
}
BENCHMARK_AT_TWO_SIZES(ChangeQuotasAndWeights, 300);

// With tasks, filters and offers on every agent.
void FillWithEverything(BenchmarkAllocator& allocator, int agents) {
  AskForHalf(allocator, agents);
  allocator.Allocate();
  for (int i = 0; i < agents / 50; ++i) CheckOk(allocator.Revive(StrCat("f", i)));
  allocator.DeclineAll(allocator.Allocate(), 1h);
  allocator.Allocate();
}

void RemoveAgents(benchmark::State& state, int agents) {
  BenchmarkAllocator allocator({.placement = Placement::kSpread});
  FillWithEverything(allocator, agents);
  ForEachOf(state, agents, [&](int i) { return allocator.RemoveAgent(StrCat("n", i)); });
}
BENCHMARK_AT_TWO_SIZES(RemoveAgents, 2000);

void RemoveFrameworks(benchmark::State& state, int frameworks) {
  BenchmarkAllocator allocator({.placement = Placement::kSpread});
  FillWithEverything(allocator, frameworks * 50);
  ForEachOf(state, frameworks, [&](int i) { return allocator.RemoveFramework(StrCat("f", i)); });
}
BENCHMARK_AT_TWO_SIZES(RemoveFrameworks, 40);

// Each agent is scheduled, its inverse offers are made and answered, and a run follows.
void Maintenance(benchmark::State& state, int agents) {
  BenchmarkAllocator allocator({.placement = Placement::kSpread});
  FillWithEverything(allocator, agents);
  ForEachOf(state, agents, [&](int i) {
    CheckOk(allocator.SetMaintenance(StrCat("n", i), Unavailability{1h}));
    for (const InverseOffer& offer : allocator.Allocate().inverse_offers) {
      CheckOk(allocator.AnswerInverseOffer(offer.framework, offer.agent, true, 1h));
    }
    return absl::OkStatus();
  });
}
BENCHMARK_AT_TWO_SIZES(Maintenance, 1000);

// Each framework has an expression of its own, which admits a tenth of the agents.
void RegexConstraints(benchmark::State& state, int agents) {
  BenchmarkAllocator allocator;
  allocator.AddAgents(agents);
  for (int i = 0; i < agents / 50; ++i) {
    const Constraint racks{"rack", Constraint::Test::kMatches, StrCat("r[0-9]?", i % 10, "|x", i)};
    CheckOk(
        allocator.AddFramework({StrCat("f", i), {{.role = GetTeamRole(i), .where = {{racks}}}}}));
  }
  OfferEveryAgent(state, allocator);
}
BENCHMARK_AT_TWO_SIZES(RegexConstraints, 5000);

// Each user has reached a limit in the one name that is left.
void UsersAtTheirLimits(benchmark::State& state, int users) {
  BenchmarkAllocator allocator;
  allocator.AddAgents(users);
  CheckOk(
      allocator.SetTenantLimit("/", {TenantId::Type::kUser, "*"}, ParseTestQuantities("cpus:3")));
  for (int i = 0; i < users; ++i) {
    CheckOk(
        allocator.AddFramework({.id = StrCat("f", i), .roles = {{"r"}}, .user = StrCat("u", i)}));
  }
  TimeIteration(state,
                [&] { CHECK_GE(allocator.Allocate().offers.size(), allocator.agent_count()); });
}
BENCHMARK_AT_TWO_SIZES(UsersAtTheirLimits, 2000);

// Each role has ten agents of its own, and asks for more than they hold.
void AsksOnReservedAgents(benchmark::State& state, int agents) {
  BenchmarkAllocator allocator;
  for (int i = 0; i < agents / 10; ++i) {
    allocator.AddAgents(10, StrCat("cpus(r", i, "):8"));
    allocator.AddAskFramework(StrCat("f", i), StrCat("r", i));
    allocator.AskFor(StrCat("f", i), "cpus:4", 25);
  }
  TimeIteration(state, [&] {
    CHECK_EQ(allocator.Allocate().placements.size(), 2 * allocator.agent_count());
  });
}
BENCHMARK_AT_TWO_SIZES(AsksOnReservedAgents, 1000);

// On each agent, two tasks are launched on one volume.
void SharedVolumes(benchmark::State& state, int agents) {
  BenchmarkAllocator allocator;
  for (int i = 0; i < agents; ++i) {
    allocator.AddAgents(1, StrCat("cpus:8;disk(db@ops)[shared,volume=v", i, "]:100"));
  }
  CheckOk(allocator.AddFramework({.id = "f0", .roles = {{"db"}}, .can = {.shared = true}}));
  ForEachOf(state, 2, [&](int round) {
    const Resources most = allocator.ParseResources(round == 0 ? "cpus:7" : "cpus:6");
    for (const Offer& offer : allocator.Allocate().offers) {
      const Step launch{Step::Type::kLaunch, offer.resources - most, StrCat("t", offer.id)};
      CheckOk(allocator.Accept({&offer.id, 1}, {&launch, 1}, 0s));
    }
    return absl::OkStatus();
  });
  CHECK_EQ(allocator.Describe().cluster.tasks, 2 * allocator.agent_count());
}
BENCHMARK_AT_TWO_SIZES(SharedVolumes, 1000);

// 100 tasks take a port each from an agent with this many ranges, and end.
void PortRanges(benchmark::State& state, int ranges) {
  BenchmarkAllocator allocator;
  std::string ports;
  for (int i = 0; i < ranges; ++i)
    absl::StrAppend(&ports, i == 0 ? "" : ",", 4 * i, "-", 4 * i + 2);
  allocator.AddAgents(1, StrCat("cpus:200;ports:[", ports, "]"));
  allocator.AddOfferFrameworks(1);
  ForEachOf(state, 100, [&](int i) {
    const std::array offers = {allocator.Allocate().offers.at(0).id};
    const Step launch{
        Step::Type::kLaunch,
        allocator.ParseResources(StrCat("cpus:1;ports:[", 4 * i + 1, "-", 4 * i + 1, "]")),
        StrCat("t", i)};
    CheckOk(allocator.Accept(offers, {&launch, 1}, 0s));
    return i == 99 ? allocator.Finish("f0", "*") : absl::OkStatus();
  });
}
BENCHMARK_AT_TWO_SIZES(PortRanges, 1000);

void Reports(benchmark::State& state, int agents) {
  BenchmarkAllocator allocator({.placement = Placement::kSpread});
  FillWithEverything(allocator, agents);
  TimeIteration(state, [&] {
    benchmark::DoNotOptimize(allocator.Describe());
    benchmark::DoNotOptimize(allocator.TakeChanges());
    benchmark::DoNotOptimize(allocator.ListAgents());
    benchmark::DoNotOptimize(allocator.ListTasks());
  });
}
BENCHMARK_AT_TWO_SIZES(Reports, 2000);

}  // namespace
}  // namespace allot::bench::library
