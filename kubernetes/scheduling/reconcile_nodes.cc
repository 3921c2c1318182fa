// The Reconciler's methods for nodes.
#include <glog/logging.h>

#include "kubernetes/scheduling/reconciler.h"
#include "kubernetes/translation/placement_rules.h"

namespace allot::kubernetes {

void Reconciler::ReconcileNodes() {
  const absl::btree_set<std::string> names = std::exchange(cache_.dirty_nodes, {});
  for (const std::string& name : names) {
    if (Node* node = FindOrNull(cache_.nodes, name)) ReconcileNode(*node);
  }
  allocator_.Commit();
  for (const std::string& name : names) {
    const Node* node = FindOrNull(cache_.nodes, name);
    if (node != nullptr && !node->info && node->pods.empty() && node->attach_limits.empty() &&
        node->attachments.empty()) {
      cache_.nodes.erase(name);
    }
  }
}

void Reconciler::ReconcileNode(Node& node) {
  if (!node.info) return RemoveAgent(node);
  v1::AddAgent agent;
  TranslateNode(node, cache_.storage.limited_drivers, agent);
  // An agent's host name cannot be updated.
  if (agent.hostname() != node.submitted_hostname) RemoveAgent(node);
  SubmitAgent(node, agent);

  // If the allocator's view of the node is incomplete, nothing more is placed there.
  const auto is_uncharged = [](const Pod* pod) {
    return pod->restore_refusal_count > 0 && !pod->submission;
  };
  const bool is_active = !node.was_update_refused && std::ranges::none_of(node.pods, is_uncharged);
  if (std::exchange(node.is_active, is_active) == is_active) return;
  v1::SetAgentActive& event = *allocator_.AddEvent().mutable_set_agent_active();
  event.set_agent(node.name);
  event.set_active(is_active);
}

void Reconciler::RemoveAgent(Node& node) {
  if (node.submitted_hostname.empty()) return;
  for (Pod* pod : std::vector(node.pods)) {
    Withdraw(*pod);
    if (pod->IsAssumed()) cache_.UnassumePod(*pod);
  }
  allocator_.AddEvent().mutable_remove_agent()->set_agent(node.name);
  node.submitted_hostname.clear();
}

void Reconciler::SubmitAgent(Node& node, const v1::AddAgent& agent) {
  const bool is_new = node.submitted_hostname.empty();
  const size_t hash = absl::HashOf(agent.SerializeAsString());
  if (std::exchange(node.submitted_hash, hash) == hash && !is_new) return;
  node.was_update_refused = false;
  v1::Event& event = allocator_.AddEvent([this, &node, is_new](const v1::Refusal& refusal) {
    LOG(ERROR) << "The node " << node.name << " will not be used: " << refusal.reason();
    if (is_new) return node.submitted_hostname.clear();
    node.was_update_refused = true;
    cache_.MarkDirty(node);
  });
  if (is_new) {
    *event.mutable_add_agent() = agent;
    node.submitted_hostname = agent.hostname();
    node.is_active = true;
    for (Pod* pod : node.pods) {
      pod->restore_refusal_count = 0;
      cache_.MarkDirty(*pod);
    }
    return;
  }
  v1::UpdateAgent& update = *event.mutable_update_agent();
  update.set_agent(node.name);
  *update.mutable_total()->mutable_resources() = agent.resources();
  *update.mutable_attributes()->mutable_attributes() = agent.attributes();
  *update.mutable_taints()->mutable_taints() = agent.taints();
}

}  // namespace allot::kubernetes
