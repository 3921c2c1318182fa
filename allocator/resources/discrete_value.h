// Arithmetic on ranges and sets.
#pragma once

#include <allot/resources.h>

namespace allot {

// Sorts and merges.
void Normalize(DiscreteValue& elements);
// The value of Resource::amount for `elements`.
Amount ComputeAmount(const DiscreteValue& elements);
bool Includes(const DiscreteValue& outer, const DiscreteValue& inner);
RefPtr<const DiscreteValue> Union(const DiscreteValue& left, const DiscreteValue& right);
RefPtr<const DiscreteValue> Difference(const DiscreteValue& left, const DiscreteValue& right);

}  // namespace allot
