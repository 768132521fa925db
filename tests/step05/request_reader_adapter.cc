#include "tests/step05/request_reader_adapter.h"

#include <cstddef>

#include "step05_server/request_reader.h"

namespace rt::answer {

const std::size_t kReaderBytes = sizeof(RequestReader);

Reader make_reader(TcpStream& stream, std::size_t max_bytes) {
  return Reader(RequestReader(stream, max_bytes));
}

}  // namespace rt::answer
