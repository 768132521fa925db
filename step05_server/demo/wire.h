// A request as bytes: whole, and in pieces.
#ifndef STEP05_SERVER_DEMO_WIRE_H_
#define STEP05_SERVER_DEMO_WIRE_H_

#include <cstdio>
#include <optional>
#include <string>
#include <string_view>

#include "step05_server/codec.h"
#include "step05_server/demo/scaffolding.h"

namespace rt::scenes {

inline void print_bytes(const char* label, std::string_view bytes) {
  std::printf("%-8s", label);
  for (const char byte : bytes) std::printf(" %02x", static_cast<unsigned char>(byte));
  std::puts("");
}

inline void wire_bytes() {
  const std::string bytes = serialize({258, 7, "Hi, 世界"});
  print_bytes("field1", bytes.substr(0, 4));
  print_bytes("field2", bytes.substr(4, 2));
  print_bytes("length", bytes.substr(6, 4));
  print_bytes("field3", bytes.substr(10));
  std::printf("And back: %s\n", describe(must(deserialize(bytes))).c_str());
}

inline void three_pieces() {
  const std::string bytes = serialize({258, 7, "Hi, 世界"});
  const auto pieces = {bytes.substr(0, 8), bytes.substr(8, 7), bytes.substr(15)};

  std::puts("Each piece taken for a request:");
  for (const std::string& piece : pieces) {
    const IoResult<Data> data = deserialize(piece);
    const std::string verdict = data ? describe(*data) : data.error().cause;
    std::printf("  %zu bytes: %s\n", piece.size(), verdict.c_str());
  }

  std::puts("All fed to one Decoder:");
  Decoder decoder;
  for (const std::string& piece : pieces) {
    const std::optional<Data> data = must(decoder.feed(piece));
    std::printf("  %zu bytes: %s\n", piece.size(), data ? describe(*data).c_str() : "not yet");
  }
}

}  // namespace rt::scenes

#endif  // STEP05_SERVER_DEMO_WIRE_H_
