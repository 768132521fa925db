// Who listens to which channel. A channel here is Redis's word: a name to publish under.
#ifndef STEP06_COORDINATION_KV_PUBSUB_H_
#define STEP06_COORDINATION_KV_PUBSUB_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "step06_coordination/kv/mailbox.h"

namespace rt::kv {

/// The mailboxes of each channel that has any.
using Audiences = std::map<std::string, std::set<Mailbox*>, std::less<>>;

/// Posts to every subscriber of `channel`, and gives how many had room.
inline std::int64_t publish(const Audiences& audiences, std::string_view channel,
                            std::string_view text) {
  const auto audience = audiences.find(channel);
  if (audience == audiences.end()) return 0;
  const Letter letter = std::make_shared<Message>(Message{std::string(channel), std::string(text)});
  std::int64_t posted = 0;
  for (Mailbox* mailbox : audience->second) posted += mailbox->post(letter) ? 1 : 0;
  return posted;
}

/// One client's channels. Destroying it leaves them all, so however a connection
/// ends, no pointer to its mailbox stays behind.
class Subscriptions {
 public:
  /// It borrows both.
  Subscriptions(Audiences& audiences, Mailbox& mailbox)
      : audiences_(audiences), mailbox_(mailbox) {}
  Subscriptions(const Subscriptions&) = delete;
  Subscriptions& operator=(const Subscriptions&) = delete;
  ~Subscriptions() { leave_all(); }

  void join(std::string_view channel) {
    const std::string& name = *channels_.emplace(channel).first;
    audiences_[name].insert(&mailbox_);
  }

  void leave(std::string_view channel) {
    if (const auto audience = audiences_.find(channel); audience != audiences_.end()) {
      audience->second.erase(&mailbox_);
      if (audience->second.empty()) audiences_.erase(audience);
    }
    if (const auto mine = channels_.find(channel); mine != channels_.end()) channels_.erase(mine);
  }

  void leave_all() {
    while (count() > 0) leave(first());
  }

  std::int64_t count() const { return std::ssize(channels_); }

  /// There must be one.
  const std::string& first() const { return *channels_.begin(); }

 private:
  Audiences& audiences_;
  Mailbox& mailbox_;
  std::set<std::string, std::less<>> channels_;
};

}  // namespace rt::kv

#endif  // STEP06_COORDINATION_KV_PUBSUB_H_
