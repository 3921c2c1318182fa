// An intrusive search tree in which each node summarizes its subtree, so that searches can skip it.
#pragma once

#include <absl/hash/hash.h>

#include <cstdint>

namespace allot {

template <class Node>
struct TreapLinks {
  Node* left = nullptr;
  Node* right = nullptr;
  Node* treap_parent = nullptr;
  // The heap priority. It affects only the shape of the tree, so it need not be deterministic.
  uint32_t priority = static_cast<uint32_t>(absl::Hash<const void*>{}(this));
};

// Node derives from TreapLinks<Node>, and has
//   bool Before(const Node&) const
//   bool Summarize(), which recomputes its summary from its children's and returns true if it
//   changed.
template <class Node>
class Treap {
 public:
  Node* root() const { return root_; }
  Node* first() const { return first_; }

  void Insert(Node& node) {
    node.left = node.right = node.treap_parent = nullptr;
    Node** link = &root_;
    // Fast path: in a round-robin order, the reinserted node is the new maximum.
    if (last_ != nullptr && !node.Before(*last_)) {
      node.treap_parent = last_;
      link = &last_->right;
    }
    while (*link != nullptr) {
      node.treap_parent = *link;
      link = node.Before(**link) ? &(*link)->left : &(*link)->right;
    }
    if (first_ == nullptr || link == &first_->left) first_ = &node;
    if (last_ == nullptr || link == &last_->right) last_ = &node;
    *link = &node;
    while (node.treap_parent != nullptr && node.priority > node.treap_parent->priority) {
      Node& demoted = *node.treap_parent;
      RotateUp(node);
      demoted.Summarize();
    }
    node.Summarize();
    Resummarize(node.treap_parent);
  }

  // Compares nothing, so the node's key may have changed already.
  void Erase(Node& node) {
    if (&node == first_) first_ = FindOutermost(&Node::left, node.right, node.treap_parent);
    if (&node == last_) last_ = FindOutermost(&Node::right, node.left, node.treap_parent);
    Node* const old_parent = node.treap_parent;
    while (node.left != nullptr && node.right != nullptr) {
      RotateUp(node.left->priority > node.right->priority ? *node.left : *node.right);
    }
    Node* child = node.left != nullptr ? node.left : node.right;
    GetLinkTo(node) = child;
    if (child != nullptr) child->treap_parent = node.treap_parent;
    for (Node* promoted = node.treap_parent; promoted != old_parent;
         promoted = promoted->treap_parent) {
      promoted->Summarize();
    }
    Resummarize(old_parent);
  }

  // Repositions `node` after a change of its key.
  void Move(Node& node) {
    if (first_ == last_) return;
    Erase(node);
    Insert(node);
  }

  // Recomputes summaries from `node` upward. Returns true if the root's summary changed.
  static bool Resummarize(Node* node) {
    while (node != nullptr && node->Summarize()) node = node->treap_parent;
    return node == nullptr;
  }

 private:
  static Node* FindOutermost(Node* Node::* side, Node* subtree, Node* if_empty) {
    Node* outermost = if_empty;
    for (; subtree != nullptr; subtree = subtree->*side) outermost = subtree;
    return outermost;
  }

  Node*& GetLinkTo(const Node& node) {
    if (node.treap_parent == nullptr) return root_;
    return node.treap_parent->left == &node ? node.treap_parent->left : node.treap_parent->right;
  }

  // Leaves the summaries of both nodes to the caller.
  void RotateUp(Node& node) {
    Node& parent = *node.treap_parent;
    const bool from_left = parent.left == &node;
    Node*& inner = from_left ? node.right : node.left;
    GetLinkTo(parent) = &node;
    node.treap_parent = parent.treap_parent;
    (from_left ? parent.left : parent.right) = inner;
    if (inner != nullptr) inner->treap_parent = &parent;
    inner = &parent;
    parent.treap_parent = &node;
  }

  Node* root_ = nullptr;
  Node* first_ = nullptr;
  Node* last_ = nullptr;
};

}  // namespace allot
