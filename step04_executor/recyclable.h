// Lets an executor reuse the memory of tasks and coroutine frames. Those of this
// step don't, so you can read past it: here it is all plain `new` and `delete`.
#ifndef STEP04_EXECUTOR_RECYCLABLE_H_
#define STEP04_EXECUTOR_RECYCLABLE_H_

#include <cstddef>
#include <new>

#include "step04_executor/current.h"

namespace rt {

/// Its blocks come from `operator new`, so a thread that has none can free them.
class Recycler {
 public:
  virtual void* allocate(std::size_t size) = 0;
  virtual void free(void* block, std::size_t size) noexcept = 0;

 protected:
  ~Recycler() = default;
};

/// A base class. Its objects get their memory from this thread's Recycler, if there is one.
struct Recyclable {
  static void* operator new(std::size_t size) {
    Recycler* const recycler = Current<Recycler>::find();
    return recycler != nullptr ? recycler->allocate(size) : ::operator new(size);
  }
  static void operator delete(void* block, std::size_t size) {
    Recycler* const recycler = Current<Recycler>::find();
    recycler != nullptr ? recycler->free(block, size) : ::operator delete(block);
  }

  static void* operator new(std::size_t size, std::align_val_t unusual) {
    return ::operator new(size, unusual);
  }
  static void operator delete(void* block, std::size_t /*size*/, std::align_val_t unusual) {
    ::operator delete(block, unusual);
  }
};

/// The same for `std::allocate_shared`.
template <class T>
struct RecyclingAllocator {
  using value_type = T;

  RecyclingAllocator() = default;
  template <class U>
  RecyclingAllocator(RecyclingAllocator<U> /*other*/) {}
  bool operator==(const RecyclingAllocator&) const = default;

  T* allocate(std::size_t /*one*/) { return reinterpret_cast<T*>(new Block); }
  void deallocate(T* block, std::size_t /*one*/) { delete reinterpret_cast<Block*>(block); }

 private:
  struct Block : Recyclable {
    alignas(T) std::byte bytes[sizeof(T)];
  };
};

}  // namespace rt

#endif  // STEP04_EXECUTOR_RECYCLABLE_H_
