// A fast producer and a slow consumer, on one thread, with a channel between them.
#ifndef STEP03_COMBINATORS_DEMO_BACK_PRESSURE_H_
#define STEP03_COMBINATORS_DEMO_BACK_PRESSURE_H_

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <optional>
#include <utility>
#include <vector>

#include "step02_future/block_on.h"
#include "step02_future/poll_fn.h"
#include "step02_future/traced.h"
#include "step03_combinators/and_then.h"
#include "step03_combinators/async_channel.h"
#include "step03_combinators/join.h"
#include "step03_combinators/send_all.h"
#include "step03_combinators/stream_map.h"
#include "trace/hook.h"

namespace rt::scenes {

/// Counts the items that have been made and not yet used.
class Backlog {
 public:
  int made(int item) {
    peak_ = std::max(peak_, ++size_);
    std::printf("made %d            backlog %d\n", item, size_);
    return item;
  }
  void used(int item) {
    std::printf("        used %d    backlog %d\n", item, --size_);
    if (std::exchange(refused_, false)) trace::note("channel has room");
  }
  void refused() {
    refused_ = true;
    trace::note("channel is full");
  }
  int peak() const { return peak_; }

 private:
  int size_ = 0;
  int peak_ = 0;
  bool refused_ = false;
};

/// Sends six items as fast as the channel takes them, then closes it.
inline auto producer(AsyncSender<int>& sender, Backlog& backlog) {
  const auto make = [&backlog](int item) { return backlog.made(item); };
  const auto close = [&sender](Unit) {
    return poll_fn([&sender](Context& cx) { return sender.poll_close(cx); });
  };
  auto all = send_all(sender, iter(std::vector{1, 2, 3, 4, 5, 6}) | map(make)) | and_then(close);
  return poll_fn([all = std::move(all), &backlog](Context& cx) mutable {
    auto poll = all.poll(cx);
    if (poll.is_pending()) backlog.refused();
    return poll;
  });
}

/// Uses one item a poll, until the stream ends.
inline auto consumer(AsyncReceiver<int>& receiver, Backlog& backlog) {
  return poll_fn([&receiver, &backlog](Context& cx) -> Poll<Unit> {
    auto poll = receiver.poll_next(cx);
    if (poll.is_pending()) return Pending{};
    const std::optional<int> item = poll.take();
    if (!item) return Ready{Unit{}};
    backlog.used(*item);
    cx.waker().wake_by_ref();  // The channel was Ready, so it has promised no wake.
    return Pending{};
  });
}

inline void through_a_channel(std::size_t capacity) {
  Backlog backlog;
  auto [sender, receiver] = async_channel<int>(capacity);
  auto both = join(traced("producer", producer(sender, backlog)),
                   traced("consumer", consumer(receiver, backlog)));
  block_on(both).first.value();
  std::printf("Largest backlog: %d\n", backlog.peak());
}

}  // namespace rt::scenes

#endif  // STEP03_COMBINATORS_DEMO_BACK_PRESSURE_H_
