// One client: read, run all the commands that have come, send all their replies.
#ifndef STEP06_COORDINATION_KV_CONNECTION_H_
#define STEP06_COORDINATION_KV_CONNECTION_H_

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>
#include <utility>
#include <variant>

#include "step02_future/poll_fn.h"
#include "step03_combinators/map.h"
#include "step04_executor/async.h"
#include "step04_executor/timeout.h"
#include "step04_executor/yield_now.h"
#include "step06_coordination/buf_reader.h"
#include "step06_coordination/buf_writer.h"
#include "step06_coordination/kv/backlog.h"
#include "step06_coordination/kv/commands.h"
#include "step06_coordination/kv/mailbox.h"
#include "step06_coordination/kv/parser.h"
#include "step06_coordination/kv/scout.h"
#include "step06_coordination/kv/shared.h"
#include "step06_coordination/kv/watch.h"
#include "step06_coordination/select.h"

namespace rt::kv {

class Connection {
 public:
  /// A batch ends at either, and the other clients have a turn.
  static constexpr int kBatchCommands = 256;
  static constexpr std::size_t kBatchBytes = std::size_t{32} << 10;

  /// It borrows both.
  Connection(TcpStream& stream, Shared& shared) : stream_(stream), shared_(shared) {}
  ~Connection() { leave(); }

  /// Ends when the kernel has the last reply, or the client has gone or been given up.
  Async<> run() {
    const auto first = co_await select(converse(), Watch(shared_.stop), Watch(mailbox_.overflow()));
    if (first.index() == 1) co_await answer_what_has_arrived();
    if (first.index() == 2) co_await drop_subscriber();
  }

 private:
  enum class Next : std::uint8_t { kWait, kYield, kEnd };

  /// A future of one more read: false if that failed.
  auto read() {
    return reader_.fill() |
           map([](const IoResult<std::size_t>& count) { return count.has_value(); });
  }

  /// Cancelled, it loses nothing: all that it knows is in the members.
  Async<> converse() {
    while (true) {
      const Next next = run_batch();
      auto sending = poll_fn([this](Context& cx) { return poll_send(cx); });
      const bool sent = co_await sending;
      if (!sent || next == Next::kEnd) co_return;
      if (next == Next::kYield || std::exchange(read_ahead_, false)) {
        co_await yield_now();
      } else if (stopping_ || stream_.input() == Input::kEnded) {
        co_return;
      } else if (subscriptions_.count() == 0) {
        const bool alive = co_await read();
        if (!alive) co_return;
      } else {
        const auto first = co_await select(read(), mailbox_.next());
        if (first.index() == 0 && !std::get<0>(first)) co_return;
        if (first.index() == 1) mailbox_.deliver(*std::get<1>(first));
      }
    }
  }

  /// Runs the commands that are whole in the reader, and leaves their replies in the writer.
  Next run_batch() {
    if (ended_) return Next::kEnd;
    std::unique_lock lock(shared_.lock);
    mailbox_.deliver_all();  // First, or a message could follow the reply to UNSUBSCRIBE.
    const Next next = run_commands(shared_.calendar->now());
    const bool expiring = shared_.store.has_expiries();
    lock.unlock();
    if (expiring) shared_.expiring.notify_one();
    return next;
  }

  Next run_commands(Date now) {
    for (int count = 0; count < kBatchCommands; ++count) {
      if (count % kScoutedCommands == 0) scout(reader_.buffered(), shared_.store);
      const Parser::Found found = parser_.parse(reader_.buffered());
      if (found == Parser::Found::kTooLittle) return Next::kWait;
      if (found == Parser::Found::kError) {
        reply_.error("Protocol error: " + std::string(parser_.error()));
        return end();
      }
      if (!commands_.run(parser_.words(), now)) return end();
      reader_.consume(parser_.size());
      if (writer_.unsent() >= kBatchBytes) break;
    }
    return Next::kYield;
  }

  /// Flushes, and is false if the client has gone. While that waits it reads ahead:
  /// a client that sends all before it reads would wait for us, and we for it.
  Poll<bool> poll_send(Context& cx) {
    auto flushed = writer_.flush().poll(cx);
    mailbox_.recount();
    if (flushed.is_ready()) return Ready{flushed.take().has_value()};
    while (!stopping_ && stream_.input() == Input::kOpen &&
           reader_.buffered().size() < shared_.limits.command_bytes) {
      Poll<bool> alive = read().poll(cx);
      if (alive.is_pending()) break;
      if (!alive.take()) return Ready{false};
      read_ahead_ = true;
    }
    return Pending{};
  }

  /// What comes later isn't read, or a busy client could keep the server up.
  Async<> answer_what_has_arrived() {
    stopping_ = true;
    const std::size_t arrived = reader_.buffered().size() + unread_bytes(stream_);
    while (reader_.buffered().size() < arrived) {
      const IoResult<std::size_t> count = co_await reader_.fill();
      if (count.value_or(0) == 0) break;
    }
    co_await converse();
  }

  Async<> drop_subscriber() {
    if (!ended_) reply_.error("too many messages are waiting for this subscriber");
    leave();
    co_await timeout(shared_.limits.grace, converse());
  }

  /// No command runs after this, and no message is sent.
  Next end() {
    ended_ = true;
    subscriptions_.leave_all();
    return Next::kEnd;
  }

  /// The same, from outside a batch.
  void leave() {
    const std::lock_guard lock(shared_.lock);
    end();
  }

  TcpStream& stream_;
  Shared& shared_;
  BufReader reader_{stream_};
  BufWriter writer_{stream_};
  Reply reply_{writer_};
  Parser parser_{shared_.limits};
  Mailbox mailbox_{writer_, shared_.limits.queued_bytes};
  Subscriptions subscriptions_{shared_.audiences, mailbox_};
  Commands commands_{shared_.store, shared_.audiences, subscriptions_, reply_};
  bool read_ahead_ = false;  // The reader may hold commands that no batch has seen.
  bool stopping_ = false;
  bool ended_ = false;
};

}  // namespace rt::kv

#endif  // STEP06_COORDINATION_KV_CONNECTION_H_
