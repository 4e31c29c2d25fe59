# Writes SOURCE, which defines jitcast::worker_program() as the bytes of PROGRAM.

file(READ ${PROGRAM} digits HEX)
string(REGEX REPLACE ".." "0x\\0," bytes ${digits})
file(WRITE ${SOURCE} "#include <string_view>
namespace jitcast {
static const unsigned char bytes[] = {${bytes}};
std::string_view worker_program() { return {reinterpret_cast<const char*>(bytes), sizeof bytes}; }
}
")
