// Exercise step03/send_all: Pour a stream into a sink
//
// Task
//   Write `SendAll::pour`, which does the work of each poll, and declare the members it needs. A
//   `SendAll` moves every item of a stream into a sink, no faster than the sink takes them. Read
//   `Sink` and `Send` in sink.h first.
//
// Contract
//   - Every item reaches the sink once, in order, however many there are. Items may be move-only.
//   - Each `start_send` has a successful `poll_ready` of its own before it.
//   - Hold at most one item that the sink has no room for. Wait for room only when you have an
//     item: a sink that the last item filled must not hold up the end.
//   - When the stream is Pending, flush the sink, because the next item may depend on one that is
//     still in its buffer. If the stream goes on before that flush has finished, go on too. If the
//     flush finishes first, you are still Pending.
//   - Don't flush between items that are ready: the sink may want to write them out together.
//   - When the stream ends, flush, and be Ready when the flush is. Don't poll the stream after its
//     end.
//   - The first error from any sink operation is the output, and the sink is not used after it.
//   - Don't close the sink: it is only borrowed.
//   - What the stream throws passes through.
//
// Check
//   ./bazelw test //tests/step03:send_all
//
// Help
//   step03_combinators/5-sinks.md#sinks
//   ./bazelw run //:learn -- hint step03/send_all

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
#include "tools/exercises/not_started.h"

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
    // TODO: Move items from `stream_` to `sink` until one of them makes you wait.
    rt::not_started();
  }

  Live<K*> sink_;
  ChildStream<S> stream_;
  // TODO: Declare what has to last from one poll to the next.
};

template <Sink K, Stream S>
SendAll<K, S> send_all(K& sink, S stream) {
  return SendAll<K, S>(sink, std::move(stream));
}

}  // namespace rt

#endif  // STEP03_COMBINATORS_SEND_ALL_H_
