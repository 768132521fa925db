// Three more uses of a line of waiters: a lock, a notification, and a request
// to stop.
#ifndef STEP06_COORDINATION_DEMO_TELLING_H_
#define STEP06_COORDINATION_DEMO_TELLING_H_

#include <cstdio>

#include "step04_executor/async.h"
#include "step04_executor/executor.h"
#include "step04_executor/yield_now.h"
#include "step06_coordination/async_mutex.h"
#include "step06_coordination/cancellation_token.h"
#include "step06_coordination/notify.h"
#include "step06_coordination/select.h"

namespace rt::scenes {

inline Async<> deposit(int& balance) {
  const int before = balance;
  co_await yield_now();  // Stands for a call to the bank.
  balance = before + 10;
}

inline Async<> locked_deposit(AsyncMutex<int>& account) {
  const AsyncMutex<int>::Guard balance = co_await account.lock();
  co_await deposit(*balance);
}

inline void lock_across_await() {
  int balance = 0;
  AsyncMutex<int> account(0);
  Executor executor;
  for (const char* name : {"A", "B", "C"}) executor.spawn(deposit(balance), name);
  executor.run();
  std::printf("Three deposits with no lock: %d\n", balance);

  for (const char* name : {"D", "E", "F"}) executor.spawn(locked_deposit(account), name);
  executor.run();
  std::printf("Three deposits with a lock:  %d\n", *account.try_lock().value());
}

inline Async<> await_bell(const char* name, Notify& bell) {
  co_await bell.notified();
  std::printf("  %s hears\n", name);
}

inline Async<> bell_ringer(Notify& bell) {
  std::puts("notify_all, and then A, B and C come");
  bell.notify_all();
  for (const char* name : {"A", "B", "C"}) spawn(await_bell(name, bell), name);
  co_await yield_now();

  std::puts("notify_one");
  bell.notify_one();
  co_await yield_now();

  std::puts("notify_all");
  bell.notify_all();
  co_await yield_now();

  std::puts("notify_one twice, and then D and E come");
  bell.notify_one();
  bell.notify_one();
  for (const char* name : {"D", "E"}) spawn(await_bell(name, bell), name);
  co_await yield_now();
}

inline void one_and_all() {
  Notify bell;
  Executor().block_on(bell_ringer(bell), "ringer");
}

inline Async<> baker(const char* name, Notify& order, CancellationToken closing) {
  while (true) {
    const auto first = co_await select(closing.cancelled(), order.notified());
    if (first.index() == 0) break;
    std::printf("  %s puts a loaf in\n", name);
    co_await yield_now();
    std::printf("  %s takes it out\n", name);
  }
  std::printf("  %s goes home\n", name);
}

inline Async<> bakery(Notify& order) {
  const CancellationToken closing;
  JoinHandle<Unit> a = spawn(baker("A", order, closing), "A");
  for (const char* name : {"B", "C"}) spawn(baker(name, order, closing), name);
  co_await yield_now();

  std::puts("Two orders");
  order.notify_one();
  order.notify_one();
  co_await yield_now();

  std::puts("A's handle is cancelled, and so is the token");
  a.cancel();
  closing.cancel();
}

inline void asked_to_stop() {
  Notify order;
  Executor executor;
  executor.spawn(bakery(order), "bakery");
  executor.run();
}

}  // namespace rt::scenes

#endif  // STEP06_COORDINATION_DEMO_TELLING_H_
