// What the buffered reader's tests see of the file that they check.
#ifndef TESTS_STEP06_BUF_READER_ADAPTER_H_
#define TESTS_STEP06_BUF_READER_ADAPTER_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "step02_future/box_future.h"
#include "step05_server/tcp_stream.h"
#include "tests/kit/check.h"

namespace rt::step06::buf_reader_test {

/// Passes each call on to a BufReader.
class Reader {
 public:
  explicit Reader(TcpStream& stream);
  ~Reader();

  std::string_view buffered() const;
  void consume(std::size_t count);
  BoxFuture<IoResult<std::size_t>> fill();
  BoxFuture<IoResult<std::optional<std::string>>> read_line(std::size_t limit);
  BoxFuture<IoResult<std::string>> read_exact(std::size_t size);

 private:
  struct Real;
  std::unique_ptr<Real> real_;
};

}  // namespace rt::step06::buf_reader_test

#endif  // TESTS_STEP06_BUF_READER_ADAPTER_H_
