#include <allot/intern.h>

namespace allot {

Interned::~Interned() {
  if (table_ == nullptr) return;
  table_->by_key_.erase(key_);
  table_->by_index_[index_] = nullptr;
  table_->free_indexes_.push(index_);
}

InternIndex::~InternIndex() {
  // A caller's Resources may outlive the allocator.
  for (const auto& [key, object] : by_key_) object->table_ = nullptr;
}

void InternIndex::Insert(absl::string_view key, Interned& object) {
  if (free_indexes_.empty()) {
    object.index_ = index_end();
    by_index_.push_back(&object);
  } else {
    object.index_ = free_indexes_.top();
    free_indexes_.pop();
    by_index_[object.index_] = &object;
  }
  object.serial_ = ++last_serial_;
  object.table_ = this;
  object.key_ = std::string(key);
  by_key_.emplace(object.key_, &object);
}

}  // namespace allot
