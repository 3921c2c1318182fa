// A counted reference for objects that stay on one thread, so that a copy costs one increment.
#pragma once

#include <cstdint>
#include <utility>

namespace allot {

class RefCounted {
 public:
  RefCounted() = default;
  RefCounted(const RefCounted& /*unused*/) {}
  RefCounted& operator=(const RefCounted&) = delete;

 private:
  template <class>
  friend class RefPtr;
  mutable uint32_t references_ = 0;
};

// T derives from Counted, and is deleted with its last reference.
template <class T>
class RefPtr {
 public:
  RefPtr() = default;
  explicit RefPtr(T* object) : object_(object) {
    if (object_ != nullptr) ++object_->references_;
  }
  RefPtr(const RefPtr& other) : RefPtr(other.object_) {}
  RefPtr(RefPtr&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it copies first
  RefPtr& operator=(const RefPtr& other) { return *this = RefPtr(other); }
  RefPtr& operator=(RefPtr&& other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~RefPtr() {
    if (object_ != nullptr && --object_->references_ == 0) Destroy(object_);
  }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }
  bool unique() const { return object_->references_ == 1; }
  bool operator==(const RefPtr&) const = default;

 private:
  // Out of line, to keep the common case of every destructor small.
  [[gnu::noinline]] static void Destroy(T* object) { delete object; }

  T* object_ = nullptr;
};

}  // namespace allot
