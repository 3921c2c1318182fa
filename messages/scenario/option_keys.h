#pragma once

#include <allot/events.h>

#include "messages/scenario/tokenizer.h"

namespace allot {

// Consumes the keys of `set`.
void ReadOptionKeys(Tokenizer& tokens, Options& options);

}  // namespace allot
