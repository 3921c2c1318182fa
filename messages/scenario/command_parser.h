#pragma once

#include <allot/protocol.pb.h>

#include <optional>

#include "messages/scenario/request_builder.h"
#include "messages/scenario/tokenizer.h"

namespace allot {

// Selects the offers that a line refers to. An absent field matches any value.
struct OfferPattern {
  std::optional<absl::string_view> framework;
  std::optional<absl::string_view> role;
  std::optional<absl::string_view> agent;
};

struct Fill {
  absl::string_view size;  // valid resource text
  uint32_t count = 1;
};

// Any line but `set`.
struct Command {
  // For `accept`, `decline` and `fill`, an Accept or a Decline without the offers' ids.
  v1::Event* event = nullptr;
  OfferPattern offers;
  std::optional<Fill> fill;
};

// Consumes all tokens. The event is allocated by `request`, and is not appended to it.
Command ParseCommand(Tokenizer& tokens, RequestBuilder& request);

}  // namespace allot
