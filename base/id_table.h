#pragma once

#include <absl/container/flat_hash_set.h>

#include <memory>

namespace allot {

// Owns objects, and finds them by their `id`. The iteration order differs between processes,
// so no decision may depend on it.
template <class T>
class IdTable {
 public:
  size_t size() const { return objects_.size(); }
  auto begin() const { return objects_.begin(); }
  auto end() const { return objects_.end(); }
  void Reserve(size_t additional_count) { objects_.reserve(objects_.size() + additional_count); }

  T* Find(absl::string_view id) const {
    const auto found = objects_.find(id);
    return found == objects_.end() ? nullptr : found->get();
  }
  T& Add(std::unique_ptr<T> object) { return **objects_.insert(std::move(object)).first; }
  void Erase(const T& object) { objects_.erase(objects_.find(absl::string_view(object.id))); }

 private:
  static absl::string_view GetId(absl::string_view id) { return id; }
  static absl::string_view GetId(const std::unique_ptr<T>& object) { return object->id; }
  struct Hash {
    using is_transparent = void;
    size_t operator()(const auto& key) const { return absl::Hash<absl::string_view>{}(GetId(key)); }
  };
  struct Equal {
    using is_transparent = void;
    bool operator()(const auto& left, const auto& right) const {
      return GetId(left) == GetId(right);
    }
  };

  absl::flat_hash_set<std::unique_ptr<T>, Hash, Equal> objects_;
};

}  // namespace allot
