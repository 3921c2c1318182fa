#include "base/treap.h"

#include <deque>
#include <set>

#include "tests/allocator/test_allocator.h"

namespace allot::test {
namespace {

struct SumNode : TreapLinks<SumNode> {
  bool Before(const SumNode& other) const { return key < other.key; }
  bool Summarize() {
    const int sum =
        key + (left != nullptr ? left->key_sum : 0) + (right != nullptr ? right->key_sum : 0);
    return std::exchange(key_sum, sum) != sum;
  }

  int key = 0;
  int key_sum = 0;
  bool is_inserted = false;
};

// Appends the keys in order, and checks the links, the heap order and the summaries.
int CollectKeys(const SumNode* node, const SumNode* parent, std::vector<int>& keys) {
  if (node == nullptr) return 0;
  EXPECT_EQ(node->treap_parent, parent);
  EXPECT_TRUE(parent == nullptr || parent->priority >= node->priority);
  int sum = CollectKeys(node->left, node, keys) + node->key;
  keys.push_back(node->key);
  sum += CollectKeys(node->right, node, keys);
  EXPECT_EQ(node->key_sum, sum);
  return sum;
}

TEST(TreapTest, MatchesMultisetUnderRandomOperations) {
  ForSeeds(10, [](int seed) {
    RandomGenerator random(seed);
    std::deque<SumNode> nodes(40);
    Treap<SumNode> treap;
    std::multiset<int> expected;
    for (int step = 0; step < 500; ++step) {
      SumNode& node = nodes[random.UniformInt(0, 39)];
      if (node.is_inserted) expected.erase(expected.find(node.key));
      node.key = random.UniformInt(0, 50);
      if (!std::exchange(node.is_inserted, true)) {
        treap.Insert(node);
      } else if (random.DrawOneIn(2)) {
        treap.Move(node);
        Treap<SumNode>::Resummarize(&node);
      } else {
        treap.Erase(node);
        node.is_inserted = false;
      }
      if (node.is_inserted) expected.insert(node.key);
      std::vector<int> keys;
      CollectKeys(treap.root(), nullptr, keys);
      ASSERT_THAT(keys, testing::ElementsAreArray(expected));
      if (!keys.empty()) {
        ASSERT_EQ(treap.first()->key, keys.front());
      }
    }
  });
}

}  // namespace
}  // namespace allot::test
