#include "archive/pack.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.hpp"

namespace jitcast::fuzz {
namespace {

template <class Action>
void may_refuse(Action action) try {
  action();
} catch (const BadFile&) {
  return;
}

void read(const std::string& bytes) {
  static const int file = ::memfd_create("pack", 0);
  require(::ftruncate(file, 0) == 0 && ::pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes));
  may_refuse([&] {
    const Pack pack("/proc/self/fd/" + std::to_string(file));
    may_refuse([&] { require(bytes.find(pack.front().substr(UserBlockSize)) != std::string::npos); });
    pack.each_row([&](const IndexRow& row) {
      may_refuse([&] { require(pack.copy_of(row) == bytes.substr(row.extent.offset, row.extent.size)); });
      may_refuse([&] {
        const std::optional<Entry> entry = pack.find(row.fingerprint);
        require(!entry || entry->artifact.fingerprint == row.fingerprint);
      });
    });
  });
}

}  // namespace

void try_input(std::string bytes) {
  read(bytes);
  if (bytes.size() < UserBlockSize) return;
  const auto header = decode<PackHeader>(bytes.substr(16));
  constexpr std::uint64_t PageSize = PageRow::IndexRows * IndexRow::Size;
  for (std::uint64_t page = 0; page < 4 && page * PageSize < header.index.size; ++page) {
    mend(bytes, header.pages.offset + page * PageRow::Size + sizeof(Fingerprint),
         header.index.offset + page * PageSize, std::min(PageSize, header.index.size - page * PageSize));
  }
  mend(bytes, 24, UserBlockSize, header.entries.offset - UserBlockSize);
  mend(bytes, 40, header.pages.offset, header.pages.size);
  mend_user_block(bytes);
  read(bytes);
}

}  // namespace jitcast::fuzz
