#include <allot/kind.h>

namespace allot {
namespace {

bool IsWhole(const DiskSource& source) {
  return source.type == DiskSource::Type::kMount || source.type == DiskSource::Type::kBlock ||
         (source.type == DiskSource::Type::kRaw && !source.id.empty());
}

uint8_t TraitsOf(const KindSpec& spec) {
  unsigned traits = 0;
  if (!spec.reservations.empty()) traits |= Kind::kReserved;
  if (spec.reservations.size() > 1) traits |= Kind::kRefined;
  if (spec.revocable) traits |= Kind::kRevocable | Kind::kHasMetadata;
  if (spec.shared) traits |= Kind::kShared;
  if (spec.volume) traits |= Kind::kVolume | Kind::kIndivisible | Kind::kHasMetadata;
  if (spec.source || !spec.provider.empty()) traits |= Kind::kHasMetadata;
  if (spec.source && IsWhole(*spec.source)) traits |= Kind::kIndivisible;
  if (spec.type != ValueType::kScalar) traits |= Kind::kDiscrete;
  return traits;
}

}  // namespace

Kind::Kind(const KindSpec& spec, RefPtr<ResourceName> interned_name, RefPtr<RolePath> top_role,
           RefPtr<const Kind> disk)
    : traits(TraitsOf(spec)),
      name_index(interned_name->index()),
      owner(std::move(top_role)),
      name(std::move(interned_name)),
      volume(spec.volume),
      disk_(std::move(disk)),
      spec_(disk_ ? nullptr : std::make_unique<KindSpec>(spec)) {
  if (!counts_against_quota()) ++(scalar() ? name->quota_exempt_kinds : name->discrete_kinds);
}

KindSpec Kind::Spec() const {
  KindSpec spec = BaseSpec();
  spec.volume = volume;
  spec.shared = Has(kShared);
  return spec;
}

Kind::~Kind() {
  if (!counts_against_quota()) --(scalar() ? name->quota_exempt_kinds : name->discrete_kinds);
}

}  // namespace allot
