// Tables that keep one object for each distinct key, for as long as something refers to it.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/strings/string_view.h>
#include <allot/ref.h>

#include <functional>
#include <queue>
#include <string>
#include <vector>

namespace allot {

class InternIndex;

// Equal keys in one table are the same object, so they compare by address.
class Interned : public RefCounted {
 public:
  Interned() = default;
  Interned(const Interned&) = delete;
  Interned& operator=(const Interned&) = delete;
  ~Interned();

  const std::string& key() const { return key_; }
  // Small, and reused once the object is gone: an index into dense arrays.
  uint32_t index() const { return index_; }
  // Never reused in its table.
  uint64_t serial() const { return serial_; }

 private:
  friend class InternIndex;
  uint32_t index_ = 0;
  uint64_t serial_ = 0;
  InternIndex* table_ = nullptr;
  std::string key_;
};

class InternIndex {
 public:
  InternIndex() = default;
  InternIndex(const InternIndex&) = delete;
  InternIndex& operator=(const InternIndex&) = delete;
  ~InternIndex();

  size_t size() const { return by_key_.size(); }
  // One more than the largest index so far.
  uint32_t index_end() const { return static_cast<uint32_t>(by_index_.size()); }
  uint64_t last_serial() const { return last_serial_; }
  bool Owns(const Interned& object) const { return object.table_ == this; }

 protected:
  Interned* Lookup(absl::string_view key) const {
    const auto found = by_key_.find(key);
    return found == by_key_.end() ? nullptr : found->second;
  }
  Interned* AtIndex(uint32_t index) const { return by_index_[index]; }
  void Insert(absl::string_view key, Interned& object);

 private:
  friend class Interned;
  absl::flat_hash_map<absl::string_view, Interned*> by_key_;
  std::vector<Interned*> by_index_;
  std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> free_indexes_;
  uint64_t last_serial_ = 0;
};

template <class T>
class InternTable : public InternIndex {
 public:
  // Both return null if there is none.
  T* Find(absl::string_view key) const { return static_cast<T*>(Lookup(key)); }
  T* At(uint32_t index) const { return static_cast<T*>(AtIndex(index)); }

  std::vector<T*> All() const {
    std::vector<T*> all;
    for (uint32_t index = 0; index < index_end(); ++index) {
      if (At(index) != nullptr) all.push_back(At(index));
    }
    return all;
  }

  // Constructs the object for a key that is not in the table.
  template <class... Arguments>
  RefPtr<T> Add(absl::string_view key, Arguments&&... arguments) {
    RefPtr<T> object(new T(std::forward<Arguments>(arguments)...));
    Insert(key, *object);
    return object;
  }

  // The arguments are used only if the key is new.
  template <class... Arguments>
  RefPtr<T> GetOrCreate(absl::string_view key, Arguments&&... arguments) {
    T* known = Find(key);
    return known != nullptr ? RefPtr<T>(known) : Add(key, std::forward<Arguments>(arguments)...);
  }
};

}  // namespace allot
