// What the sender's tests see of the file that they check.
#ifndef TESTS_STEP05_SENDER_ADAPTER_H_
#define TESTS_STEP05_SENDER_ADAPTER_H_

#include <string>

#include "step02_future/box_future.h"
#include "step05_server/tcp_stream.h"
#include "tests/kit/check.h"

namespace rt::answer {

using Sender = BoxFuture<IoResult<Unit>>;

/// A TcpSender that has been moved, from one that no longer exists.
Sender make_sender(TcpStream& stream, std::string bytes);

}  // namespace rt::answer

#endif  // TESTS_STEP05_SENDER_ADAPTER_H_
