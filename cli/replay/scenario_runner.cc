#include "cli/replay/scenario_runner.h"

#include "base/status.h"
#include "cli/replay/fill_plan.h"

namespace allot::cli {

using Type = LineParser::Type;

ScenarioRunner::ScenarioRunner(std::unique_ptr<LineReader> reader, const ReplayFlags& flags,
                               ReplaySession::Sender send)
    : reader_(std::move(reader)),
      output_(flags, reader_->name()),
      session_(std::move(send), output_) {}

std::optional<int> ScenarioRunner::Resume() {
  while (!final_status_ && RunStep()) {
  }
  if (final_status_ && session_.Drain()) return output_.Finish(*final_status_);
  session_.FreeDeferred();
  output_.progress().Update(reader_->number(), reader_->GetFractionRead());
  return std::nullopt;
}

bool ScenarioRunner::RunStep() {
  if (session_.saturated()) return false;
  absl::Status status;
  if (output_.found_difference()) {
    final_status_ = status;
  } else if (!line_) {
    // The writer of the next line may be waiting for the output so far.
    if (reader_->WouldWait()) {
      if (!session_.Drain()) return false;
      output_.Flush();
    }
    status = ReadLine();
  } else {
    if (line_ == Type::kAnswerToOffers && !session_.Drain()) return false;
    status = ExecuteLine(*std::exchange(line_, std::nullopt));
  }
  if (!status.ok()) final_status_ = reader_->AddLocation(status);
  return true;
}

absl::Status ScenarioRunner::ReadLine() {
  ALLOT_ASSIGN_OR_RETURN(text, reader_->Next());
  if (!text) {
    final_status_ = absl::OkStatus();
    return absl::OkStatus();
  }
  ALLOT_ASSIGN_OR_RETURN(type, parser_.Start(*text));
  if (type == Type::kExpectation) {
    if (output_.checks()) output_.Expect(reader_->number(), parser_.GetExpectation());
  } else if (type != Type::kBlank) {
    output_.StartCommand(reader_->number());
    if (type != Type::kSet) session_.CountBytes(text->size());
    line_ = type;
  }
  return absl::OkStatus();
}

// Fails only for a malformed line.
absl::Status ScenarioRunner::ExecuteLine(Type type) {
  absl::Status status;
  if (type == Type::kSet) {
    status = parser_.ApplySet();
    if (absl::IsInvalidArgument(status)) return status;
  } else if (const auto command = parser_.Parse(session_.request()); !command.ok()) {
    status = command.status();
    if (absl::IsInvalidArgument(status)) return status;
  } else if (type == Type::kEvent) {
    session_.Append(reader_->number(), *command->event);
  } else if (command->fill) {
    status = FillOffers(*command->fill, command->event->accept());
  } else {
    status = AnswerOffers(*command);
  }
  if (!status.ok()) session_.Refuse(reader_->number(), status);
  session_.SendIfFull();
  return absl::OkStatus();
}

absl::Status ScenarioRunner::AnswerOffers(const Command& command) {
  const OfferPattern& pattern = command.offers;
  v1::Event& event = *command.event;
  if (event.has_accept() && !pattern.role &&
      session_.HasMultipleRoles(pattern.framework.value_or(""))) {
    return FailedPreconditionError("role= is needed, as the framework has several roles");
  }
  const std::vector<OfferTracker::Entry*> matches = session_.offers().Match(pattern);
  if (matches.empty()) {
    if (!pattern.framework || !pattern.agent) return absl::OkStatus();
    return NotFoundError("the framework ", Quoted(*pattern.framework),
                         " has no such offer on the agent ", Quoted(*pattern.agent));
  }
  auto& ids = event.has_accept() ? *event.mutable_accept()->mutable_offers()
                                 : *event.mutable_decline()->mutable_offers();
  ids.Reserve(static_cast<int>(matches.size()));
  for (OfferTracker::Entry* entry : matches) {
    ids.Add(entry->id);
    session_.offers().MarkAnswered(*entry);
  }
  session_.Append(reader_->number(), event);
  // Ends a large batch early, so that its offers are freed before a run makes new ones.
  session_.CountBytes(matches.size() * sizeof(v1::Offer));
  return absl::OkStatus();
}

absl::Status ScenarioRunner::FillOffers(const Fill& fill, const v1::Accept& prototype) {
  ALLOT_ASSIGN_OR_RETURN(
      plan, PlanFill(session_.offers().Match({}), prototype.steps(0).launch().resources(),
                     fill.count, catalog_));
  // `prototype` is freed with the first batch.
  const double refuse =
      prototype.has_refuse_seconds() ? prototype.refuse_seconds() : ToSeconds(kDefaultRefusal);
  RequestBuilder& request = session_.request();
  RequestBuilder::ResourceList size = *request.GetResources(fill.size);
  for (const auto& [entry, tasks] : plan) {
    v1::Event& event = request.NewEvent();
    v1::Accept& accept = *event.mutable_accept();
    accept.add_offers(entry->id);
    accept.set_refuse_seconds(refuse);
    for (uint32_t task = 0; task < tasks; ++task) {
      v1::Step::Launch& launch = *accept.add_steps()->mutable_launch();
      launch.set_task(absl::StrCat("fill-", ++filled_tasks_));
      RequestBuilder::AppendAllAliased(size, *launch.mutable_resources());
    }
    session_.offers().MarkAnswered(*entry);
    session_.Append(reader_->number(), event);
    if (session_.SendIfFull()) size = *request.GetResources(fill.size);
  }
  return absl::OkStatus();
}

}  // namespace allot::cli
