// Any sequence of events leaves the totals right, and a refused one has no effects.
//
// The input steers a walk over the protocol's descriptors, so new fields are covered by themselves.
// Values come mostly from small pools, so that events meet each other's agents, tasks and offers.
// Set ALLOT_FUZZ_TRACE to see the events of a finding.
#include <absl/strings/match.h>
#include <allot/scenario.h>
#include <allot/translate.h>
#include <fuzzer/FuzzedDataProvider.h>

#include <cmath>
#include <cstdlib>

#include "tests/fuzz/audited_allocator.h"

namespace allot::test {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

constexpr absl::string_view kCluster = R"(
  agent add a resources=cpus:4;mem:64;disk(x@p):8;ports:[1-9] attributes=k:a
  agent add b resources=cpus:2;cpus(x):2;gpus:1;mem:64;disk(x@p)[shared,volume=s]:4
  framework add a roles=x/a user=a can=preemptible,shared,gpus,refined
  framework add b roles=y user=a group=b suppressed=y can=preemptible
  quota x guarantees=cpus:4 lend
  quota y guarantees=cpus:4 lend)";

class EventMaker {
 public:
  explicit EventMaker(FuzzedDataProvider& input) : input_(input) {}

  void Note(const v1::Updates& updates) {
    for (const v1::Offer& offer : updates.offers()) last_offer_ = std::max(last_offer_, offer.id());
  }

  v1::Event Make() {
    v1::Event event;
    if (Below(5) == 0) {
      event.mutable_allocate();
    } else {
      Fill(event);
    }
    return event;
  }

 private:
  int Below(int end) { return input_.ConsumeIntegralInRange(0, end - 1); }
  bool Rarely() { return Below(32) == 31; }

  void Fill(Message& message) {
    auto* resource = dynamic_cast<v1::Resource*>(&message);
    if (resource != nullptr && !Rarely()) {
      *resource = ResourcesFromText(ResourceText()).value().at(0);
      return;
    }
    const google::protobuf::Descriptor& type = *message.GetDescriptor();
    if (type.real_oneof_decl_count() > 0) {
      return Set(message, *type.field(Below(type.field_count())));
    }
    for (int index = 0; index < type.field_count(); ++index) {
      const FieldDescriptor& field = *type.field(index);
      const bool often_absent = field.has_presence() && type.name() != "Quantity";
      const int count = field.is_repeated() ? input_.PickValueInArray({1, 1, 1, 0, 2, 3})
                                            : static_cast<int>(!often_absent || Below(3) < 2);
      for (int added = 0; added < count; ++added) Set(message, field);
    }
  }

  void Set(Message& message, const FieldDescriptor& field) {
    const google::protobuf::Reflection& access = *message.GetReflection();
    const bool repeated = field.is_repeated();
    switch (field.cpp_type()) {
      case FieldDescriptor::CPPTYPE_MESSAGE:
        return Fill(repeated ? *access.AddMessage(&message, &field)
                             : *access.MutableMessage(&message, &field));
      case FieldDescriptor::CPPTYPE_STRING:
        return repeated ? access.AddString(&message, &field, Text(field.name()))
                        : access.SetString(&message, &field, Text(field.name()));
      case FieldDescriptor::CPPTYPE_UINT64:
        return repeated ? access.AddUInt64(&message, &field, last_offer_ - Below(6))
                        : access.SetUInt64(&message, &field, Rarely() ? UINT64_MAX : Below(10));
      case FieldDescriptor::CPPTYPE_INT64:
        return access.SetInt64(&message, &field, Thousandths());
      case FieldDescriptor::CPPTYPE_UINT32:
        return access.SetUInt32(&message, &field, Rarely() ? UINT32_MAX : Below(5));
      case FieldDescriptor::CPPTYPE_INT32:
        return access.SetInt32(&message, &field, Rarely() ? INT32_MIN : Below(3));
      case FieldDescriptor::CPPTYPE_DOUBLE:
        return access.SetDouble(&message, &field, Number());
      case FieldDescriptor::CPPTYPE_BOOL:
        return access.SetBool(&message, &field, input_.ConsumeBool());
      case FieldDescriptor::CPPTYPE_ENUM:
        return access.SetEnumValue(&message, &field, Below(7));
      default:
        LOG(FATAL) << "no values for " << field.full_name();
    }
  }

  std::string Text(const std::string& field) {
    if (Rarely()) return input_.PickValueInArray({"", "*", "/", "a b", "é", "(", "x//", "@zone"});
    if (absl::StartsWith(field, "role")) {
      return input_.PickValueInArray({"", "x/a", "y", "x", "x/b", "x/a/c", "*"});
    }
    if (field == "name") return input_.PickValueInArray({"cpus", "mem", "gpus", "disk", "ports"});
    if (field == "gang" || field == "group") return input_.PickValueInArray({"", "", "b"});
    if (field == "task") return input_.PickValueInArray({"a", "b", "c", "d", "a-1", "e", "*"});
    return input_.PickValueInArray({"a", "b", "c"});
  }

  const char* ResourceText() {
    return input_.PickValueInArray({"cpus:1",
                                    "cpus:2",
                                    "cpus:4",
                                    "mem:32",
                                    "gpus:1",
                                    "cpus(x):1",
                                    "cpus(x/a@p):1",
                                    "cpus(x,x/a@p):1",
                                    "cpus(y@p):1",
                                    "cpus[revocable]:1",
                                    "ports:[2-3]",
                                    "ports(x/a@p):[4-4]",
                                    "ports:1",
                                    "zones:{a,b}",
                                    "disk:4",
                                    "disk(x@p):4",
                                    "disk(x@p)[volume=v]:4",
                                    "disk(x@p)[shared,volume=s]:4",
                                    "disk(x@p)[shared,volume=s]:2",
                                    "disk(x@p)[mount=/m]:4",
                                    "disk(x@p)[path=/p]:4",
                                    "mem:1000000000000",
                                    "cpus:0"});
  }

  int64_t Thousandths() {
    if (!Rarely()) return (Below(6) + 1) % 6 * kUnit;
    return input_.PickValueInArray<int64_t>(
        {1, -1, limits::kMaxAmount, limits::kMaxSum, INT64_MAX});
  }

  double Number() {
    if (!Rarely()) return input_.PickValueInArray({1.0, 0.0, 2.5, 31.0, 61.0, 601.0});
    return input_.PickValueInArray({-1.0, 1e-320, 1e12, 3e10, 1e308, HUGE_VAL, std::nan("")});
  }

  FuzzedDataProvider& input_;
  uint64_t last_offer_ = 0;
};

Options MakeOptions(FuzzedDataProvider& input) {
  const auto sorter = [&] {
    return input.PickValueInArray({Sorter::kHdrf, Sorter::kDrf, Sorter::kRandom});
  };
  Options options{.role_sorter = sorter(), .framework_sorter = sorter()};
  options.placement =
      input.PickValueInArray({Placement::kPack, Placement::kSpread, Placement::kFirstFit});
  if (input.ConsumeBool()) options.preempt_after = Duration::zero();
  if (input.ConsumeBool()) options.hold_after = Duration::zero();
  return options;
}

void Fuzz(FuzzedDataProvider& input) {
  const bool trace = std::getenv("ALLOT_FUZZ_TRACE") != nullptr;
  AuditedAllocator allocator(MakeOptions(input));
  allocator.Handle(*ParseScenario(kCluster, "cluster").value().request);
  EventMaker maker(input);
  while (input.remaining_bytes() > 0) {
    v1::Request request;
    *request.add_events() = maker.Make();
    LOG_IF(INFO, trace) << request.events(0).ShortDebugString();
    const Parcel<v1::Reply> reply = allocator.Handle(request);
    LOG_IF(INFO, trace) << "  " << reply->ShortDebugString();
    for (const Parcel<v1::Updates>& updates : allocator.TakeUpdates()) {
      CHECK(reply->refusals().empty()) << "a refused event had effects: " << request.DebugString();
      maker.Note(*updates);
    }
  }
}

}  // namespace
}  // namespace allot::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  FuzzedDataProvider input(data, size);
  allot::test::Fuzz(input);
  return 0;
}
