// A sink: somewhere to put values, which can say "not so fast".
//
//   block_on(send(sink, 1));
#ifndef STEP03_COMBINATORS_SINK_H_
#define STEP03_COMBINATORS_SINK_H_

#include <concepts>
#include <optional>
#include <utility>

#include "step02_future/future.h"
#include "step02_future/live.h"
#include "step03_combinators/try_future.h"

namespace rt {

/// How an operation on the sink `S` ended.
template <class S>
using SinkResult = Result<Unit, typename S::Error>;

/// Anything with `Item` and `Error` types and these four operations:
///  - `poll_ready`: Ready once there is room for one item.
///  - `start_send`: hands over one item. Each call needs a successful
///    `poll_ready` before it. The sink may keep the item in a buffer.
///  - `poll_flush`: Ready once nothing is left in that buffer.
///  - `poll_close`: flushes, and tells the other end that no more will come.
///
/// Pending promises a wake, as ever. After an error, nobody uses the sink.
template <class S>
concept Sink = requires(S& sink, Context& cx, typename S::Item item) {
  { sink.poll_ready(cx) } -> std::same_as<Poll<SinkResult<S>>>;
  { sink.start_send(std::move(item)) } -> std::same_as<SinkResult<S>>;
  { sink.poll_flush(cx) } -> std::same_as<Poll<SinkResult<S>>>;
  { sink.poll_close(cx) } -> std::same_as<Poll<SinkResult<S>>>;
};

template <Sink S>
class [[nodiscard]] Send {
 public:
  using Output = SinkResult<S>;

  Send(S& sink, typename S::Item item) : sink_(&sink), item_(std::in_place, std::move(item)) {}

  Poll<Output> poll(Context& cx) {
    return sink_.until_ready([&](S* sink) { return deliver(*sink, cx); });
  }

 private:
  Poll<Output> deliver(S& sink, Context& cx) {
    if (item_) {
      auto room = sink.poll_ready(cx);
      if (room.is_pending()) return Pending{};
      if (Output result = room.take(); !result) return Ready{std::move(result)};
      Output sent = sink.start_send(std::move(*item_));
      item_.reset();
      if (!sent) return Ready{std::move(sent)};
    }
    return sink.poll_flush(cx);
  }

  Live<S*> sink_;
  std::optional<typename S::Item> item_;  // Empty once the sink has it.
};

/// Waits for room, hands over `item`, and flushes. It borrows `sink`.
template <Sink S>
Send<S> send(S& sink, typename S::Item item) {
  return Send<S>(sink, std::move(item));
}

}  // namespace rt

#endif  // STEP03_COMBINATORS_SINK_H_
