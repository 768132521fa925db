// What the receiver's tests see of the file that they check.
#ifndef TESTS_STEP05_RECEIVER_ADAPTER_H_
#define TESTS_STEP05_RECEIVER_ADAPTER_H_

#include <cstddef>
#include <expected>
#include <string>

#include "step02_future/box_future.h"
#include "step05_server/tcp_stream.h"
#include "tests/kit/check.h"

namespace rt::answer {

using Receiver = BoxFuture<IoResult<std::string>>;

Receiver make_receiver(TcpStream& stream, std::size_t max_bytes);
std::unexpected<Error> empty_reply();
std::unexpected<Error> reply_too_long(std::size_t max_bytes);

}  // namespace rt::answer

#endif  // TESTS_STEP05_RECEIVER_ADAPTER_H_
