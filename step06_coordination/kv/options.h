// What may follow the value in a SET, and the time in an EXPIRE.
#ifndef STEP06_COORDINATION_KV_OPTIONS_H_
#define STEP06_COORDINATION_KV_OPTIONS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "step06_coordination/kv/date.h"
#include "step06_coordination/kv/words.h"

namespace rt::kv {

/// Redis reads an option as a C string, which ends at a zero byte.
inline bool is_option(std::string_view word, std::string_view capitals) {
  return spells(word.substr(0, word.find('\0')), capitals);
}

/// The date that lies `count` times `unit_ms` after `now`. Nothing if `count` is
/// no number, or the date would overflow.
inline std::optional<Date> date_after(Date now, std::string_view count, std::int64_t unit_ms) {
  const std::optional<std::int64_t> units = to_integer(count);
  if (!units || *units > (kLastDate - now) / unit_ms) return std::nullopt;
  if (*units < (-kLastDate - 1) / unit_ms) return std::nullopt;
  return now + *units * unit_ms;
}

struct SetOptions {
  bool nx = false;  ///< Only if the key is missing.
  bool xx = false;  ///< Only if it is there.
  std::optional<Date> expiry;

  /// Nothing if they are wrong. An option may be repeated, and the last time counts.
  static std::optional<SetOptions> parse(Words words, Date now) {
    SetOptions options;
    std::optional<std::string_view> ex;
    std::optional<std::string_view> px;
    for (std::size_t i = 0; i < words.size(); ++i) {
      const bool has_next = i + 1 < words.size();
      if (is_option(words[i], "NX")) {
        options.nx = true;
      } else if (is_option(words[i], "XX")) {
        options.xx = true;
      } else if (is_option(words[i], "EX") && has_next) {
        ex = words[++i];
      } else if (is_option(words[i], "PX") && has_next) {
        px = words[++i];
      } else {
        return std::nullopt;
      }
    }
    if ((options.nx && options.xx) || (ex && px)) return std::nullopt;
    if (!ex && !px) return options;
    options.expiry = ex ? date_after(now, *ex, 1000) : date_after(now, *px, 1);
    if (!options.expiry || *options.expiry <= now) return std::nullopt;
    return options;
  }
};

struct ExpireOptions {
  bool nx = false;  ///< Only if the key has no expiry.
  bool xx = false;  ///< Only if it has one.
  bool gt = false;  ///< Only to make it later.
  bool lt = false;  ///< Only to make it sooner.

  /// Nothing if they are wrong.
  static std::optional<ExpireOptions> parse(Words words) {
    ExpireOptions options;
    for (const std::string_view word : words) {
      if (is_option(word, "NX")) {
        options.nx = true;
      } else if (is_option(word, "XX")) {
        options.xx = true;
      } else if (is_option(word, "GT")) {
        options.gt = true;
      } else if (is_option(word, "LT")) {
        options.lt = true;
      } else {
        return std::nullopt;
      }
    }
    if (options.nx && (options.xx || options.gt || options.lt)) return std::nullopt;
    if (options.gt && options.lt) return std::nullopt;
    return options;
  }

  /// No expiry counts as later than any.
  bool allow(std::optional<Date> old, Date wanted) const {
    if (!old) return !xx && !gt;
    return !nx && !(gt && wanted <= *old) && !(lt && wanted >= *old);
  }
};

}  // namespace rt::kv

#endif  // STEP06_COORDINATION_KV_OPTIONS_H_
