// How requests refer to a pod.
#pragma once

#include "kubernetes/objects/pod_info.h"
#include "kubernetes/scheduling/event_recorder.h"

namespace allot::kubernetes {

inline std::string GetSubresourcePath(const PodInfo& pod, const char* subresource) {
  return "/api/v1/namespaces/" + pod.namespace_name + "/pods/" + pod.name + "/" + subresource;
}

inline ObjectReference GetReference(const PodInfo& pod) {
  return {"Pod", pod.namespace_name, pod.name, pod.uid};
}

}  // namespace allot::kubernetes
