// The keys, their values, and when they expire.
#ifndef STEP06_COORDINATION_KV_STORE_H_
#define STEP06_COORDINATION_KV_STORE_H_

#include <cstddef>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <utility>

#include "step06_coordination/kv/date.h"
#include "step06_coordination/kv/table.h"

namespace rt::kv {

/// It has no lock: one thread uses it at a time, and no call waits. It has no
/// clock either. A key is there up to and including the millisecond of its expiry.
class Store {
 public:
  /// Null if there is no such key. Good until the next call.
  const Entry* find(std::string_view key, Date now) { return find_alive(key, now); }

  void set(std::string_view key, std::string_view value, std::optional<Date> expiry) {
    Entry::Owner fresh = Entry::make(key, value);
    Entry& entry = *fresh;
    if (const Entry::Owner old = table_.put(std::move(fresh))) set_expiry(*old, std::nullopt);
    set_expiry(entry, expiry);
  }

  /// The key must be there.
  void expire(std::string_view key, Date expiry) { set_expiry(*table_.find(key), expiry); }

  /// False if there was no such key.
  bool remove(std::string_view key, Date now) {
    Entry* const entry = find_alive(key, now);
    if (entry == nullptr) return false;
    erase(*entry);
    return true;
  }

  /// Frees up to `most` expired keys, and is true if that left some.
  bool sweep(Date now, std::size_t most) {
    for (; has_expiries() && expiries_.begin()->first < now; --most) {
      if (most == 0) return true;
      erase(*expiries_.begin()->second);
    }
    return false;
  }

  /// Only for speed: these keys may soon be asked for.
  void prefetch(std::span<const std::string_view> keys) const { table_.prefetch(keys); }

  bool has_expiries() const { return !expiries_.empty(); }

  /// The keys that take memory, expired or not.
  std::size_t size() const { return table_.size(); }

 private:
  Entry* find_alive(std::string_view key, Date now) {
    Entry* const entry = table_.find(key);
    if (entry == nullptr || entry->expiry().value_or(kLastDate) >= now) return entry;
    erase(*entry);
    return nullptr;
  }

  void set_expiry(Entry& entry, std::optional<Date> expiry) {
    if (entry.expiry() == expiry) return;
    if (expiry) expiries_.emplace(*expiry, &entry);
    if (entry.expiry()) expiries_.erase({*entry.expiry(), &entry});
    entry.set_expiry(expiry);
  }

  void erase(Entry& entry) {
    set_expiry(entry, std::nullopt);
    table_.erase(entry);
  }

  Table table_;
  std::set<std::pair<Date, Entry*>> expiries_;  // The soonest first.
};

}  // namespace rt::kv

#endif  // STEP06_COORDINATION_KV_STORE_H_
