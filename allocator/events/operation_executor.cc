#include "allocator/events/operation_executor.h"

namespace allot {
namespace {

using Type = Step::Type;

absl::Status MakeInsufficientError(const Resources& pool, const Resources& requested) {
  const Resources missing = requested - pool;
  if (missing.empty())
    return FailedPreconditionError("a volume or mount disk must be named at its full size");
  return FailedPreconditionError("not enough resources: ", Quoted(missing.ToString()),
                                 " is missing");
}

absl::StatusOr<KindSpec> PopReservation(const Kind& kind) {
  KindSpec popped = kind.Spec();
  if (popped.reservations.empty() || !popped.reservations.back().dynamic) {
    return InvalidArgumentError("the top reservation of ", Quoted(FormatKind(popped)),
                                " must be a dynamic one, such as role@principal");
  }
  if (kind.Has(Kind::kVolume | Kind::kRevocable)) {
    return InvalidArgumentError("volumes and revocable resources keep their reservations");
  }
  popped.reservations.pop_back();
  return popped;
}

absl::StatusOr<KindSpec> GetUnderlyingDisk(const Kind& kind) {
  if (!kind.volume)
    return InvalidArgumentError(Quoted(FormatKind(kind.Spec())), " is not a volume");
  return kind.BaseSpec();
}

absl::Status CheckConvert(const Step& step) {
  const KindSpec& first = step.resources.begin()->kind->BaseSpec();
  for (const Resources* side : {&step.resources, &step.converted}) {
    for (const Resource& resource : *side) {
      const Kind& kind = *resource.kind;
      if (kind.name->key() != "disk" || kind.Has(Kind::kRevocable | Kind::kDiscrete) ||
          kind.BaseSpec().reservations != first.reservations) {
        return InvalidArgumentError(
            "a conversion is of disk that is not revocable, under one reservation");
      }
    }
  }
  if (!step.converted.empty() && SumScalars(step.resources) != SumScalars(step.converted)) {
    return InvalidArgumentError("a conversion keeps the quantity of disk, or yields nothing");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status OperationExecutor::Check(std::span<const Step> steps) {
  for (const Step& step : steps) {
    ALLOT_RETURN_IF_ERROR(CheckResources(catalog_, step.resources));
    if (step.resources.empty()) return InvalidArgumentError("a step has no resources");
    ALLOT_RETURN_IF_ERROR(step.type == Type::kLaunch ? CheckLaunch(step) : Convert(step));
  }
  std::ranges::sort(launched_ids_);
  if (const auto* duplicate = std::ranges::adjacent_find(launched_ids_);
      duplicate != launched_ids_.end()) {
    return AlreadyExistsError("the task ", Quoted(*duplicate), " is launched twice");
  }
  return absl::OkStatus();
}

absl::Status OperationExecutor::CheckLaunch(const Step& step) {
  if (membership_ == nullptr) return InvalidArgumentError("an operator cannot launch a task");
  ALLOT_RETURN_IF_ERROR(CheckNewTaskId(*membership_->framework, step.task));
  if (!pool_.Contains(step.resources)) return MakeInsufficientError(pool_, step.resources);
  const Resources exclusive = step.resources.Without(Kind::kShared);
  pool_ -= exclusive;
  shared_in_use_ += step.resources - exclusive;
  launched_ids_.emplace_back(step.task);
  return absl::OkStatus();
}

absl::StatusOr<OperationExecutor::Conversion> OperationExecutor::GetConversion(
    const Step& step) const {
  if (step.type == Type::kConvert) {
    ALLOT_RETURN_IF_ERROR(CheckResources(catalog_, step.converted));
    ALLOT_RETURN_IF_ERROR(CheckConvert(step));
    return Conversion{step.resources, step.converted};
  }
  const bool changes_reservation = step.type == Type::kReserve || step.type == Type::kUnreserve;
  std::vector<Resource> parts;
  for (const Resource& resource : step.resources) {
    const Kind& kind = *resource.kind;
    ALLOT_ASSIGN_OR_RETURN(spec,
                           changes_reservation ? PopReservation(kind) : GetUnderlyingDisk(kind));
    ALLOT_ASSIGN_OR_RETURN(base_kind, catalog_.InternKind(spec));
    if (step.type == Type::kReserve && membership_ != nullptr &&
        kind.owner != membership_->role->path) {
      return FailedPreconditionError("a framework reserves for the offer's role, ",
                                     Quoted(membership_->role->path->key()), ", not for ",
                                     Quoted(kind.owner->key()));
    }
    parts.push_back({std::move(base_kind), resource.amount, resource.elements});
  }
  ALLOT_ASSIGN_OR_RETURN(base, Catalog::Combine(parts));
  if (step.type == Type::kReserve || step.type == Type::kCreate)
    return Conversion{base, step.resources};
  return Conversion{step.resources, base};
}

absl::Status OperationExecutor::Convert(const Step& step) {
  ALLOT_ASSIGN_OR_RETURN(conversion, GetConversion(step));
  const auto& [consumed, converted] = conversion;
  if (!pool_.Contains(consumed)) return MakeInsufficientError(pool_, consumed);
  if (!total_.Contains(consumed)) return MakeInsufficientError(total_, consumed);
  ALLOT_RETURN_IF_ERROR(CheckUnused(consumed));
  pool_ -= consumed;
  total_ -= consumed;
  ALLOT_RETURN_IF_ERROR(CheckAddable(total_, converted));
  pool_ += converted;
  total_ += converted;
  has_conversion_ = true;
  return absl::OkStatus();
}

absl::Status OperationExecutor::CheckUnused(const Resources& consumed) const {
  for (const Resource& resource : consumed) {
    const Kind& kind = *resource.kind;
    const auto uses = [&](const Task* task) { return task->resources.Find(kind) != nullptr; };
    if (kind.Has(Kind::kShared) &&
        (shared_in_use_.Find(kind) != nullptr || std::ranges::any_of(agent_.tasks, uses))) {
      return FailedPreconditionError("a task uses the shared volume ", Quoted(kind.volume->id));
    }
  }
  return absl::OkStatus();
}

void OperationExecutor::Apply(std::span<const Step> steps) {
  if (has_conversion_) {
    const bool had_shared = agent_.total().Has(Kind::kShared);
    stores_.nominations.RemoveAllOn(agent_);
    usage_.SetTotal(agent_, total_);
    const auto is_destroyed = [&](const Resource& resource) {
      if (!resource.kind->Has(Kind::kShared)) return false;
      const Resource* kept = total_.Find(*resource.kind);
      return kept == nullptr || kept->amount != resource.amount;
    };
    std::vector<OutstandingOffer*> invalid_offers;
    for (OutstandingOffer* offer : agent_.offers) {
      if (had_shared && std::ranges::any_of(offer->resources, is_destroyed))
        invalid_offers.push_back(offer);
    }
    for (OutstandingOffer* offer : invalid_offers) stores_.offers.Rescind(*offer);
  }
  for (const Step& step : steps) {
    if (step.type != Type::kLaunch) continue;
    stores_.tasks.Launch(stores_.tasks.Create(*membership_, step.task), agent_, step.resources);
  }
}

absl::Status CheckAddable(const Resources& total, const Resources& added) {
  if (!added.Has(Kind::kIndivisible)) return absl::OkStatus();
  absl::flat_hash_set<absl::string_view> new_volumes;
  const auto make_duplicate_error = [](const Kind& kind) {
    return AlreadyExistsError("the agent has a volume ", Quoted(kind.volume->id), " already");
  };
  for (const Resource& resource : added) {
    const Kind& kind = *resource.kind;
    if (kind.Has(Kind::kVolume)) {
      if (!new_volumes.insert(kind.volume->id).second) return make_duplicate_error(kind);
    } else if (kind.Has(Kind::kIndivisible) && total.Find(kind) != nullptr) {
      return FailedPreconditionError("the agent has ", Quoted(FormatKind(kind.Spec())), " already");
    }
  }
  for (const Resource& resource : total) {
    const Kind& kind = *resource.kind;
    if (kind.Has(Kind::kVolume) && new_volumes.contains(kind.volume->id))
      return make_duplicate_error(kind);
  }
  return absl::OkStatus();
}

}  // namespace allot
