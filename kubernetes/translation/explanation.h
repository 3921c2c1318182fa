// The allocator's explanations in Kubernetes's terms.
#pragma once

#include <allot/reports.pb.h>

#include "kubernetes/objects/pod_info.h"

namespace allot::kubernetes {

// Rewrites the amounts of byte-valued resources in each sentence as quantities, such as "4Gi".
void FormatByteAmounts(v1::Explanation& explanation);

// Empty if nothing prevents the next run from placing the ask.
WaitReason ToWaitReason(v1::Explanation explanation, const PodInfo& pod);

}  // namespace allot::kubernetes
