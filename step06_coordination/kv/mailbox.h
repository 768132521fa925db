// Where messages wait for one subscriber: a channel that is bounded in bytes.
#ifndef STEP06_COORDINATION_KV_MAILBOX_H_
#define STEP06_COORDINATION_KV_MAILBOX_H_

#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "step02_future/noop_waker.h"
#include "step06_coordination/buf_writer.h"
#include "step06_coordination/cancellation_token.h"
#include "step06_coordination/kv/reply.h"
#include "step06_coordination/mpsc.h"

namespace rt::kv {

struct Message {
  std::string channel;
  std::string text;
};

/// All subscribers share one copy.
using Letter = std::shared_ptr<const Message>;

/// Publishers call `post`, and the subscriber's connection the rest. Whoever calls
/// `post` or `deliver_all` holds the server's lock.
class Mailbox {
 public:
  /// It borrows the subscriber's writer, whose unsent bytes count towards the limit.
  Mailbox(BufWriter& writer, std::size_t limit) : writer_(writer), limit_(limit) {}

  /// Never waits, or one slow subscriber would hold up every publisher. False if
  /// the letter doesn't fit, and from then on, so that there is never a gap.
  bool post(Letter letter) {
    const std::size_t cost = cost_of(*letter);
    if (overflow_.is_cancelled() || waiting_ + cost > limit_ ||
        sender_.try_send(std::move(letter)) != TrySend::kSent) {
      overflow_.cancel();
      return false;
    }
    waiting_ += cost;
    return true;
  }

  /// Cancelled once a letter has been refused.
  const CancellationToken& overflow() const { return overflow_; }

  /// A future of the next letter, which must go to `deliver`. Cancelled, it loses nothing.
  auto next() { return receiver_.recv(); }

  void deliver(const Letter& letter) {
    in_writer_ += cost_of(*letter);
    Reply reply(writer_);
    reply.array(3);
    reply.string("message");
    reply.string(letter->channel);
    reply.string(letter->text);
  }

  /// Delivers all that waits. This goes around the task's budget: if many publishers
  /// could post more in a turn than one subscriber may take, a quick one would overflow.
  void deliver_all() {
    while (waiting_ > in_writer_) {
      const Waker unused = noop_waker();
      Context cx(unused);
      deliver(*channel_->poll_pop(cx).take());
    }
  }

  /// Call it after each poll of a flush: what the kernel has taken no longer counts.
  void recount() {
    const std::size_t before = std::exchange(in_writer_, writer_.unsent());
    // In one step, or a publisher could see a sum that never was. It wraps to subtract.
    if (in_writer_ != before) waiting_ += in_writer_ - before;
  }

 private:
  static constexpr std::size_t kEnvelope = 128;  // About what an empty message takes.

  static std::size_t cost_of(const Message& message) {
    return kEnvelope + message.channel.size() + message.text.size();
  }

  BufWriter& writer_;
  std::size_t limit_;
  std::atomic<std::size_t> waiting_ = 0;  // The cost of all in the channel and the writer.
  std::size_t in_writer_ = 0;             // The writer's part of that.
  CancellationToken overflow_;
  std::shared_ptr<MpscState<Letter>> channel_ =
      std::make_shared<MpscState<Letter>>(limit_ / kEnvelope + 1);
  MpscSender<Letter> sender_{channel_};
  MpscReceiver<Letter> receiver_{channel_};
};

}  // namespace rt::kv

#endif  // STEP06_COORDINATION_KV_MAILBOX_H_
