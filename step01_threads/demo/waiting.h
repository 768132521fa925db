// Three ways for one thread to wait for another: oneshot, parker and channel.
#ifndef STEP01_THREADS_DEMO_WAITING_H_
#define STEP01_THREADS_DEMO_WAITING_H_

#include <chrono>
#include <cstdio>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "step01_threads/channel.h"
#include "step01_threads/demo/sleepers.h"
#include "step01_threads/oneshot.h"
#include "step01_threads/parker.h"
#include "trace/hook.h"

namespace rt::scenes {

inline void one_value(std::chrono::milliseconds beat) {
  auto [sender, receiver] = oneshot<int>();
  const std::jthread worker([sender = std::move(sender), beat]() mutable {
    trace::name_thread("worker");
    nap(beat);
    sender.send(42);
  });
  std::printf("Received %d\n", receiver.recv().value());
}

inline void doorbell(std::chrono::milliseconds beat) {
  Parker parker;
  const auto wait = [&] { return parker.park_for(beat) ? "took the token" : "timed out"; };

  // A timeline draws an unpark only where it wakes a sleeper, so these get notes.
  trace::note("first unpark, with nobody asleep");
  parker.unpark();
  trace::note("second unpark, with nobody asleep");
  parker.unpark();
  std::printf("After two unparks, the first park %s\n", wait());
  std::printf("and the second park %s\n", wait());

  const std::jthread visitor([&] {
    trace::name_thread("visitor");
    nap(beat);
    parker.unpark();
  });
  parker.park();
  std::puts("The third park slept until another thread unparked it");
}

inline void many_values(std::chrono::milliseconds beat) {
  auto [sender, receiver] = channel<std::string>();
  const auto produce = [beat](Sender<std::string> out, const std::string& name, int first_nap) {
    trace::name_thread(name);
    nap(first_nap * beat);
    out.send(name + " 1");
    nap(2 * beat);
    out.send(name + " 2");
  };
  const std::jthread left(produce, sender, "left", 1);
  const std::jthread right(produce, std::move(sender), "right", 2);

  while (const std::optional<std::string> item = receiver.recv()) {
    std::printf("Received %s\n", item->c_str());
  }
  std::puts("Every sender is gone, so the loop ends");
}

}  // namespace rt::scenes

#endif  // STEP01_THREADS_DEMO_WAITING_H_
