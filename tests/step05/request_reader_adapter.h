// What the request reader's tests see of the file that they check.
#ifndef TESTS_STEP05_REQUEST_READER_ADAPTER_H_
#define TESTS_STEP05_REQUEST_READER_ADAPTER_H_

#include <cstddef>

#include "step02_future/box_future.h"
#include "step05_server/protocol.h"
#include "step05_server/tcp_stream.h"
#include "tests/kit/check.h"

namespace rt::answer {

using Reader = BoxFuture<IoResult<Data>>;

extern const std::size_t kReaderBytes;
Reader make_reader(TcpStream& stream, std::size_t max_bytes);

}  // namespace rt::answer

#endif  // TESTS_STEP05_REQUEST_READER_ADAPTER_H_
