#include "tests/step06/buf_reader_adapter.h"

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "step06_coordination/buf_reader.h"

namespace rt::step06::buf_reader_test {

struct Reader::Real {
  explicit Real(TcpStream& stream) : reader(stream) {}
  BufReader reader;
};

Reader::Reader(TcpStream& stream) : real_(std::make_unique<Real>(stream)) {}
Reader::~Reader() = default;

std::string_view Reader::buffered() const { return real_->reader.buffered(); }
void Reader::consume(std::size_t count) { real_->reader.consume(count); }
BoxFuture<IoResult<std::size_t>> Reader::fill() { return boxed(real_->reader.fill()); }

BoxFuture<IoResult<std::optional<std::string>>> Reader::read_line(std::size_t limit) {
  return boxed(real_->reader.read_line(limit));
}

BoxFuture<IoResult<std::string>> Reader::read_exact(std::size_t size) {
  return boxed(real_->reader.read_exact(size));
}

}  // namespace rt::step06::buf_reader_test
