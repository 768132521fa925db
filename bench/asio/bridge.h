// Two runtimes in one program: an Asio coroutine hands a job to our executor
// through a channel, and awaits the answer. Neither thread ever blocks on the
// other.
//
//   Asio's thread                            our executor's thread
//   ask_square ---- async_channel<Job> ----> serve_squares
//        ^------------- completion ---------------'
//
// bridge_test.cc puts the two halves together.
#ifndef BENCH_ASIO_BRIDGE_H_
#define BENCH_ASIO_BRIDGE_H_

#include <chrono>
#include <optional>
#include <stdexcept>
#include <utility>

#include "bench/asio/on_asio.h"
#include "step02_future/completion.h"
#include "step03_combinators/async_channel.h"
#include "step04_executor/async.h"
#include "step04_executor/sleep.h"

namespace rt::bridge {

/// A question, and the way back for its answer.
struct Job {
  double number;
  Completer<double> answer;
};

/// Our half: a task that answers jobs until the channel closes.
inline Async<> serve_squares(AsyncReceiver<Job> jobs) {
  while (true) {
    std::optional<Job> job = co_await next(jobs);
    if (!job) co_return;
    co_await sleep(std::chrono::milliseconds(1));  // Work that needs our runtime: a timer.
    job->answer.complete(job->number * job->number);
  }
}

/// Asio's half. It suspends while the channel is full, and again until the
/// answer comes; it throws if none can.
inline asio::awaitable<double> ask_square(AsyncSender<Job>& jobs, double number) {
  auto ends = completion<double>();
  // Built before the co_await: g++ 12 destroys an aggregate in the operand twice.
  auto sending = send(jobs, Job{number, std::move(ends.first)});
  const auto sent = co_await on_asio(std::move(sending));
  if (!sent) throw std::runtime_error("the executor takes no more jobs");

  const std::optional<double> answer = co_await on_asio(std::move(ends.second));
  if (!answer) throw std::runtime_error("the executor dropped the job");
  co_return *answer;
}

}  // namespace rt::bridge

#endif  // BENCH_ASIO_BRIDGE_H_
