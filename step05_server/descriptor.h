// A descriptor that closes itself.
//
//   Descriptor bell(::eventfd(0, EFD_CLOEXEC), "eventfd");
#ifndef STEP05_SERVER_DESCRIPTOR_H_
#define STEP05_SERVER_DESCRIPTOR_H_

#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace rt {

class Descriptor {
 public:
  Descriptor() = default;

  /// Owns what `call` returned. If that is -1, throws the call's errno.
  Descriptor(int fd, const char* call) : fd_(fd) {
    if (fd < 0) throw std::system_error(errno, std::system_category(), call);
  }
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() {
    if (fd_ >= 0) ::close(fd_);
  }

  int get() const { return fd_; }

 private:
  int fd_ = -1;
};

}  // namespace rt

#endif  // STEP05_SERVER_DESCRIPTOR_H_
