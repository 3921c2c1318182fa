// An Allocator's answers to the queries of reports.proto.
#pragma once

#include <allot/allocator.h>
#include <allot/protocol.pb.h>

namespace allot {

void ToMessage(const Report& report, const Options& options, v1::Report& message);

absl::Status AnswerQuery(const v1::Explain& query, Allocator& allocator, v1::Answer& answer);
absl::Status AnswerQuery(const v1::Describe& query, const Allocator& allocator, v1::Answer& answer);
absl::Status AnswerQuery(const v1::ListAgents& query, const Allocator& allocator,
                         v1::Answer& answer);
absl::Status AnswerQuery(const v1::ListTasks& query, const Allocator& allocator,
                         v1::Answer& answer);
absl::Status AnswerQuery(const v1::ListInverseOffers& query, const Allocator& allocator,
                         v1::Answer& answer);

}  // namespace allot
