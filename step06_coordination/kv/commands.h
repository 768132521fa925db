// What each command does.
#ifndef STEP06_COORDINATION_KV_COMMANDS_H_
#define STEP06_COORDINATION_KV_COMMANDS_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "step06_coordination/kv/date.h"
#include "step06_coordination/kv/options.h"
#include "step06_coordination/kv/pubsub.h"
#include "step06_coordination/kv/reply.h"
#include "step06_coordination/kv/store.h"
#include "step06_coordination/kv/words.h"

namespace rt::kv {

/// Runs one client's commands. These are plain functions: none can be Pending, so
/// no other client sees one half done, and no cancellation cuts one short.
class Commands {
 public:
  /// It borrows all four.
  Commands(Store& store, const Audiences& audiences, Subscriptions& subscriptions, Reply reply)
      : store_(store), audiences_(audiences), subscriptions_(subscriptions), reply_(reply) {}

  /// Runs a command and writes its reply. False if the client has said QUIT.
  bool run(Words words, Date now) {
    if (words.empty()) return true;
    now_ = now;
    const Words arguments = words.subspan(1);
    const Command* const command = find(words[0]);
    if (command == nullptr) {
      reply_.error("unknown command");
    } else if (arguments.size() < command->fewest || arguments.size() > command->most) {
      reply_.error("wrong number of arguments");
    } else if (subscriptions_.count() > 0 && !command->for_subscribers) {
      reply_.error("a subscriber may send only SUBSCRIBE, UNSUBSCRIBE, PING and QUIT");
    } else {
      (this->*command->run)(arguments);
    }
    return !quit_;
  }

 private:
  struct Command {
    std::string_view name;
    void (Commands::*run)(Words arguments);
    std::size_t fewest;  // Arguments.
    std::size_t most = SIZE_MAX;
    bool for_subscribers = false;
  };

  static const Command* find(std::string_view name) {
    static constexpr auto kCommands = std::to_array<Command>({
        {"GET", &Commands::get, 1, 1},
        {"SET", &Commands::set, 2},
        {"DEL", &Commands::del, 1},
        {"EXISTS", &Commands::exists, 1},
        {"INCR", &Commands::incr, 1, 1},
        {"EXPIRE", &Commands::expire, 2},
        {"TTL", &Commands::time_left<1000>, 1, 1},
        {"PTTL", &Commands::time_left<1>, 1, 1},
        {"ECHO", &Commands::echo, 1, 1},
        {"PUBLISH", &Commands::publish, 2, 2},
        {"SUBSCRIBE", &Commands::subscribe, 1, SIZE_MAX, true},
        {"UNSUBSCRIBE", &Commands::unsubscribe, 0, SIZE_MAX, true},
        {"PING", &Commands::ping, 0, 1, true},
        {"QUIT", &Commands::quit, 0, SIZE_MAX, true},
    });
    for (const Command& command : kCommands) {
      if (spells(name, command.name)) return &command;
    }
    return nullptr;
  }

  void get(Words arguments) {
    const Entry* const entry = store_.find(arguments[0], now_);
    if (entry == nullptr) return reply_.null();
    reply_.string(entry->value());
  }

  void set(Words arguments) {
    const std::string_view key = arguments[0];
    const std::optional<SetOptions> options = SetOptions::parse(arguments.subspan(2), now_);
    if (!options) return reply_.error("SET takes NX or XX, and EX or PX with a time above 0");
    if (options->nx && has(key)) return reply_.null();
    if (options->xx && !has(key)) return reply_.null();
    store_.set(key, arguments[1], options->expiry);
    // Whoever makes work for the sweeper does some, so that no flood can outrun it.
    if (options->expiry) store_.sweep(now_, 2);
    reply_.status("OK");
  }

  void del(Words keys) {
    std::int64_t removed = 0;
    for (const std::string_view key : keys) removed += store_.remove(key, now_) ? 1 : 0;
    reply_.integer(removed);
  }

  void exists(Words keys) {
    reply_.integer(std::ranges::count_if(keys, [this](std::string_view key) { return has(key); }));
  }

  void incr(Words arguments) {
    const Entry* const entry = store_.find(arguments[0], now_);
    const std::optional<std::int64_t> old = entry != nullptr ? to_integer(entry->value()) : 0;
    if (!old) return reply_.error("the value is not an integer");
    if (*old == INT64_MAX) return reply_.error("the value would overflow");
    const std::optional<Date> expiry = entry != nullptr ? entry->expiry() : std::nullopt;
    store_.set(arguments[0], std::to_string(*old + 1), expiry);
    reply_.integer(*old + 1);
  }

  void expire(Words arguments) {
    const std::string_view key = arguments[0];
    const std::optional<Date> expiry = date_after(now_, arguments[1], 1000);
    if (!expiry) return reply_.error("invalid expire time");
    const std::optional<ExpireOptions> options = ExpireOptions::parse(arguments.subspan(2));
    if (!options) return reply_.error("EXPIRE takes NX, or else XX and one of GT and LT");
    const Entry* const entry = store_.find(key, now_);
    if (entry == nullptr || !options->allow(entry->expiry(), *expiry)) return reply_.integer(0);
    if (*expiry > now_) {
      store_.expire(key, *expiry);
      store_.sweep(now_, 2);
    } else {
      store_.remove(key, now_);
    }
    reply_.integer(1);
  }

  template <std::int64_t kUnitMs>
  void time_left(Words arguments) {
    const Entry* const entry = store_.find(arguments[0], now_);
    if (entry == nullptr) return reply_.integer(-2);
    if (!entry->expiry()) return reply_.integer(-1);
    reply_.integer((*entry->expiry() - now_ + kUnitMs / 2) / kUnitMs);
  }

  void echo(Words arguments) { reply_.string(arguments[0]); }

  void publish(Words arguments) {
    reply_.integer(kv::publish(audiences_, arguments[0], arguments[1]));
  }

  void subscribe(Words channels) {
    for (const std::string_view channel : channels) {
      subscriptions_.join(channel);
      confirm("subscribe", channel);
    }
  }

  void unsubscribe(Words channels) {
    const auto leave = [this](std::string_view channel) {
      subscriptions_.leave(channel);
      confirm("unsubscribe", channel);
    };
    if (!channels.empty()) {
      std::ranges::for_each(channels, leave);
    } else if (subscriptions_.count() == 0) {
      confirm("unsubscribe", std::nullopt);
    } else {
      // A copy, since the name is needed after it has been erased.
      while (subscriptions_.count() > 0) leave(std::string(subscriptions_.first()));
    }
  }

  void ping(Words arguments) {
    if (subscriptions_.count() == 0) {
      return arguments.empty() ? reply_.status("PONG") : echo(arguments);
    }
    reply_.array(2);
    reply_.string("pong");
    reply_.string(arguments.empty() ? "" : arguments[0]);
  }

  void quit(Words /*arguments*/) {
    quit_ = true;
    reply_.status("OK");
  }

  bool has(std::string_view key) { return store_.find(key, now_) != nullptr; }

  void confirm(std::string_view what, std::optional<std::string_view> channel) {
    reply_.array(3);
    reply_.string(what);
    channel ? reply_.string(*channel) : reply_.null();
    reply_.integer(subscriptions_.count());
  }

  Store& store_;
  const Audiences& audiences_;
  Subscriptions& subscriptions_;
  Reply reply_;
  Date now_ = 0;
  bool quit_ = false;
};

}  // namespace rt::kv

#endif  // STEP06_COORDINATION_KV_COMMANDS_H_
