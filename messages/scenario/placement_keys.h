// Parses the scenario text of placement.proto's messages.
#pragma once

#include "messages/placement_messages.h"
#include "messages/scenario/tokenizer.h"

namespace allot {

// "k:v;k:v"
void ParseAttributes(Tokenizer& tokens, absl::string_view text, MessageList<v1::Attribute>& field);
// "TERM&TERM"
void ParseTerms(Tokenizer& tokens, absl::string_view text, MessageList<v1::Constraint>& field);
// Both take a list of KEY[=VALUE][:EFFECT].
void ParseTaints(Tokenizer& tokens, absl::string_view text, MessageList<v1::Taint>& field);
void ParseTolerations(Tokenizer& tokens, absl::string_view text,
                      MessageList<v1::Toleration>& field);
// "gpus:0,3;fpgas:1"
void ParseDevices(Tokenizer& tokens, absl::string_view text,
                  MessageList<v1::DeviceAssignment>& field);

// Consumes the placement keys of `ask` and `restore`.
void ReadPlacementKeys(Tokenizer& tokens, v1::PlacementRules& rules);

}  // namespace allot
