// The keys, their values, and when they expire.
#ifndef STEP06_COORDINATION_KV_STORE_H_
#define STEP06_COORDINATION_KV_STORE_H_

#include <cstddef>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "step06_coordination/kv/date.h"

namespace rt::kv {

/// It has no lock: one thread uses it, and no call waits. It has no clock either.
/// A key is there up to and including the millisecond of its expiry.
class Store {
 public:
  struct Entry {
    std::string value;
    std::optional<Date> expiry;
  };

  Store() = default;
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;

  /// Null if there is no such key. Good until the next call.
  const Entry* find(std::string_view key, Date now) {
    const auto found = entries_.find(key);
    if (found == entries_.end()) return nullptr;
    if (found->second.expiry.value_or(kLastDate) >= now) return &found->second;
    erase(found);
    return nullptr;
  }

  void set(std::string_view key, std::string_view value, std::optional<Date> expiry) {
    std::string copy(value);
    auto found = entries_.find(key);
    if (found == entries_.end()) found = entries_.try_emplace(std::string(key)).first;
    found->second.value.swap(copy);  // To assign would keep the memory of a longer value.
    set_expiry(found, expiry);
  }

  /// The key must be there.
  void expire(std::string_view key, Date expiry) { set_expiry(entries_.find(key), expiry); }

  /// False if there was no such key.
  bool remove(std::string_view key, Date now) {
    if (find(key, now) == nullptr) return false;
    erase(entries_.find(key));
    return true;
  }

  /// Frees up to `most` expired keys, and is true if that left some.
  bool sweep(Date now, std::size_t most) {
    for (; !expiries_.empty() && expiries_.begin()->first < now; --most) {
      if (most == 0) return true;
      erase(entries_.find(expiries_.begin()->second));
    }
    return false;
  }

  /// The keys that take memory, expired or not.
  std::size_t size() const { return entries_.size(); }

 private:
  /// With this and `equal_to<>`, looking for a string_view makes no string.
  struct Hash {
    using is_transparent = void;
    std::size_t operator()(std::string_view key) const {
      return std::hash<std::string_view>()(key);
    }
  };
  using Entries = std::unordered_map<std::string, Entry, Hash, std::equal_to<>>;

  void set_expiry(Entries::iterator place, std::optional<Date> expiry) {
    auto& [key, entry] = *place;
    if (entry.expiry == expiry) return;
    if (expiry) expiries_.emplace(*expiry, key);
    if (entry.expiry) expiries_.erase({*entry.expiry, key});
    entry.expiry = expiry;
  }

  void erase(Entries::iterator place) {
    set_expiry(place, std::nullopt);
    entries_.erase(place);
  }

  Entries entries_;
  std::set<std::pair<Date, std::string_view>> expiries_;  // Each views its key in `entries_`.
};

}  // namespace rt::kv

#endif  // STEP06_COORDINATION_KV_STORE_H_
