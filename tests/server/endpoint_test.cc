#include <allot/endpoint.h>
#include <gtest/gtest.h>

#include "server/net/http_listener.h"

namespace allot {
namespace {

TEST(HostPort, RoundTripsThroughText) {
  for (const std::string text : {"localhost:0", "10.0.0.1:65535", "[::1]:80", "a-b.example:7"}) {
    const auto address = ParseHostPort(text);
    ASSERT_TRUE(address.ok()) << text;
    EXPECT_EQ(FormatHostPort(*address), text);
  }
}

TEST(HostPort, RejectsAmbiguousText) {
  for (const char* text : {"", "7070", ":7070", "host", "host:", "host:65536", "host:-1", "::1:80",
                           "[host]:80", "[::1]", "http://host:80", "a b:80"}) {
    EXPECT_TRUE(absl::IsInvalidArgument(ParseHostPort(text).status())) << text;
  }
}

TEST(HostHeader, AcceptsOnlyLoopback) {
  for (const char* host :
       {"localhost", "LocalHost:1", "127.0.0.1:7070", "127.9.9.9", "[::1]", "[::1]:80"}) {
    EXPECT_TRUE(IsLoopbackHostHeader(host)) << host;
  }
  for (const char* host : {"", "example.org", "localhost.example.org", "127.0.0.1.example.org:80",
                           "localhost:80@example.org", "10.0.0.1", "0.0.0.0", "[::2]"}) {
    EXPECT_FALSE(IsLoopbackHostHeader(host)) << host;
  }
}

}  // namespace
}  // namespace allot
