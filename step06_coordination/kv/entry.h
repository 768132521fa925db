// A key, its value and its expiry, in one block of memory.
//
//   [ Entry | the key's bytes | the value's bytes ]
//
// Two std::strings would take up to three blocks, and each is a wait for memory.
#ifndef STEP06_COORDINATION_KV_ENTRY_H_
#define STEP06_COORDINATION_KV_ENTRY_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <optional>
#include <string_view>

#include "step06_coordination/kv/date.h"

namespace rt::kv {

class Entry {
  struct Free {
    void operator()(Entry* entry) const { ::operator delete(entry); }
  };

 public:
  using Owner = std::unique_ptr<Entry, Free>;

  /// It has no expiry. The key and the value are each under 4 GiB.
  static Owner make(std::string_view key, std::string_view value) {
    void* const block = ::operator new(sizeof(Entry) + key.size() + value.size());
    std::ranges::copy(value, std::ranges::copy(key, static_cast<char*>(block) + sizeof(Entry)).out);
    return Owner(new (block) Entry(key.size(), value.size()));
  }
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;

  std::string_view key() const { return {bytes(), key_size_}; }
  std::string_view value() const { return {bytes() + key_size_, value_size_}; }

  std::optional<Date> expiry() const {
    return expiry_ == kNever ? std::nullopt : std::optional(expiry_);
  }
  void set_expiry(std::optional<Date> expiry) { expiry_ = expiry.value_or(kNever); }

 private:
  static constexpr Date kNever = -1;

  Entry(std::size_t key_size, std::size_t value_size)
      : key_size_(static_cast<std::uint32_t>(key_size)),
        value_size_(static_cast<std::uint32_t>(value_size)) {}

  const char* bytes() const { return reinterpret_cast<const char*>(this + 1); }

  Date expiry_ = kNever;
  std::uint32_t key_size_;
  std::uint32_t value_size_;
};

}  // namespace rt::kv

#endif  // STEP06_COORDINATION_KV_ENTRY_H_
