// A hash table that finds an entry in two trips to memory.
//
// std::unordered_map walks a linked list, and waiting for those links took 40% of
// the server's time. Here a key's slot is the first free one from its hash onwards.
#ifndef STEP06_COORDINATION_KV_TABLE_H_
#define STEP06_COORDINATION_KV_TABLE_H_

#include <cstddef>
#include <functional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "step06_coordination/kv/entry.h"

namespace rt::kv {

class Table {
 public:
  /// Null if there is none.
  Entry* find(std::string_view key) { return slots_[place_of(key, hash_of(key))].entry.get(); }

  /// Gives back the entry that had this key, if one did.
  Entry::Owner put(Entry::Owner entry) {
    if (size_ >= slots_.size() / 5 * 4) grow();
    const std::size_t hash = hash_of(entry->key());
    Slot& slot = slots_[place_of(entry->key(), hash)];
    if (!slot.entry) ++size_;
    slot.hash = hash;
    return std::exchange(slot.entry, std::move(entry));
  }

  /// The entry must be in the table.
  void erase(const Entry& entry) {
    std::size_t hole = place_of(entry.key(), hash_of(entry.key()));
    slots_[hole].entry.reset();
    --size_;
    // A search stops at a free slot, so whatever was placed past this one moves back.
    for (std::size_t at = wrap(hole + 1); slots_[at].entry; at = wrap(at + 1)) {
      if (wrap(at - slots_[at].hash) < wrap(at - hole)) continue;  // It starts after the hole.
      slots_[hole] = std::move(slots_[at]);
      hole = at;
    }
  }

  /// Starts both trips to memory for each of these keys, and changes nothing.
  void prefetch(std::span<const std::string_view> keys) const {
    for (const std::string_view key : keys) __builtin_prefetch(&slots_[wrap(hash_of(key))]);
    for (const std::string_view key : keys) {
      const std::size_t hash = hash_of(key);
      std::size_t at = wrap(hash);
      while (slots_[at].entry && slots_[at].hash != hash) at = wrap(at + 1);
      const auto* const entry = reinterpret_cast<const char*>(slots_[at].entry.get());
      if (entry == nullptr) continue;
      __builtin_prefetch(entry);
      __builtin_prefetch(entry + sizeof(Entry) + key.size());
    }
  }

  std::size_t size() const { return size_; }

 private:
  struct Slot {
    std::size_t hash = 0;  // Here, so that a search can pass an entry without fetching it.
    Entry::Owner entry;
  };

  static std::size_t hash_of(std::string_view key) { return std::hash<std::string_view>()(key); }

  std::size_t wrap(std::size_t index) const { return index & (slots_.size() - 1); }

  /// The slot that has this key, or else the free one where it belongs.
  std::size_t place_of(std::string_view key, std::size_t hash) const {
    for (std::size_t at = wrap(hash);; at = wrap(at + 1)) {
      const Slot& slot = slots_[at];
      if (!slot.entry || (slot.hash == hash && slot.entry->key() == key)) return at;
    }
  }

  void grow() {
    std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
    for (Slot& slot : old) {
      if (!slot.entry) continue;
      std::size_t at = wrap(slot.hash);
      while (slots_[at].entry) at = wrap(at + 1);
      slots_[at] = std::move(slot);
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(16);  // A power of two, and never full.
  std::size_t size_ = 0;
};

}  // namespace rt::kv

#endif  // STEP06_COORDINATION_KV_TABLE_H_
