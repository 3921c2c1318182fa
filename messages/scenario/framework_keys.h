#pragma once

#include <allot/protocol.pb.h>

#include "messages/scenario/tokenizer.h"

namespace allot {

// Consumes the keys of `framework add` and `framework update`.
void ReadFrameworkKeys(Tokenizer& tokens, v1::Framework& framework);

}  // namespace allot
