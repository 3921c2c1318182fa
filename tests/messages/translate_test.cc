#include <absl/strings/str_format.h>
#include <allot/translate.h>
#include <gmock/gmock.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/util/json_util.h>

#include <cmath>
#include <fstream>
#include <random>
#include <sstream>

namespace allot {
namespace {

using testing::HasSubstr;

v1::Resource ParseResourceMessage(const std::string& text) {
  v1::Resource message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
  return message;
}

ResourceMessages RoundTripThroughCatalog(const ResourceMessages& messages) {
  Catalog catalog;
  const absl::StatusOr<Resources> resources = FromMessages(messages, catalog);
  EXPECT_TRUE(resources.ok()) << resources.status();
  ResourceMessages result;
  ToMessages(resources.value_or(Resources()), result);
  return result;
}

TEST(Amounts, RoundsDoubleLikeItsDecimalText) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 20'000; ++round) {
    const uint64_t whole = random() % 10'000'000'000 >> (random() % 34);
    const std::string text = absl::StrFormat("%d.%04d", whole, random() % 2000 * 5);
    ASSERT_EQ(ToAmount(std::stod(text)), ParseAmount(text)) << text;
  }
  EXPECT_EQ(*ToAmount(1.0005), 1001);
  EXPECT_EQ(*ToAmount(0.1 + 0.2), 300);
  EXPECT_EQ(*ToAmount(1e-300), 0);
  EXPECT_EQ(*ToAmount(-0.0), 0);
  EXPECT_EQ(*ToAmount(999999999999.999), limits::kMaxAmount - 1);
}

TEST(Amounts, RejectsNanInfiniteAndNegativeAmounts) {
  for (const double value : {std::nan(""), -std::nan(""), HUGE_VAL, -HUGE_VAL, -1e-9, 1e300}) {
    EXPECT_TRUE(absl::IsOutOfRange(ToAmount(value).status())) << value;
    EXPECT_TRUE(absl::IsOutOfRange(ToDuration(value).status())) << value;
  }
}

TEST(ResourceMessages, FormatsCanonicalText) {
  const std::string canonical =
      "cpus:0.25;cpus[revocable]:2;disk(db@ops)[mount=/m,shared,volume=v1]:9;disk[path=/d]:9;"
      "mem(eng,eng/ml@ops):64;ports:[1-4,9-9];zones:{a,b}";
  EXPECT_EQ(ToText(*ResourcesFromText(canonical)), canonical);
  EXPECT_EQ(ToText(RoundTripThroughCatalog(*ResourcesFromText(canonical))), canonical);
  EXPECT_EQ(
      ToText(RoundTripThroughCatalog(*ResourcesFromText("ports:[3-4,1-2];cpus:1;mem:0;cpus:1"))),
      "cpus:2;ports:[1-4]");
  EXPECT_EQ(ToText(*QuantitiesFromText("cpus:0.5;mem:0"), /*keep_zeros=*/true), "cpus:0.5;mem:0");
}

TEST(ResourceMessages, PreservesFieldsWithoutTextForm) {
  ResourceMessages messages;
  *messages.Add() = ParseResourceMessage(R"pb(
    name: "disk"
    type: SCALAR
    scalar { value: 9 }
    provider_id { value: "csi" }
    reservations {
      type: DYNAMIC
      role: "db"
      principal: "ops"
      labels {
        labels { key: "a" }
        labels { key: "b" value: "" }
      }
    }
    disk {
      persistence { id: "v" principal: "me" }
      source {
        type: RAW
        id: "lun"
        profile: "fast"
        vendor: "acme"
        metadata { labels { key: "k" value: "v" } }
      }
    })pb");
  EXPECT_EQ(RoundTripThroughCatalog(messages).at(0).DebugString(), messages[0].DebugString());
}

TEST(ResourceMessages, ReadsLegacyMesosReservation) {
  const auto text = [](const std::string& fields) {
    return ToText(*ResourcesFromJson(
        R"([{"name": "mem", "type": "SCALAR", "scalar": {"value": 1}, )" + fields + "}]"));
  };
  EXPECT_EQ(text(R"("role": "*")"), "mem:1");
  EXPECT_EQ(text(R"("role": "")"), "mem:1");
  EXPECT_EQ(text(R"("role": "db")"), "mem(db):1");
  EXPECT_EQ(text(R"("role": "db", "reservation": {"principal": "ops"})"), "mem(db@ops):1");
  EXPECT_EQ(text(R"("role": "db", "reservations": [{"type": "STATIC", "role": "web"}])"),
            "mem(web):1");
}

TEST(ResourceMessages, ReadMesosBinaryForm) {
  // name (1), type (2), ranges (4) {range (1) {begin (1), end (2)}}, role (6)
  const std::string bytes = "\x0a\x05ports\x10\x01\x22\x06\x0a\x04\x08\x50\x10\x59\x32\x03web";
  ResourceMessages messages;
  ASSERT_TRUE(messages.Add()->ParseFromString(bytes));
  EXPECT_EQ(ToText(messages), "ports(web):[80-89]");
}

TEST(ResourceMessages, RejectsInconsistentFields) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "needs a value"},
      {"scalar {}", "needs a value"},
      {"type: RANGES scalar { value: 1 }", "needs a value"},
      {"scalar { value: 1 } set {}", "needs a value"},
      {"type: RANGES ranges { range { begin: 1 } }", "only one end"},
      {"scalar { value: 1 } reservations { role: 'a' }", "neither STATIC nor DYNAMIC"},
      {"scalar { value: 1 } reservation { principal: 'p' }", "no role"},
      {"scalar { value: 1 } disk { source {} }", "disk source"},
      {"scalar { value: 1 } disk { source { type: PATH mount { root: '/' } } }", "disk source"},
      {R"(type: SET set { item: "\377" })", "not UTF-8"},
  };
  for (const auto& [fields, cause] : cases) {
    ResourceSpec spec;
    const absl::Status status = FromMessage(ParseResourceMessage("name: 'disk' " + fields), spec);
    EXPECT_TRUE(absl::IsInvalidArgument(status)) << fields;
    EXPECT_THAT(std::string(status.message()), HasSubstr(cause));
  }
  for (const char* json : {"", "[", "[{\"nam\": \"cpus\"}]", "[{\"name\": \"cpus\"}]", "7"}) {
    EXPECT_TRUE(absl::IsInvalidArgument(ResourcesFromJson(json).status())) << json;
  }
}

// Each kind with its summed amount or its ports, computed without a Catalog.
std::map<std::string, std::pair<int64_t, std::set<uint64_t>>> SumByKind(ResourceMessages messages) {
  std::map<std::string, std::pair<int64_t, std::set<uint64_t>>> meaning;
  for (v1::Resource& message : messages) {
    const int64_t amount = std::llround(message.scalar().value() * 1000);
    const v1::Resource::Ranges ranges = message.ranges();
    if (message.reservations().empty() && message.has_role() && message.role() != "*") {
      v1::Resource::Reservation& reservation = *message.add_reservations() = message.reservation();
      reservation.set_role(message.role());
      reservation.set_type(message.has_reservation() ? v1::Resource::Reservation::DYNAMIC
                                                     : v1::Resource::Reservation::STATIC);
    }
    message.clear_role();
    message.clear_reservation();
    message.clear_allocation_info();
    message.mutable_disk()->clear_volume();
    message.clear_scalar();
    message.clear_ranges();
    if (amount == 0 && ranges.range().empty()) continue;
    auto& [sum, members] = meaning[message.ShortDebugString()];
    sum += amount;
    for (const v1::Resource::Range& range : ranges.range()) {
      for (uint64_t member = range.begin(); member <= range.end(); ++member) members.insert(member);
    }
  }
  return meaning;
}

TEST(ResourceMessages, PreservesRecordedMesosResources) {
  std::ifstream file(ALLOT_SHARED_DIR "/data/mesos-resources.json");
  if (!file) GTEST_SKIP() << "the recorded lists are not beside the checkout";
  std::stringstream json;
  json << file.rdbuf();
  google::protobuf::ListValue lists;
  ASSERT_TRUE(google::protobuf::util::JsonStringToMessage(json.str(), &lists).ok());
  ASSERT_GT(lists.values_size(), 0);
  for (const google::protobuf::Value& list : lists.values()) {
    std::string text;
    ASSERT_TRUE(google::protobuf::util::MessageToJsonString(list, &text).ok());
    const absl::StatusOr<ResourceMessages> messages = ResourcesFromJson(text);
    ASSERT_TRUE(messages.ok()) << messages.status();
    EXPECT_EQ(SumByKind(RoundTripThroughCatalog(*messages)), SumByKind(*messages));
  }
}

TEST(Refusals, RoundTripCodeAndReason) {
  for (const absl::Status& status :
       {absl::InvalidArgumentError("a"), absl::NotFoundError("b"), absl::AlreadyExistsError("c"),
        absl::FailedPreconditionError("d"), absl::OutOfRangeError("e"), absl::InternalError("f"),
        absl::PermissionDeniedError("g"), absl::ResourceExhaustedError("h")}) {
    v1::Reply reply;
    AddRefusal(7, status, reply);
    EXPECT_EQ(reply.refusals(0).event(), 7U);
    EXPECT_EQ(ToStatus(reply.refusals(0)), status);
  }
}

}  // namespace
}  // namespace allot
