#include "tests/kit/explorer/transcript.h"

#include <execinfo.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstring>
#include <system_error>

#include "tests/kit/explorer/backstage.h"
#include "tests/kit/explorer/scheduler.h"

namespace rt::kit::explorer {
namespace {

struct Transcript {
  std::size_t count;
  std::array<Text<60>, kMostThreads> names;
  std::array<Moment, 50'000> moments;
};

Transcript* current = nullptr;

Moment* add(Topic topic, const void* object, std::size_t size, std::string_view text) {
  if (current->count == current->moments.size()) return nullptr;
  // A plain write is announced before it happens, so its value is only there now.
  Moment* const last = current->count > 0 ? &current->moments[current->count - 1] : nullptr;
  if (last != nullptr && last->topic == Topic::kPlainWrite) {
    last->text.assign("writes {}: " + show_value(last->object, last->size));
  }
  Moment& moment = current->moments[current->count++];
  moment = {*this_thread(), topic, object, size, {}, {}};
  moment.text.assign(text);
  return &moment;
}

template <class T>
std::int64_t as(const void* value) {
  T number{};
  std::memcpy(&number, value, sizeof number);
  return number;
}

}  // namespace

void start_recording() {
  void* const zeroed =
      mmap(nullptr, sizeof(Transcript), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (zeroed == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  current = static_cast<Transcript*>(zeroed);
  void* frame = nullptr;
  backtrace(&frame, 1);  // The first call loads a library.
}

void stop_recording() {
  munmap(current, sizeof(Transcript));
  current = nullptr;
}

bool recording() { return current != nullptr; }

void clear_transcript() {
  if (recording()) current->count = 0;
}

void tell(Topic topic, const void* object, std::string_view text, std::size_t size) {
  if (!recording()) return;
  const Unseen unseen;
  if (Moment* const moment = add(topic, object, size, text)) {
    backtrace(moment->stack.data(), static_cast<int>(moment->stack.size()));
  }
}

void tell_of_access(const void* address, std::size_t size, bool writes, void* caller) {
  const Unseen unseen;
  Moment* const moment =
      writes ? add(Topic::kPlainWrite, address, size, "writes {}")
             : add(Topic::kPlainRead, address, size, "reads {}: " + show_value(address, size));
  if (moment != nullptr) moment->stack[0] = caller;
}

void name_thread(std::size_t thread, std::string_view name) {
  if (!recording()) return;
  const Unseen unseen;
  current->names[thread].assign(name);
}

std::string thread_name(std::size_t thread) {
  const std::string_view name = current->names[thread].view();
  if (!name.empty()) return std::string(name);
  return thread == 0 ? "the check" : "thread " + std::to_string(thread);
}

std::span<const Moment> transcript() {
  return recording() ? std::span(current->moments).first(current->count) : std::span<Moment>();
}

std::string show_value(const void* value, std::size_t size) {
  const std::int64_t number = size == 1   ? as<std::uint8_t>(value)
                              : size == 2 ? as<std::int16_t>(value)
                              : size == 4 ? as<std::int32_t>(value)
                                          : as<std::int64_t>(value);
  if (size == 1 && number <= 1) return number == 0 ? "false" : "true";
  return number > INT32_MAX ? "a pointer" : std::to_string(number);
}

}  // namespace rt::kit::explorer
