// Pours a stream into a sink, no faster than the sink can take it.
//
//   block_on(send_all(sink, iter(std::vector{1, 2, 3})));
#ifndef STEP03_COMBINATORS_SEND_ALL_H_
#define STEP03_COMBINATORS_SEND_ALL_H_

#include <optional>
#include <utility>

#include "step02_future/live.h"
#include "step03_combinators/sink.h"
#include "step03_combinators/stream.h"

namespace rt {

/// Sends every item once and in order, holding at most one that the sink has no
/// room for. Flushes whenever the stream is Pending, and at its end. Stops at
/// the sink's first error. Doesn't close the sink, which it borrows.
template <Sink K, Stream S>
class [[nodiscard]] SendAll {
 public:
  using Output = SinkResult<K>;

  SendAll(K& sink, S stream) : sink_(&sink), stream_(std::move(stream)) {}

  Poll<Output> poll(Context& cx) {
    return sink_.until_ready([&](K* sink) { return pour(*sink, cx); });
  }

 private:
  Poll<Output> pour(K& sink, Context& cx) {
    // [exercise] Move items from `stream_` to `sink` until one of them makes you wait.
    while (!ended_) {
      if (held_) {
        auto room = sink.poll_ready(cx);
        if (room.is_pending()) return Pending{};
        if (Output result = room.take(); !result) return Ready{std::move(result)};
        if (Output sent = sink.start_send(std::move(*held_)); !sent) {
          return Ready{std::move(sent)};
        }
        held_.reset();
      }
      auto next = stream_.poll_next(cx);
      if (next.is_pending()) return flush_while_waiting(sink, cx);
      if (auto item = next.take()) {
        held_.emplace(std::move(*item));
      } else {
        ended_ = true;
      }
    }
    return sink.poll_flush(cx);
    // [end]
  }

  Live<K*> sink_;
  ChildStream<S> stream_;
  // [exercise: members] Declare what has to last from one poll to the next.
  std::optional<ItemOf<S>> held_;  // Out of the stream, and not yet in the sink.
  bool ended_ = false;

  // The next item may depend on an answer to one that is still in the buffer.
  static Poll<Output> flush_while_waiting(K& sink, Context& cx) {
    auto flush = sink.poll_flush(cx);
    if (flush.is_pending()) return Pending{};
    if (Output result = flush.take(); !result) return Ready{std::move(result)};
    return Pending{};
  }
  // [end]
};

template <Sink K, Stream S>
SendAll<K, S> send_all(K& sink, S stream) {
  return SendAll<K, S>(sink, std::move(stream));
}

}  // namespace rt

#endif  // STEP03_COMBINATORS_SEND_ALL_H_
