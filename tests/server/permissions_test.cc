#include "server/rpc/permissions.h"

#include <gmock/gmock.h>

#include "tests/support/actor_test.h"

namespace allot {
namespace {

using testing::HasSubstr;

v1::Request MakeSubscribeRequest(const std::string& fields) {
  return *test::TextRequest("events { subscribe { framework { id: 'f' " + fields + " } } }");
}

absl::Status AuthorizeRequest(const Permissions& permissions, v1::Request request) {
  return permissions.AuthorizeRequest(request);
}

TEST(Permissions, RoleCoversOnlyItsSubtree) {
  const Permissions permissions("ann", {"allot:role/eng", "allot:role/ops/db", "allot:role/"});
  for (const std::string role : {"eng", "eng/ml", "eng/ml/train", "ops/db"}) {
    EXPECT_TRUE(
        AuthorizeRequest(permissions, MakeSubscribeRequest("roles { role: '" + role + "' }")).ok())
        << role;
  }
  for (const std::string role : {"engine", "en", "ops", "ops/web", "*"}) {
    const absl::Status status = AuthorizeRequest(
        permissions, MakeSubscribeRequest("roles { role: 'eng' } roles { role: '" + role + "' }"));
    EXPECT_TRUE(absl::IsPermissionDenied(status)) << role;
    EXPECT_THAT(std::string(status.message()), HasSubstr("\"" + role + "\""));
  }
}

TEST(Permissions, PercentEscapesNameRolesInOtherScripts) {
  EXPECT_TRUE(AuthorizeRequest(Permissions("ann", {"allot:role/%C3%A9+x"}),
                               MakeSubscribeRequest("roles { role: 'é+x' }"))
                  .ok());
}

TEST(Permissions, AuthorizesFrameworkUpdates) {
  const Permissions permissions("ann", {"allot:role/eng"});
  EXPECT_FALSE(
      AuthorizeRequest(permissions, *test::TextRequest("events { update_framework { framework { "
                                                       "roles { role: 'ops' } } } }"))
          .ok());
}

TEST(Permissions, TheCertificateNamesTheUserAndTheGroup) {
  const Permissions permissions("ann", {"allot:role/eng", "allot:group/staff", "allot:group/lab"});
  v1::Request request = MakeSubscribeRequest("");
  ASSERT_TRUE(permissions.AuthorizeRequest(request).ok());
  EXPECT_EQ(request.events(0).subscribe().framework().user(), "ann");
  EXPECT_EQ(request.events(0).subscribe().framework().group(), "staff");

  EXPECT_TRUE(AuthorizeRequest(permissions, MakeSubscribeRequest("user: 'ann' group: 'lab'")).ok());
  EXPECT_FALSE(AuthorizeRequest(permissions, MakeSubscribeRequest("user: 'bob'")).ok());
  EXPECT_FALSE(AuthorizeRequest(permissions, MakeSubscribeRequest("group: 'other'")).ok());
  EXPECT_FALSE(AuthorizeRequest(Permissions("ann", {"allot:role/eng"}),
                                MakeSubscribeRequest("group: 'staff'"))
                   .ok());
}

TEST(Permissions, TheCertificateNamesTheAgent) {
  const Permissions permissions("a1", {"allot:agent"});
  v1::Request request = *test::TextRequest("events { register_agent {} }");
  ASSERT_TRUE(permissions.AuthorizeRequest(request).ok());
  EXPECT_EQ(request.events(0).register_agent().agent().agent(), "a1");
  EXPECT_FALSE(AuthorizeRequest(Permissions("a2", {"allot:agent"}), request).ok());
  EXPECT_FALSE(AuthorizeRequest(Permissions("a1", {"allot:role/eng"}), request).ok());
  EXPECT_FALSE(AuthorizeRequest(permissions, MakeSubscribeRequest("")).ok());
}

TEST(Permissions, SeparatesOperatorAndStreamPermissions) {
  EXPECT_TRUE(Permissions("", {"allot:operator"}).AuthorizeOperator().ok());
  EXPECT_TRUE(Permissions("op", {"allot:operator"}).AuthorizeStream().ok());
  const v1::Request watch = *test::TextRequest("events { watch_tasks {} }");
  EXPECT_TRUE(AuthorizeRequest(Permissions("op", {"allot:operator"}), watch).ok());
  EXPECT_FALSE(AuthorizeRequest(Permissions("a1", {"allot:agent"}), watch).ok());
  EXPECT_FALSE(Permissions("a1", {"allot:agent", "allot:operators"}).AuthorizeOperator().ok());
  EXPECT_FALSE(Permissions("", {"allot:agent"}).AuthorizeStream().ok());
  EXPECT_FALSE(
      AuthorizeRequest(Permissions::Unlimited(), *test::TextRequest("as_operator: true")).ok());
  EXPECT_TRUE(AuthorizeRequest(Permissions::Unlimited(),
                               MakeSubscribeRequest("user: 'x' roles { role: 'y' }"))
                  .ok());
}

}  // namespace
}  // namespace allot
