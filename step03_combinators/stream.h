// A stream: values that arrive one after another in time.
//
//   auto numbers = iter(std::vector{1, 2});
//   block_on(next(numbers));  // 1, then 2, then nothing
#ifndef STEP03_COMBINATORS_STREAM_H_
#define STEP03_COMBINATORS_STREAM_H_

#include <concepts>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "step02_future/future.h"
#include "step02_future/live.h"

namespace rt {

/// Anything with an `Item` type and `poll_next`, which has three answers:
/// Pending, Ready with an item, and Ready with nothing, which is the end.
///
/// A future's contract holds here too. Only Pending promises a wake, and nobody
/// polls after the end.
template <class S>
concept Stream = requires(S& stream, Context& cx) {
  typename S::Item;
  { stream.poll_next(cx) } -> std::same_as<Poll<std::optional<typename S::Item>>>;
};

/// Says in words why a type is no Stream.
template <class S>
struct CheckedStream {
  static_assert(Stream<S>,
                "this is not a stream: a stream has `using Item = ...;` and "
                "`Poll<std::optional<Item>> poll_next(Context& cx)`");
  using Item = typename S::Item;
};

template <class S>
using ItemOf = typename CheckedStream<S>::Item;

/// Child, for a stream: destroys it in the poll that ends it or throws.
template <class S>
class ChildStream {
 public:
  using Item = ItemOf<S>;

  explicit ChildStream(S&& stream) : stream_(std::move(stream)) {}

  Poll<std::optional<Item>> poll_next(Context& cx) {
    try {
      auto poll = stream_.get().poll_next(cx);
      if (poll.is_pending()) return Pending{};
      auto item = poll.take();
      if (!item) stream_.reset();
      return Ready{std::move(item)};
    } catch (...) {
      stream_.reset();
      throw;
    }
  }

 private:
  Live<S> stream_;
};

template <class T>
class [[nodiscard]] Iter {
 public:
  using Item = T;

  explicit Iter(std::vector<T> items) : items_(std::move(items)) {}

  Poll<std::optional<T>> poll_next(Context& /*cx*/) {
    if (index_ == items_.get().size()) return Ready{std::nullopt};
    return Ready{std::optional<T>(std::in_place, std::move(items_.get()[index_++]))};
  }

 private:
  Live<std::vector<T>> items_;
  std::size_t index_ = 0;
};

/// A stream of items that are already there. It is never Pending.
template <class T>
Iter<T> iter(std::vector<T> items) {
  return Iter<T>(std::move(items));
}

template <class S>
class [[nodiscard]] Next {
 public:
  using Output = std::optional<ItemOf<S>>;

  explicit Next(S& stream) : stream_(&stream) {}

  Poll<Output> poll(Context& cx) {
    return stream_.until_ready([&cx](S* stream) { return stream->poll_next(cx); });
  }

 private:
  Live<S*> stream_;
};

/// A future of the next item, or of nothing at the end. It borrows `stream`.
template <class S>
Next<S> next(S& stream) {
  return Next<S>(stream);
}

}  // namespace rt

#endif  // STEP03_COMBINATORS_STREAM_H_
