// Messages as /state, /explain and the command's --json print them.
#pragma once

#include <google/protobuf/message.h>

#include <string>

namespace allot {

// Protobuf's JSON mapping, with the field names of the .proto files and with zeros. It writes
// 64-bit integers as strings, and omits the absent strings of a Resource.
std::string ToJson(const google::protobuf::Message& message);

}  // namespace allot
