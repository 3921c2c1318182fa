#pragma once

#include <allot/protocol.pb.h>

#include "messages/scenario/tokenizer.h"

namespace allot {

// Consume the optional keys of `ask` and of `restore`. Call them after all other keys are consumed.
void ReadAskKeys(Tokenizer& tokens, v1::Ask& ask);
void ReadRestoreKeys(Tokenizer& tokens, v1::Task& task);

}  // namespace allot
